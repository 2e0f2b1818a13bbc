/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Decides whether a reliable QP's packets may leave in batches.
 *
 * A batch has UDP checksums and relies on how the NIC numbers IPv4 IDs, and a
 * peer or a path may accept neither. Batching must never cost a connection, so
 * a lost batch is resent unbatched, without using up a retry, and a QP whose
 * batches alone keep getting lost stops making them.
 *
 * One batch at a time is on trial, and is judged by its second packet: the first
 * has the right ID whatever the NIC does. Short packets have a trial of their
 * own, because some NICs drop only batches of those.
 */
#ifndef SROCE_QP_BATCHING_H
#define SROCE_QP_BATCHING_H

#include "../../net/tx.h"
#include "../../wire/psn.h"

enum sroce_batch_kind {
	SROCE_LONG_PACKETS,
	SROCE_SHORT_PACKETS,
	SROCE_INVITED_RESPONSES, /* to our READs, through the peer's NIC */
	SROCE_BATCH_KINDS,
};

struct sroce_batch_trial {
	/* Requests, and the READ responses that they ask to have batched. */
	u32 psn; /* of the packet that is watched */
	bool proven; /* a batch has got through */
	bool refused;
	u8 losses; /* since one last did */
	bool watching;
	bool resent; /* that packet */

	/* Responses to the peer's READs. */
	u8 replays; /* of batched responses, since some needed none */
	u32 plain_reads; /* to go unbatched, because of those */
};

struct sroce_batching {
	enum sroce_batching_mode mode;
	u32 last_end; /* no later PSN has left with a checksum */
	struct sroce_batch_trial trials[SROCE_BATCH_KINDS];
	/* Of the last packet of each kind; see enum sroce_tx_style. */
	bool request_checksummed;
	bool response_checksummed;
};

/* The limits known are 64 and 88 bytes, from the BTH on. */
static inline enum sroce_batch_kind sroce_batch_kind(u32 packet_len)
{
	return packet_len < 128 ? SROCE_SHORT_PACKETS : SROCE_LONG_PACKETS;
}

/* A message is short if its packet may be. */
static inline enum sroce_batch_kind sroce_message_kind(u32 length)
{
	return sroce_batch_kind(length + SROCE_MIN_PACKET_LEN);
}

static inline void sroce_batching_start(struct sroce_batching *b, u32 psn)
{
	b->last_end = psn;
}

static inline bool sroce_batching_is_refused(const struct sroce_batching *b)
{
	return b->trials[SROCE_LONG_PACKETS].refused;
}

/* After a loss, nothing is batched but the next trial. */
static inline bool sroce_trial_allows(const struct sroce_batch_trial *trial,
				      bool in_recovery)
{
	if (unlikely(trial->losses))
		return !trial->refused && !trial->watching && !in_recovery;
	return trial->proven || !in_recovery;
}

/* For a new request, or a first repair. */
static inline enum sroce_tx_style
sroce_batching_style(const struct sroce_batching *b, enum sroce_batch_kind kind,
		     bool in_recovery)
{
	if (b->mode != SROCE_BATCHING_AUTO)
		return b->mode == SROCE_BATCHING_ON ? SROCE_TX_BATCHED :
						      SROCE_TX_PLAIN;
	if (sroce_trial_allows(&b->trials[kind], in_recovery) &&
	    !sroce_batching_is_refused(b))
		return SROCE_TX_BATCHED;
	return sroce_trial_allows(&b->trials[SROCE_LONG_PACKETS], in_recovery) ?
		       SROCE_TX_IN_ORDER :
		       SROCE_TX_PLAIN;
}

/* For a packet's first repair: unbatched if a batch may be what lost it. */
static inline enum sroce_tx_style
sroce_batching_repair_style(const struct sroce_batching *b,
			    enum sroce_batch_kind kind)
{
	const struct sroce_batch_trial *trial = &b->trials[kind];

	if (b->mode == SROCE_BATCHING_AUTO && trial->watching && trial->resent)
		return SROCE_TX_PLAIN;
	return sroce_batching_style(b, kind, true);
}

/* The PSNs before @end have left, the last of them with a checksum. */
static inline void sroce_batching_checksummed(struct sroce_batching *b, u32 end)
{
	b->last_end = sroce_psn_max(b->last_end, end);
}

/* @psn is a batch's second packet. Returns whether the batch may go on. */
static inline bool sroce_batching_watch(struct sroce_batching *b,
					enum sroce_batch_kind kind, u32 psn)
{
	struct sroce_batch_trial *trial = &b->trials[kind];

	if (!trial->watching) {
		trial->watching = b->mode == SROCE_BATCHING_AUTO;
		trial->resent = false;
		trial->psn = psn;
	}
	return !trial->losses;
}

static inline bool sroce_batching_in_flight(const struct sroce_batching *b,
					    u32 una_psn)
{
	return b->mode == SROCE_BATCHING_AUTO &&
	       sroce_psn_before(una_psn, b->last_end);
}

/* The PSNs from @una_psn to @end have been resent, or asked for again. */
void sroce_batching_resent(struct sroce_batching *b, u32 una_psn, u32 end);
/* These alone have been, since the peer lacked them. */
void sroce_batching_repaired(struct sroce_batching *b,
			     struct sroce_psn_range range);
/* The responses from @psn to @end have come with a checksum. */
void sroce_batching_responded(struct sroce_batching *b, u32 psn, u32 end);
/* All before @psn is acknowledged. Returns how many kinds are given up. */
u32 sroce_batching_acked(struct sroce_batching *b, u32 psn);

bool sroce_batching_allows_response(struct sroce_batching *b,
				    enum sroce_batch_kind kind,
				    bool checksummed);
void sroce_batching_read_replayed(struct sroce_batching *b,
				  enum sroce_batch_kind kind);
void sroce_batching_read_retired(struct sroce_batching *b,
				 enum sroce_batch_kind kind);

#endif
