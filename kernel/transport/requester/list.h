/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Programs post short messages in lists of like ones, which go as a run. */
#ifndef SROCE_REQUESTER_LIST_H
#define SROCE_REQUESTER_LIST_H

#include "../qp/pass.h"

/*
 * @model is a reliable QP's message of one packet, which has just been finished.
 * Sends at most @max WQEs that differ from it only in their addresses and keys,
 * and moves next_psn and sq.next past them. Returns how many.
 */
u32 sroce_request_list(struct sroce_pass *pass, struct sroce_swqe *model,
		       u32 max);

#endif
