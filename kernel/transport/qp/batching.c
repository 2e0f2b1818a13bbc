// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learns from acknowledgments and repeats whether the peer takes batches. */

#include "batching.h"

/* So many batches in a row are seldom lost by chance, even at 10% loss. */
#define LOSSES_IF_UNPROVEN 6
#define LOSSES_IF_PROVEN 12

#define MAX_REPLAY_DOUBLINGS 16

/* Everything before @psn has been acknowledged. */
void sroce_batching_acked(struct sroce_batching *b, u32 psn)
{
	/* A PSN that fell 2^31 behind would seem to be ahead. */
	if (sroce_psn_before(b->last_end, psn))
		b->last_end = psn;
	if (!b->watching || !sroce_psn_before(b->from, psn))
		return;
	b->watching = false;
	b->proven = true;
	b->losses = 0;
}

/*
 * The PSNs from @una_psn to @end have been resent. Returns true if that makes the
 * QP give up batching.
 */
bool sroce_batching_resent(struct sroce_batching *b, u32 una_psn, u32 end)
{
	if (!b->watching || !sroce_psn_before(b->from, end))
		return false;
	b->suspect |= una_psn == b->from;
	b->from = end;
	/* One that is only part of another's retransmission proves nothing. */
	b->watching = b->suspect && sroce_psn_before(end, b->to);
	if (b->watching || !b->suspect || b->refused)
		return false;
	b->refused = ++b->losses >=
		     (b->proven ? LOSSES_IF_PROVEN : LOSSES_IF_UNPROVEN);
	return b->refused;
}

/*
 * Nobody acknowledges READ responses, and losing them may cost the peer a
 * retry. So batch them only for a peer that has taken our batches, or that
 * asks for them as we do: with a UDP checksum on its request.
 */
bool sroce_batching_allows_response(struct sroce_batching *b, bool checksummed)
{
	if (b->mode != SROCE_BATCHING_AUTO)
		return b->mode == SROCE_BATCHING_ON;
	if (b->plain_reads) {
		b->plain_reads--;
		return false;
	}
	return checksummed || (b->proven && !b->refused);
}

/* The peer asks again for a response that was batched: try it ever rarer. */
void sroce_batching_read_replayed(struct sroce_batching *b)
{
	if (b->replays < MAX_REPLAY_DOUBLINGS)
		b->replays++;
	b->plain_reads = b->replays > LOSSES_IF_UNPROVEN ? BIT(b->replays) : 0;
}

/* The peer has moved past a batched response without asking for it again. */
void sroce_batching_read_retired(struct sroce_batching *b)
{
	b->replays = 0;
	b->plain_reads = 0;
}
