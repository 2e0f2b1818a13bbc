/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sends a connected QP's requests. */
#ifndef SROCE_REQUESTER_SEND_H
#define SROCE_REQUESTER_SEND_H

#include "../qp/pass.h"

void sroce_requester_start(struct sroce_qp *qp, u32 psn);
/* Whatever stops this brings the runner back when it has changed. */
void sroce_requester_send(struct sroce_pass *pass);

#endif
