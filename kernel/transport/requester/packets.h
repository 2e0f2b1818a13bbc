/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Builds request packets. What a packet holds follows from its WQE and its PSN,
 * so new packets and retransmissions are built alike.
 */
#ifndef SROCE_REQUESTER_PACKETS_H
#define SROCE_REQUESTER_PACKETS_H

#include "../qp/pass.h"

/*
 * The packets of a SEND or WRITE from @psn to @end, or as many as may go.
 * Returns where it stopped. A key that has gone shows in the WQE's status.
 */
u32 sroce_request_message(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 psn, u32 end, enum sroce_tx_style style);
/* The one packet that asks for the responses from @psn to @end, if it may go. */
bool sroce_request_rd_atomic(struct sroce_pass *pass, struct sroce_swqe *swqe,
			     u32 psn, u32 end, enum sroce_tx_style style);
/*
 * The same for a READ from a peer that meters it, and sends the responses only
 * up to @granted's end. Those from its first on are the ones that are new.
 */
bool sroce_request_metered(struct sroce_pass *pass, struct sroce_swqe *swqe,
			   struct sroce_psn_range request,
			   struct sroce_psn_range granted,
			   enum sroce_tx_style style);

void sroce_request_start_timing(struct sroce_requester *req, u32 psn,
				bool response);

/* Samples the RTT with a new packet that will be answered, unless one is timed. */
static inline void sroce_request_time(struct sroce_requester *req, u32 psn,
				      bool response)
{
	if (!req->rtt.timed_at && sroce_gbn_is_open(&req->gbn) &&
	    !sroce_psn_before(psn, req->next_psn))
		sroce_request_start_timing(req, psn, response);
}

#endif
