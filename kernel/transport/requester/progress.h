/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Keeps count of what has reached the peer or come back from it, in order or
 * not. From that follow the RTT, the window's growth and the room in it.
 */
#ifndef SROCE_REQUESTER_PROGRESS_H
#define SROCE_REQUESTER_PROGRESS_H

#include "../qp/qp.h"

/* The bytes that are still in the network, as far as is known. */
static inline u32 sroce_progress_pipe(const struct sroce_requester *req)
{
	return req->in_flight - req->arrived;
}

/* An ACK speaks only for requests: a @response has to be here. */
bool sroce_progress_has_arrived(const struct sroce_requester *req, u32 psn,
				bool response);

void sroce_progress_sample_rtt(struct sroce_requester *req, u64 sent_at,
			       bool exact);
/* The packet that was being timed has arrived. */
void sroce_progress_sample_timed(struct sroce_requester *req);

/* una_psn has moved, past so many bytes. */
static inline void sroce_progress_on_ack(struct sroce_requester *req, u32 bytes)
{
	/* If these are other bytes, the review counts the difference again. */
	u32 counted = min(bytes, req->arrived);

	req->arrived -= counted;
	sroce_cwnd_on_delivery(&req->cwnd, req->una_psn, bytes - counted);
	if (req->rtt.timed_at &&
	    sroce_psn_before(req->rtt.timed_psn, req->una_psn))
		sroce_progress_sample_timed(req);
}

/* Its ePSN and its ranges have been taken in. */
void sroce_progress_on_sack(struct sroce_qp *qp, const struct sroce_sack *sack);
/* So many packets, in either direction, have arrived twice. */
void sroce_progress_on_duplicates(struct sroce_qp *qp, u32 packets);
/* So many packets in a row, sent when next_psn was @sent_at_psn, never will. */
void sroce_progress_on_loss(struct sroce_requester *req, u32 sent_at_psn,
			    u32 packets);
/* Counts what lies behind gaps. */
void sroce_progress_review(struct sroce_requester *req);

#endif
