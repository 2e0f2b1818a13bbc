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

/*
 * A batch has UDP checksums, where hardware sends zero. GRO holds checksummed
 * packets back to merge them, and lets the others pass. So a lone packet keeps
 * its place only if it has a checksum whenever the packet before it had one.
 */
enum sroce_tx_style {
	SROCE_TX_PLAIN = 0, /* alone, with a checksum of zero */
	SROCE_TX_IN_ORDER = BIT(0), /* checksummed if the last packet was */
	SROCE_TX_JOINS = BIT(1), /* it may share a batch */
	SROCE_TX_CHECKSUM = BIT(2), /* checksummed in any case */
	SROCE_TX_CONTROL = BIT(3), /* see sroce_flow_output() */

	SROCE_TX_BATCHED = SROCE_TX_IN_ORDER | SROCE_TX_JOINS,
};

struct sroce_tx {
	struct sroce_flow *flow;
	u8 traffic_class;
	bool notification; /* it is a CNP */
	bool checksummed; /* the last packet that was finished */

	/* The batch being built, if skb is set. */
	struct sk_buff *skb;
	struct sroce_icrc icrc;
	enum sroce_crc_engine engine;
	u32 packets;
	u32 stride;
	s32 bytes_left;
	bool joinable;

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
	tx->checksummed = false;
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
	tx->joinable = tx->style & SROCE_TX_JOINS && len == tx->stride;
	tx->checksummed = tx->packets || tx->style & SROCE_TX_CHECKSUM ||
			  (tx->checksummed && tx->style & SROCE_TX_IN_ORDER);
	return tx->packets++;
}

void sroce_tx_flush(struct sroce_tx *tx);

#endif
