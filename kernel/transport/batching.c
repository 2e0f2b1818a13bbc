// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learns from acknowledgments and repeats whether the peer takes batches. */

#include "../wire/psn.h"
#include "batching.h"

/* So many batches in a row are seldom lost by chance, even at 10% loss. */
#define LOSSES_IF_UNPROVEN 6
#define LOSSES_IF_PROVEN 12

#define FIRST_PROBE_NS (32 * NSEC_PER_MSEC)
#define MAX_PROBE_DOUBLINGS 4
#define MAX_REPLAY_DOUBLINGS 16

/* Everything before @psn has been acknowledged. */
void sroce_batching_acked(struct sroce_batching *b, u32 psn)
{
	if (!b->in_flight || !sroce_psn_before(b->from, psn))
		return;
	if (!b->resending) {
		b->proven = true;
		b->losses = 0;
	}
	b->from = psn;
	if (!sroce_psn_before(psn, b->to)) {
		b->in_flight = false;
		b->resending = false;
	}
}

/* All that is unacknowledged will be sent again. */
void sroce_batching_rewound(struct sroce_batching *b)
{
	b->resending = b->in_flight;
}

/* The peer lacks @psn. Returns true if that makes the QP give up batching. */
bool sroce_batching_lost(struct sroce_batching *b, u32 psn)
{
	if (!b->in_flight || b->resending || sroce_psn_before(psn, b->from))
		return false;
	b->losses++;
	b->refused = b->losses >=
		     (b->proven ? LOSSES_IF_PROVEN : LOSSES_IF_UNPROVEN);
	return b->refused;
}

/*
 * How long to wait for an acknowledgment; 0 is for ever. A QP's own timeout
 * may be seconds or infinite, which is too long to wait on an experiment.
 */
u64 sroce_batching_timeout(const struct sroce_batching *b, u64 timeout_ns)
{
	u64 probe_ns = FIRST_PROBE_NS
		       << min_t(u8, b->losses, MAX_PROBE_DOUBLINGS);

	if (!b->in_flight || b->resending || b->proven)
		return timeout_ns;
	return min_not_zero(probe_ns, timeout_ns);
}

/*
 * Nobody acknowledges READ responses, and losing them may cost the peer a
 * retry. So batch them only for a peer that has taken our batches, or that
 * asks for them as we do: with a UDP checksum on its request.
 */
bool sroce_batching_answer_read(struct sroce_batching *b, bool checksummed)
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
