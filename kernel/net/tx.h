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
#include "../wire/icrc_run.h"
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
	SROCE_TX_PADS = BIT(4), /* it may be padded, to keep its batch going */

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

static __always_inline void sroce_tx_append(struct sroce_tx *tx,
					    const void *data, u32 len)
{
	tx->crc = sroce_crc_copy(tx->engine, tx->crc, tx->end, data, len);
	tx->end += len;
}

/* The caller has itself put @len bytes at tx->end. */
static __always_inline void sroce_tx_appended(struct sroce_tx *tx, u32 len)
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
		tx->crc = crc32_le(tx->crc, tx->end, pad);
		tx->end += pad;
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

/* The length at which a packet would keep the batch open, or 0 if none would. */
static inline u32 sroce_tx_stride(const struct sroce_tx *tx)
{
	return tx->skb && tx->joinable ? tx->stride : 0;
}

/*
 * A run goes on from the packet that was finished last, its model, with packets
 * of the same length and the following PSNs. It ends with the batch at the
 * latest. No other call may be made on the sroce_tx meanwhile.
 */
struct sroce_tx_run {
	const u8 *model;
	u8 *head; /* of the next packet */
	u8 *limit; /* no packet reaches beyond it */
	u32 stride;
	struct sroce_icrc_run icrc;
};

static inline bool sroce_tx_can_run(const struct sroce_tx *tx)
{
	return sroce_tx_stride(tx) && tx->packets > 1;
}

/* Each packet repeats @head_len bytes of the model, but for PSN and AckReq. */
void sroce_tx_run_begin(struct sroce_tx *tx, struct sroce_tx_run *run,
			u32 head_len);
bool sroce_tx_run_make_room(struct sroce_tx *tx, struct sroce_tx_run *run);
void sroce_tx_run_end(struct sroce_tx *tx, struct sroce_tx_run *run);

static __always_inline bool sroce_tx_run_has_room(struct sroce_tx *tx,
						  struct sroce_tx_run *run)
{
	return run->head != run->limit || sroce_tx_run_make_room(tx, run);
}

/*
 * Writes the next packet's repeated headers at run->head, and returns the CRC
 * after them. @copy_len is a constant from their length up to the packet's.
 */
static __always_inline u32 sroce_tx_run_start(struct sroce_tx_run *run,
					      u32 copy_len, u32 psn,
					      bool ack_request)
{
	u32 sequence = (psn & SROCE_PSN_MASK) |
		       (ack_request ? SROCE_BTH_ACK_REQUEST : 0);
	u8 *head = run->head;

	memcpy(head, run->model, copy_len);
	sroce_bth_set_sequence(head, sequence);
	return sroce_icrc_run_next(&run->icrc, sequence);
}

/* The caller has written the rest of the packet, and @crc covers it. */
static __always_inline void sroce_tx_run_finish(struct sroce_tx_run *run,
						u32 crc)
{
	run->head += run->stride;
	put_unaligned_le32(~crc, run->head - SROCE_ICRC_LEN);
}

#endif
