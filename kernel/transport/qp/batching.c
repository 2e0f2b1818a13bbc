// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learns from acknowledgments and repeats whether the peer takes batches. */

#include "batching.h"

/* So many batches in a row are seldom lost by chance, even at 10% loss. */
#define LOSSES_IF_UNPROVEN 8
#define LOSSES_IF_PROVEN 12

#define REPLAYS_BY_CHANCE 6
#define MAX_REPLAY_DOUBLINGS 16

#define for_each_trial(trial, b)                                               \
	for ((trial) = (b)->trials; (trial) < (b)->trials + SROCE_BATCH_KINDS; \
	     (trial)++)

void sroce_batching_resent(struct sroce_batching *b, u32 una_psn, u32 end)
{
	struct sroce_batch_trial *trial;

	for_each_trial(trial, b) {
		if (!trial->watching || !sroce_psn_before(trial->psn, end))
			continue;
		trial->resent = true;
		/* Being resent for an earlier batch's loss proves nothing. */
		trial->watching = trial->psn - una_psn <= 1;
	}
}

void sroce_batching_repaired(struct sroce_batching *b,
			     struct sroce_psn_range range)
{
	struct sroce_batch_trial *trial;

	for_each_trial(trial, b)
		trial->resent |= trial->watching &&
				 sroce_psn_in_range(trial->psn, range);
}

/* A replay has no checksum, so these are the originals, and were not lost. */
void sroce_batching_responded(struct sroce_batching *b, u32 psn, u32 end)
{
	struct sroce_batch_trial *trial;

	for_each_trial(trial, b)
		if (trial->psn - psn < end - psn)
			trial->resent = false;
}

/* Returns whether this is one loss too many. */
static bool judge_trial(struct sroce_batch_trial *trial)
{
	trial->watching = false;
	if (trial->refused)
		return false;
	if (!trial->resent) {
		trial->proven = true;
		trial->losses = 0;
		return false;
	}
	trial->refused =
		++trial->losses >=
		(trial->proven ? LOSSES_IF_PROVEN : LOSSES_IF_UNPROVEN);
	return trial->refused;
}

u32 sroce_batching_acked(struct sroce_batching *b, u32 psn)
{
	struct sroce_batch_trial *trial;
	u32 refusals = 0;

	/* A PSN that fell 2^31 behind would seem to be ahead. */
	if (sroce_psn_before(b->last_end, psn))
		b->last_end = psn;
	for_each_trial(trial, b)
		if (trial->watching && sroce_psn_before(trial->psn, psn))
			refusals += judge_trial(trial);
	return refusals;
}

/*
 * Nobody acknowledges READ responses, and losing them may cost the peer a
 * retry. So batch them only for a peer that has taken our batches, or that
 * asks for them as we do: with a UDP checksum on its request.
 */
bool sroce_batching_allows_response(struct sroce_batching *b,
				    enum sroce_batch_kind kind,
				    bool checksummed)
{
	struct sroce_batch_trial *trial = &b->trials[kind];

	if (b->mode != SROCE_BATCHING_AUTO)
		return b->mode == SROCE_BATCHING_ON;
	if (trial->plain_reads) {
		trial->plain_reads--;
		return false;
	}
	return checksummed || (trial->proven && !trial->refused &&
			       !sroce_batching_is_refused(b));
}

/* The peer asks again for a response that was batched: try it ever rarer. */
void sroce_batching_read_replayed(struct sroce_batching *b,
				  enum sroce_batch_kind kind)
{
	struct sroce_batch_trial *trial = &b->trials[kind];

	if (trial->replays < MAX_REPLAY_DOUBLINGS)
		trial->replays++;
	trial->plain_reads =
		trial->replays > REPLAYS_BY_CHANCE ? BIT(trial->replays) : 0;
}

/* The peer has moved past a batched response without asking for it again. */
void sroce_batching_read_retired(struct sroce_batching *b,
				 enum sroce_batch_kind kind)
{
	b->trials[kind].replays = 0;
	b->trials[kind].plain_reads = 0;
}
