/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Decides what a requester sends again, and when, and how much it may have in
 * flight. The wire is plain RoCEv2, which names only the first missing PSN.
 *
 * So a repair resends that packet alone. If the ACK then jumps, the peer has
 * kept what came after it. If not, more is missing: the next repair is four
 * times as long, or takes everything if the peer is not known to keep packets.
 */
#ifndef SROCE_TRANSPORT_RECOVERY_H
#define SROCE_TRANSPORT_RECOVERY_H

#include "../cc/window.h"

struct sroce_qp;

enum sroce_cause {
	SROCE_CAUSE_NAK,
	SROCE_CAUSE_RESPONSE, /* a gap in the responses */
	SROCE_CAUSE_STALL, /* the ACK stopped where the last repair did */
	SROCE_CAUSE_PROBE,
	SROCE_CAUSE_TIMEOUT,
	SROCE_CAUSE_RNR,
};

struct sroce_recovery {
	struct sroce_rtt rtt;
	u32 timed_psn;
	u64 timed_at; /* 0 if no packet is being timed */
	u64 sampled_at;

	struct sroce_window window;
	bool window_full; /* it is what holds the sender back */
	u32 cut_until; /* a PSN: the window is cut once for each flight */
	u32 uncut_size; /* to go back to if the repair proves needless */
	u32 loan; /* bytes beyond the window, which the next ACKs pay back */
	struct sroce_meter delivered; /* counted always, read at repairs */

	/* The repair in progress, or the last one. */
	bool repairing;
	bool answered; /* some of it has been acknowledged */
	bool overtaken; /* by the response to a later request */
	u8 cause;
	u8 peer_keeps; /* how sure we are that it keeps early packets */
	u32 kept_until; /* what it could keep when it last sent a NAK */
	bool testing_peer; /* so a jump before there would show that it does */
	u32 length; /* in PSNs; 0 if there has been none */
	u32 next; /* to be resent */
	u32 end;
	u32 work; /* the send queue's index for next */
	u32 behind; /* req.sent when it began */
	u64 started_at; /* 0 until its first packet has left */
	u64 first_started_at; /* of the repair that this probe repeats, or 0 */

	u8 retries_left;
	u8 rnr_retries_left;
	u8 attempts; /* at the oldest PSN */
	u8 blind_probes; /* since the RTT was last measured */
	bool rnr_waiting;
	bool restart_timeout;
	bool restart_probe;
	u64 timeout_at; /* or the end of the RNR wait; 0 for none */
	u64 probe_at;

	u64 retransmissions;
};

/* The bytes that may be in flight. */
static inline u32 sroce_recovery_limit(const struct sroce_recovery *r)
{
	return r->window.size + r->loan;
}

void sroce_recovery_start(struct sroce_qp *qp);
/* A new packet that asks for an answer has been built. */
void sroce_recovery_time(struct sroce_qp *qp, u32 psn);
/* req.acked has moved, past so many bytes. */
void sroce_recovery_progress(struct sroce_qp *qp, u32 bytes);
/* After all that has come is taken in: goes on with a repair, or starts one. */
void sroce_recovery_review(struct sroce_qp *qp);
void sroce_recovery_early_response(struct sroce_qp *qp, u32 psn);
void sroce_recovery_rnr(struct sroce_qp *qp, u32 delay_code);
void sroce_recovery_responses_marked(struct sroce_qp *qp);

void sroce_recovery_expire(struct sroce_qp *qp, u64 now);
/* When that must be called next; 0 for never. */
u64 sroce_recovery_deadline(struct sroce_qp *qp, u64 now);

#endif
