/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Decides whether a reliable QP's packets may leave in batches.
 *
 * A batch has UDP checksums and relies on how the NIC numbers IPv4 IDs, and a
 * peer or a path may accept neither. Batching must never cost a connection, so
 * a lost batch is resent unbatched, without using up a retry, and a QP whose
 * batches alone keep getting lost stops making them.
 */
#ifndef SROCE_QP_BATCHING_H
#define SROCE_QP_BATCHING_H

#include "../../net/link.h"
#include "../../wire/psn.h"

struct sroce_batching {
	enum sroce_batching_mode mode;

	/* Requests, and the READ responses that they ask to have batched. */
	bool proven; /* a batch has been acknowledged */
	bool refused;
	u8 losses; /* of whole batches, since one was acknowledged */
	u32 last_end; /* no later PSN has left in a batch */

	/* One batch at a time is watched: the PSNs in it that were not resent. */
	bool watching;
	bool suspect; /* the peer lacked its start */
	u32 from;
	u32 to;

	/* Responses to the peer's READs. */
	u8 replays; /* of batched responses, since some needed none */
	u32 plain_reads; /* to go unbatched because of them */
};

static inline void sroce_batching_start(struct sroce_batching *b, u32 psn)
{
	b->last_end = psn;
}

/* What becomes of the watched batch would prove nothing now. */
static inline void sroce_batching_stop_watching(struct sroce_batching *b)
{
	b->watching = false;
}

static inline bool sroce_batching_allowed(const struct sroce_batching *b,
					  bool in_recovery)
{
	if (b->mode != SROCE_BATCHING_AUTO)
		return b->mode == SROCE_BATCHING_ON;
	return !b->refused && (!in_recovery || (b->proven && !b->losses));
}

/* The PSNs from @psn to @end have left as a batch's packet number @nth. */
static inline void sroce_batching_sent(struct sroce_batching *b, u32 psn,
				       u32 end, u32 nth)
{
	b->last_end = end;
	if (!b->watching) {
		b->watching = b->mode == SROCE_BATCHING_AUTO;
		b->suspect = false;
		/* The first packet was not yet known to be in a batch. */
		b->from = nth == 2 ? psn - 1 : psn;
		b->to = end;
	} else if (b->to == psn && nth > 2) {
		b->to = end;
	}
}

static inline bool sroce_batching_in_flight(const struct sroce_batching *b,
					    u32 una_psn)
{
	return b->mode == SROCE_BATCHING_AUTO &&
	       sroce_psn_before(una_psn, b->last_end);
}

void sroce_batching_acked(struct sroce_batching *b, u32 psn);
bool sroce_batching_resent(struct sroce_batching *b, u32 una_psn, u32 end);

bool sroce_batching_allows_response(struct sroce_batching *b, bool checksummed);
void sroce_batching_read_replayed(struct sroce_batching *b);
void sroce_batching_read_retired(struct sroce_batching *b);

#endif
