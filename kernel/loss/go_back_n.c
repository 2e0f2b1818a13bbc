// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How far to go back, and whether that was needed. */

#include <linux/minmax.h>

#include "go_back_n.h"

/* The rest of a READ may only be slow, so a probe asks for little of it. */
#define MAX_PROBE_PSNS 4
/* So many repeats of part of a READ are seldom all lost by chance. */
#define VAIN_PARTS 2
/* A peer that has answered one is doubted only after so many. */
#define VAIN_PARTS_IF_PROVEN 6
/* So many repeats then ask for all of it, before a part is tried again. */
#define WHOLE_READS 32

static u32 retransmit_length(const struct sroce_flight *flight,
			     enum sroce_cause cause)
{
	if (cause == SROCE_CAUSE_PROBE && !flight->response_gap)
		return min_t(u32, flight->missing, MAX_PROBE_PSNS);
	if (cause == SROCE_CAUSE_PROBE || cause == SROCE_CAUSE_RESPONSE)
		return flight->missing;
	return flight->next_psn - flight->una_psn;
}

/*
 * A requester may repeat any part of a READ (IBTA 9.4.4), but some responders
 * ignore a repeat that stops short of its end. Asking up to the end wastes all
 * that has come since the gap, so it is done only for such a peer.
 */
static void choose_whole_read(struct sroce_gbn *gbn,
			      const struct sroce_flight *flight,
			      enum sroce_cause cause)
{
	bool timeout = cause == SROCE_CAUSE_TIMEOUT;

	/* What seemed to answer a repeat may have been a late original. */
	if (timeout || flight->attempts >= VAIN_PARTS_IF_PROVEN)
		gbn->peer_repeats_parts = false;
	if (gbn->peer_repeats_parts)
		gbn->whole_reads = 0;
	else if (flight->attempts >= VAIN_PARTS && gbn->is_part && !timeout)
		gbn->whole_reads = WHOLE_READS;

	gbn->whole_read = timeout || gbn->whole_reads ||
			  (flight->attempts && gbn->whole_read);
	gbn->whole_reads -= gbn->whole_reads && flight->is_rd_atomic;
	gbn->is_part = flight->is_rd_atomic && !gbn->whole_read &&
		       gbn->length < flight->request_left;
}

void sroce_gbn_start(struct sroce_gbn *gbn, const struct sroce_flight *flight,
		     enum sroce_cause cause)
{
	bool repeats = flight->attempts == 1 && sroce_cause_is_loss(gbn->cause);

	gbn->length = retransmit_length(flight, cause);
	choose_whole_read(gbn, flight, cause);
	gbn->state = SROCE_GBN_UNACKED;
	gbn->cause = cause;
	gbn->overtaken = false;
	gbn->end_psn = flight->una_psn + gbn->length;
	gbn->prior_next_psn = flight->next_psn;
	gbn->prior_sent_at = repeats ? gbn->sent_at : 0;
	gbn->sent_at = 0;
}

void sroce_gbn_on_sent(struct sroce_gbn *gbn, u32 end_psn, u64 now)
{
	/* A READ may have been asked for up to its end. */
	if (sroce_psn_before(gbn->end_psn, end_psn))
		gbn->end_psn = end_psn;
	if (!gbn->sent_at)
		gbn->sent_at = now;
}

/* What comes sooner than any answer could is about the original packets. */
static bool is_too_soon(const struct sroce_gbn *gbn, u32 min_rtt, u64 now)
{
	return !gbn->sent_at || now - gbn->sent_at < min_rtt / 4 * 3;
}

bool sroce_gbn_heeds_nak(const struct sroce_gbn *gbn, u32 min_rtt, u64 now)
{
	if (sroce_gbn_is_open(gbn) || gbn->cause == SROCE_CAUSE_PROBE ||
	    gbn->cause == SROCE_CAUSE_RESPONSE)
		return true;
	return gbn->state != SROCE_GBN_UNACKED &&
	       !is_too_soon(gbn, min_rtt, now);
}

bool sroce_gbn_on_first_ack(struct sroce_gbn *gbn, u32 min_rtt, u64 now)
{
	bool spurious = is_too_soon(gbn, min_rtt, now);

	/* After a NAK or a probe, the peer may still lack the packets that follow. */
	if (spurious && gbn->cause != SROCE_CAUSE_NAK &&
	    (gbn->cause != SROCE_CAUSE_PROBE || !gbn->sent_at))
		gbn->state = SROCE_GBN_OPEN;
	else
		gbn->state = SROCE_GBN_PARTLY_ACKED;
	gbn->peer_repeats_parts |= !spurious && gbn->is_part &&
				   gbn->cause == SROCE_CAUSE_RESPONSE;
	return spurious;
}

bool sroce_gbn_on_ooo_response(struct sroce_gbn *gbn, u32 psn)
{
	if (sroce_psn_before(psn, gbn->prior_next_psn))
		return true;
	gbn->overtaken = gbn->sent_at && gbn->state == SROCE_GBN_UNACKED;
	return false;
}

bool sroce_gbn_finish(struct sroce_gbn *gbn, u32 una_psn)
{
	gbn->state = SROCE_GBN_OPEN;
	return gbn->cause == SROCE_CAUSE_PROBE && una_psn == gbn->end_psn &&
	       sroce_psn_before(una_psn, gbn->prior_next_psn);
}
