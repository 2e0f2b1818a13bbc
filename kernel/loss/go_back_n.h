/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Chooses what a requester retransmits to a peer that sends no SACKs. Plain
 * RoCEv2 names only the first missing PSN, so a retransmission is always N PSNs
 * from the oldest unacknowledged one. Like all in this folder, it knows no QP
 * and reads no clock.
 *
 *          any cause                una_psn moves
 *   OPEN ------------> UNACKED ----------------------> PARTLY_ACKED
 *    ^                  |  ^                              |  |
 *    +--- spurious, ----+  +--------- any cause ----------+  |
 *    |    or RNR NAK                                         |
 *    +---------- una_psn reaches end_psn, or RNR NAK --------+
 *
 * Such a peer may have dropped all requests after a missing one, so N is
 * everything in flight, with two exceptions. Responses are buffered here, so
 * only their gap is asked for. And a probe is one packet, as nothing may be
 * lost. If the ACK then stops at its end (a stall), the newest request is resent,
 * which draws a NAK if anything before it is missing.
 */
#ifndef SROCE_LOSS_GO_BACK_N_H
#define SROCE_LOSS_GO_BACK_N_H

#include "../wire/psn.h"

enum sroce_gbn_state {
	SROCE_GBN_OPEN,
	SROCE_GBN_UNACKED,
	SROCE_GBN_PARTLY_ACKED,
};

enum sroce_cause {
	SROCE_CAUSE_NAK,
	SROCE_CAUSE_RESPONSE, /* a gap in the responses */
	SROCE_CAUSE_PROBE,
	SROCE_CAUSE_TIMEOUT,
	SROCE_CAUSE_RNR,
};

/* Whether the peer has shown that a packet is missing. */
static inline bool sroce_cause_is_loss(enum sroce_cause cause)
{
	return cause == SROCE_CAUSE_NAK || cause == SROCE_CAUSE_RESPONSE;
}

/* What is in flight, and what is known of its oldest PSN. */
struct sroce_flight {
	u32 una_psn;
	u32 next_psn;
	u32 missing; /* the PSNs that resending one packet would bring in */
	u32 request_left; /* the PSNs up to the end of a READ's request */
	u8 attempts; /* retransmissions so far */
	bool is_rd_atomic;
	bool response_gap; /* a later response, or ACK, has come */
};

struct sroce_gbn {
	bool peer_repeats_parts; /* it has answered a repeat of part of a READ */
	u8 whole_reads; /* repeats still to be whole, as parts were ignored */

	/* The retransmission in progress, or the last one. */
	u8 state;
	u8 cause;
	bool overtaken; /* by the response to a request that left after it */
	bool whole_read; /* a READ is asked for up to its end, whatever N is */
	bool is_part; /* it stops short of a READ's end */
	u32 length; /* N */
	u32 end_psn;
	u32 prior_next_psn; /* next_psn when it began */
	u64 sent_at; /* 0 until its first packet has left */
	u64 prior_sent_at; /* of the one that this probe repeats, or 0 */
};

static inline bool sroce_gbn_is_open(const struct sroce_gbn *gbn)
{
	return gbn->state == SROCE_GBN_OPEN;
}

/* Only an sroce checksums its responses, and it repeats any part of a READ. */
static inline void sroce_gbn_on_checksummed_response(struct sroce_gbn *gbn)
{
	gbn->peer_repeats_parts = true;
}

static inline void sroce_gbn_cancel(struct sroce_gbn *gbn)
{
	gbn->state = SROCE_GBN_OPEN;
}

/* Chooses the range. It is sent as the window and the rate allow. */
void sroce_gbn_start(struct sroce_gbn *gbn, const struct sroce_flight *flight,
		     enum sroce_cause cause);
/* The PSNs before @end_psn have been resent. */
void sroce_gbn_on_sent(struct sroce_gbn *gbn, u32 end_psn, u64 now);

/* In the state UNACKED. Returns whether the retransmission was spurious. */
bool sroce_gbn_on_first_ack(struct sroce_gbn *gbn, u32 min_rtt, u64 now);

/* For a NAK of una_psn. It is old news if all from there has just been resent. */
bool sroce_gbn_heeds_nak(const struct sroce_gbn *gbn, u32 min_rtt, u64 now);
/* Returns whether @psn was asked for before the retransmission began. */
bool sroce_gbn_on_ooo_response(struct sroce_gbn *gbn, u32 psn);
/* una_psn has reached end_psn. Returns whether that is a stall. */
bool sroce_gbn_finish(struct sroce_gbn *gbn, u32 una_psn);

#endif
