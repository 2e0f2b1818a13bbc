// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Guesses from cumulative ACKs how much was lost, and what the peer buffers. */

#include <linux/minmax.h>

#include "go_back_n.h"

/* The rest of a READ may only be slow, so a probe asks for little of it. */
#define MAX_PROBE_PSNS 4
/* A gap this near the last retransmission's end belongs to the same loss. */
#define SAME_LOSS_PSNS 2
#define LENGTH_GROWTH 4
/* Chance seldom loses so many in a row. */
#define BURST_LOSS_PSNS 16
/* So many tests in a row must fail before a proven peer is doubted. */
#define MAX_CONFIDENCE 4
/* So many repeats of part of a READ are seldom all lost by chance. */
#define VAIN_PARTS 3
/* So many repeats then ask for all of it, before a part is tried again. */
#define WHOLE_READS 32

void sroce_gbn_init(struct sroce_gbn *gbn)
{
	*gbn = (struct sroce_gbn){ .peer_buffers = 1 };
}

/* Whether the last retransmission got through, and was too short. */
static bool continues_loss(const struct sroce_gbn *gbn,
			   const struct sroce_flight *flight,
			   enum sroce_cause cause)
{
	if (flight->attempts || !gbn->length || cause == SROCE_CAUSE_RNR)
		return false;
	if (cause == SROCE_CAUSE_PROBE && gbn->cause != SROCE_CAUSE_PROBE)
		return false;
	return flight->una_psn - gbn->end_psn <= SAME_LOSS_PSNS;
}

static u32 retransmit_length(const struct sroce_gbn *gbn,
			     const struct sroce_flight *flight,
			     enum sroce_cause cause)
{
	u32 all = flight->next_psn - flight->una_psn, last = gbn->length;
	bool probe = cause == SROCE_CAUSE_PROBE;

	/* Responses are buffered here, so their gap's length is known. */
	if (cause == SROCE_CAUSE_RESPONSE)
		return flight->missing;
	if (cause == SROCE_CAUSE_TIMEOUT && !gbn->peer_buffers)
		return all;
	if (!continues_loss(gbn, flight, cause))
		return min(flight->missing, probe && !flight->response_gap ?
						    MAX_PROBE_PSNS :
						    all);
	if (!gbn->peer_buffers && !probe)
		return all;
	/*
	 * The last length may have been a number of READ responses, which says
	 * nothing of how many requests were lost. So grow from one packet.
	 */
	if (cause == SROCE_CAUSE_STALL && (gbn->cause == SROCE_CAUSE_PROBE ||
					   gbn->cause == SROCE_CAUSE_RESPONSE))
		last = 1;
	return clamp(last * LENGTH_GROWTH, flight->missing, all);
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
	if (timeout || flight->attempts >= 2 * VAIN_PARTS)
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

	gbn->length = retransmit_length(gbn, flight, cause);
	choose_whole_read(gbn, flight, cause);
	gbn->state = SROCE_GBN_UNACKED;
	gbn->cause = cause;
	gbn->overtaken = false;
	gbn->end_psn = flight->una_psn + gbn->length;
	gbn->prior_next_psn = flight->next_psn;
	gbn->prior_sent_at = repeats ? gbn->sent_at : 0;
	gbn->sent_at = 0;
	if (cause == SROCE_CAUSE_NAK && !gbn->testing_peer &&
	    !flight->is_rd_atomic) {
		gbn->testing_peer = true;
		gbn->test_end_psn = flight->next_psn;
	}
}

/* A READ's lost request is one packet, however many PSNs it takes. */
bool sroce_gbn_is_burst(const struct sroce_gbn *gbn,
			const struct sroce_flight *flight)
{
	return gbn->length >= BURST_LOSS_PSNS &&
	       (gbn->cause == SROCE_CAUSE_RESPONSE || !flight->is_rd_atomic);
}

void sroce_gbn_on_sent(struct sroce_gbn *gbn, u32 end_psn, u64 now)
{
	/* A READ may have been asked for up to its end. */
	if (sroce_psn_before(gbn->end_psn, end_psn))
		gbn->end_psn = end_psn;
	if (!gbn->sent_at)
		gbn->sent_at = now;
}

/* Otherwise, 2^32 PSNs later, a new loss would seem to continue the last one. */
void sroce_gbn_age(struct sroce_gbn *gbn, u32 una_psn)
{
	if (sroce_gbn_is_open(gbn) &&
	    sroce_psn_before(gbn->end_psn + SAME_LOSS_PSNS, una_psn))
		gbn->length = 0;
}

static bool is_too_soon(const struct sroce_gbn *gbn, u32 min_rtt, u64 now)
{
	return !gbn->sent_at || now - gbn->sent_at < min_rtt / 4 * 3;
}

/*
 * min_rtt is too high if all samples were taken behind a queue. Each needed
 * retransmission then seems spurious, and the next packet waits for a probe.
 * Late originals do not twice in a row follow their copies by the same delay.
 */
bool sroce_gbn_refutes_min_rtt(const struct sroce_gbn *gbn, u32 una_psn,
			       u32 min_rtt, u64 now)
{
	u64 delay = now - gbn->sent_at, last = gbn->too_soon_ns;

	return last && una_psn == gbn->end_psn &&
	       is_too_soon(gbn, min_rtt, now) &&
	       max(delay, last) - min(delay, last) <= last / 8;
}

/* An ACK that comes sooner than any could is for the original packet. */
bool sroce_gbn_on_first_ack(struct sroce_gbn *gbn, u32 una_psn, u32 min_rtt,
			    u64 now)
{
	bool spurious = is_too_soon(gbn, min_rtt, now);

	gbn->too_soon_ns = 0;
	if (spurious && gbn->sent_at && una_psn == gbn->end_psn)
		gbn->too_soon_ns = now - gbn->sent_at;
	if (!spurious) {
		gbn->state = SROCE_GBN_PARTLY_ACKED;
		gbn->peer_repeats_parts |= gbn->cause == SROCE_CAUSE_RESPONSE &&
					   gbn->is_part;
		return false;
	}
	gbn->state = SROCE_GBN_OPEN;
	gbn->length = 0;
	gbn->testing_peer = false;
	return true;
}

bool sroce_gbn_on_ooo_response(struct sroce_gbn *gbn, u32 psn)
{
	if (sroce_psn_before(psn, gbn->prior_next_psn))
		return true;
	gbn->overtaken = gbn->sent_at && gbn->state == SROCE_GBN_UNACKED;
	return false;
}

bool sroce_gbn_finish(struct sroce_gbn *gbn, const struct sroce_flight *flight)
{
	bool jumped = flight->una_psn != gbn->end_psn;

	gbn->state = SROCE_GBN_OPEN;
	if (gbn->testing_peer &&
	    (jumped || !sroce_psn_before(gbn->end_psn, gbn->test_end_psn))) {
		gbn->testing_peer = false;
		gbn->peer_buffers = clamp(gbn->peer_buffers + (jumped ? 1 : -1),
					  0, MAX_CONFIDENCE);
	}
	/* Responses come one by one, so they never jump. */
	return !jumped && flight->una_psn != flight->next_psn &&
	       !flight->is_rd_atomic;
}
