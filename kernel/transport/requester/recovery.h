/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A requester's loss recovery. For the holder of qp->lock. */
#ifndef SROCE_REQUESTER_RECOVERY_H
#define SROCE_REQUESTER_RECOVERY_H

#include "../qp/pass.h"

void sroce_recovery_start(struct sroce_qp *qp);
/* una_psn has moved, past so many bytes. */
void sroce_recovery_on_ack(struct sroce_qp *qp, u32 bytes);
void sroce_recovery_on_ooo_response(struct sroce_qp *qp, u32 psn);
/* An ACK or NAK has passed the responses before @psn. */
void sroce_recovery_on_overtaken(struct sroce_qp *qp, u32 psn);
void sroce_recovery_on_rnr_nak(struct sroce_qp *qp, u32 delay_code);
/* After all that has come is taken in: ends a retransmission, or starts one. */
void sroce_recovery_review(struct sroce_qp *qp);

/*
 * The timeout waits for the packets in the local queue. Probes that follow each
 * other closely must not count among them, or one would always be there.
 */
static inline bool
sroce_recovery_is_reprobing(const struct sroce_requester *req)
{
	if (likely(req->timers.attempts <= 1) || req->timers.restart_timeout)
		return false;
	return req->probe_due ||
	       (req->gbn.cause == SROCE_CAUSE_PROBE && !req->gbn.sent_at);
}

/* Returns when to call sroce_recovery_expire(), or 0 for never. */
u64 sroce_recovery_arm(struct sroce_pass *pass, u64 now);
void sroce_recovery_expire(struct sroce_qp *qp, u64 now);

#endif
