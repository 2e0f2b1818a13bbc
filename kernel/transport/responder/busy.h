/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A responder that cannot answer, because it waits for a page or for its turn
 * to send, says so with RNR NAKs before its peer takes it for dead.
 */
#ifndef SROCE_RESPONDER_BUSY_H
#define SROCE_RESPONDER_BUSY_H

#include "../qp/qp.h"

/* The responder owes an answer that it cannot send yet. */
static inline void sroce_busy_begin(struct sroce_responder *resp)
{
	if (!resp->busy_since)
		resp->busy_since = sroce_now();
}

static inline void sroce_busy_end(struct sroce_responder *resp)
{
	resp->busy_since = 0;
	resp->busy_nak_due = false;
}

/* Whether silence has become dangerous. */
bool sroce_busy_is_overdue(const struct sroce_qp *qp);
/* The request with @psn has come while the responder is overdue. */
void sroce_busy_on_request(struct sroce_responder *resp, u32 psn);
/* Sets the PSN, the MSN and the syndrome of the NAK that is due. */
void sroce_busy_take_nak(struct sroce_qp *qp, struct sroce_packet *nak);

#endif
