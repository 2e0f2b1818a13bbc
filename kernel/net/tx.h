/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Batches out. The transport adds packets one by one; those that can share a
 * GSO skb do, and each skb takes one route check and one trip down the stack.
 *
 * From the first packet to the flush, softirqs stay off, the caller stays in
 * one RCU section, and the FPU is held for the CRC.
 */
#ifndef SROCE_NET_TX_H
#define SROCE_NET_TX_H

#include "../wire/icrc.h"
#include "../wire/packet.h"
#include "flow.h"
#include "pages.h"

enum sroce_tx_style {
	/* Alone, with a UDP checksum of zero, as hardware sends it. */
	SROCE_TX_PLAIN,
	/* In a batch, which has checksums; plain if nothing joins it. */
	SROCE_TX_BATCHED,
	/* In a batch, or else alone with a checksum. */
	SROCE_TX_CHECKSUMMED,
};

struct sroce_tx {
	struct sroce_flow *flow;
	u8 traffic_class;
	bool notification; /* it is a CNP */

	/* The batch being built, if skb is set. */
	struct sk_buff *skb;
	struct sroce_icrc icrc;
	enum sroce_crc_engine engine;
	u32 packets;
	u32 stride;
	s32 bytes_left;
	bool joinable;
	bool checksummed;

	/* From frag->start to start lie finished packets not yet in the skb. */
	struct sroce_page_frag *frag;

	/* The packet being built. */
	u8 *start;
	u8 *end;
	enum sroce_tx_style style;
	u32 crc;
};

static inline void sroce_tx_init(struct sroce_tx *tx, struct sroce_flow *flow,
				 u8 traffic_class)
{
	tx->traffic_class = traffic_class;
	tx->notification = false;
	tx->flow = flow;
	tx->skb = NULL;
}

/*
 * Start a packet, append exactly its payload, and finish it. A packet that is
 * not finished is not sent. Starting fails only for lack of memory.
 */
bool sroce_tx_start(struct sroce_tx *tx, const struct sroce_packet *pkt,
		    enum sroce_tx_style style);

static inline void sroce_tx_append(struct sroce_tx *tx, const void *data,
				   u32 len)
{
	tx->crc = sroce_crc_copy(tx->engine, tx->crc, tx->end, data, len);
	tx->end += len;
}

/* The caller has itself put @len bytes at tx->end. */
static inline void sroce_tx_appended(struct sroce_tx *tx, u32 len)
{
	tx->crc = sroce_crc(tx->engine, tx->crc, tx->end, len);
	tx->end += len;
}

/* Returns whether the packet shares a batch with the one before it. */
static inline bool sroce_tx_finish(struct sroce_tx *tx)
{
	u32 len, pad = (tx->start - tx->end) & 3;

	if (unlikely(pad)) {
		put_unaligned(0, (u32 *)tx->end);
		sroce_tx_appended(tx, pad);
	}
	put_unaligned_le32(~tx->crc, tx->end);
	len = tx->end + SROCE_ICRC_LEN - tx->start;
	tx->start += len;
	tx->bytes_left -= len;

	tx->flow->ip_id++;
	/* Only a batch's last packet may be shorter than its first. */
	tx->joinable = tx->style != SROCE_TX_PLAIN && len == tx->stride;
	tx->checksummed = tx->packets || tx->style == SROCE_TX_CHECKSUMMED;
	return tx->packets++;
}

void sroce_tx_flush(struct sroce_tx *tx);

#endif
