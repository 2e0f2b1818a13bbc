/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One connection, on which a test posts its requests by hand. */
#ifndef SROCE_VNET_TRANSFER_H
#define SROCE_VNET_TRANSFER_H

#include "endpoint.h"

struct transfer {
	struct endpoint *requester;
	struct endpoint *responder;
	u64 took_ns; /* the last run */
};

/* Each end gets so many random bytes of its own. */
struct transfer transfer_connect(struct vnet_host *from, struct vnet_host *to,
				 const struct endpoint_settings *settings,
				 u32 size);
/*
 * Posts @count requests for the first bytes, each @length after the last, and
 * runs the network until they have completed. Returns the first error. With
 * none, it has compared the bytes.
 */
enum ib_wc_status transfer_run(struct transfer *transfer,
			       enum ib_wr_opcode opcode, u32 length, u32 count);

#endif
