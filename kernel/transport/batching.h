/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Decides whether a reliable QP's packets may leave in batches.
 *
 * A batch has UDP checksums and relies on how the NIC numbers IPv4 IDs, and a
 * peer or a path may accept neither. Batching must never cost a connection, so
 * a lost batch is resent unbatched, without using up a retry, and a QP whose
 * batches alone keep getting lost stops making them.
 */
#ifndef SROCE_TRANSPORT_BATCHING_H
#define SROCE_TRANSPORT_BATCHING_H

#include "../net/link.h"

struct sroce_batching {
	enum sroce_batching_mode mode;

	/* Requests, and the READ responses that they ask to have batched. */
	bool proven; /* a batch has been acknowledged */
	bool refused;
	bool in_flight; /* PSNs from..to, more or less, left in batches */
	bool resending; /* so their acknowledgment proves nothing */
	u8 losses; /* of batches, since one was acknowledged */
	u32 from;
	u32 to;

	/* Responses to the peer's READs. */
	u8 replays; /* of batched responses, since some needed none */
	u32 plain_reads; /* still to be answered unbatched because of them */
};

static inline bool sroce_batching_allowed(const struct sroce_batching *b,
					  bool retransmission)
{
	if (b->mode != SROCE_BATCHING_AUTO)
		return b->mode == SROCE_BATCHING_ON;
	return !retransmission && !b->refused && !b->resending;
}

static inline void sroce_batching_sent(struct sroce_batching *b, u32 from,
				       u32 to)
{
	if (!b->in_flight)
		b->from = from;
	b->to = to;
	b->in_flight = b->mode == SROCE_BATCHING_AUTO;
}

void sroce_batching_acked(struct sroce_batching *b, u32 psn);
void sroce_batching_rewound(struct sroce_batching *b);
bool sroce_batching_lost(struct sroce_batching *b, u32 psn);
u64 sroce_batching_timeout(const struct sroce_batching *b, u64 timeout_ns);

bool sroce_batching_answer_read(struct sroce_batching *b, bool checksummed);
void sroce_batching_read_replayed(struct sroce_batching *b);
void sroce_batching_read_retired(struct sroce_batching *b);

#endif
