// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The loops that most payload goes through. */

#include "copy.h"
#include "run.h"

/* Enough for the headers of any first packet, which a MIDDLE is padded to. */
#define MAX_MIDDLE_HEAD_LEN (SROCE_BTH_LEN + SROCE_XRCETH_LEN + SROCE_RETH_LEN)

static noinline u32 copy_other_pieces(struct sroce_pass *pass, u32 crc, u8 *to,
				      u32 len)
{
	struct sroce_piece from;
	u32 n;

	for (; len; to += n, len -= n) {
		n = sroce_cursor_step(&pass->cursor, len, &from);
		crc = sroce_crc_copy(pass->tx.engine, crc, to, from.addr, n);
	}
	return crc;
}

static __always_inline u32 fill_middle(struct sroce_pass *pass,
				       enum sroce_crc_engine engine, u32 crc,
				       u8 *to, u32 len, bool io)
{
	struct sroce_piece from;
	u32 n;

	if (io) {
		sroce_copy_from_device(pass, to, len);
		return sroce_crc(engine, crc, to, len);
	}
	n = sroce_cursor_step(&pass->cursor, len, &from);
	crc = sroce_crc_copy(engine, crc, to, from.addr, n);
	if (unlikely(n < len))
		crc = copy_other_pieces(pass, crc, to + n, len - n);
	return crc;
}

static __always_inline u32 send_middles(struct sroce_pass *pass,
					const struct sroce_packet *pkt, u32 max,
					u32 ack_interval, bool io)
{
	u32 cleared = io ? pass->cursor.io_cleared : pass->cursor.cleared;
	u32 head_len = sroce_payload_offset(pkt), len = pkt->payload_len;
	enum sroce_crc_engine engine = pass->tx.engine;
	struct sroce_tx *tx = &pass->tx;
	u32 psn = pkt->psn, next_ack, sent;
	struct sroce_tx_run run;

	if (!sroce_tx_can_run(tx) || head_len > MAX_MIDDLE_HEAD_LEN)
		return 0;
	max = min3(max, cleared / len, sroce_pass_room(pass, len));
	if (!max)
		return 0;

	sroce_tx_run_begin(tx, &run, head_len);
	next_ack = ack_interval ? round_up(psn + 1, ack_interval) : psn;
	for (sent = 0; sent < max && sroce_tx_run_has_room(tx, &run); sent++) {
		bool ack_request = ++psn == next_ack;
		u32 crc = sroce_tx_run_start(&run, MAX_MIDDLE_HEAD_LEN, psn,
					     ack_request);

		crc = fill_middle(pass, engine, crc, run.head + head_len, len,
				  io);
		sroce_tx_run_finish(&run, crc);
		if (unlikely(ack_request))
			next_ack += ack_interval;
		if (io && pass->overdue) {
			/* The charge below then leaves none. */
			pass->budget = ++sent;
			break;
		}
	}
	sroce_tx_run_end(tx, &run);
	sroce_pass_charge(pass, len, sent);
	sroce_count_add(tx->flow->link, padding_bytes, sent * pkt->padding);
	return sent;
}

static noinline u32 send_device_middles(struct sroce_pass *pass,
					const struct sroce_packet *pkt, u32 max,
					u32 ack_interval)
{
	return send_middles(pass, pkt, max, ack_interval, true);
}

u32 sroce_run_send_middles(struct sroce_pass *pass,
			   const struct sroce_packet *pkt, u32 max,
			   u32 ack_interval)
{
	if (unlikely(pass->cursor.io_cleared))
		return send_device_middles(pass, pkt, max, ack_interval);
	return send_middles(pass, pkt, max, ack_interval, false);
}

/* How many of the @count packets at @packet go on from @pkt. */
static u32 count_followers(const struct sroce_rx *rx, struct sroce_packet *pkt,
			   const u8 *packet, u32 count)
{
	u32 n;

	for (n = 0; n < count && sroce_packet_advance(pkt, rx->head, packet);
	     n++)
		packet += rx->packet_len;
	return n;
}

/* Places @count payloads of @len bytes, the first of which is at @from. */
static noinline void place_payloads(struct sroce_cursor *cursor,
				    const struct sroce_rx *rx, const u8 *from,
				    u32 len, u32 count)
{
	bool ascending = sroce_cursor_is_placing_write(cursor);
	u32 total = count * len, in_packet = len;

	while (total) {
		struct sroce_piece to;
		u32 in_piece = sroce_cursor_step(cursor, total, &to);

		for (total -= in_piece; in_piece;) {
			u32 n = min(in_piece, in_packet);

			if (ascending)
				sroce_copy_ascending(rx->engine, to.addr, from,
						     n);
			else
				sroce_copy(rx->engine, to.addr, from, n);
			to.addr += n;
			from += n;
			in_piece -= n;
			in_packet -= n;
			if (!in_packet) {
				from += rx->packet_len - len;
				in_packet = len;
			}
		}
	}
}

/* A NIC may have spread the packet over several buffers. */
static noinline bool place_scattered(struct sroce_cursor *cursor,
				     struct sroce_rx *rx,
				     struct sroce_packet *pkt)
{
	u32 len, n;

	if (!sroce_rx_follow(rx, pkt))
		return false;
	for (len = pkt->payload_len; len; len -= n) {
		struct sroce_piece to;

		n = sroce_cursor_step(cursor, len, &to);
		if (sroce_cursor_is_placing_write(cursor))
			sroce_rx_copy_ascending(rx, to.addr, n);
		else
			sroce_rx_copy(rx, to.addr, n);
	}
	return true;
}

/* It leaves scattered packets to the general path. */
static noinline u32 place_device_middles(struct sroce_pass *pass,
					 struct sroce_rx *rx,
					 struct sroce_packet *pkt, u32 max)
{
	u32 len = pkt->payload_len, placed, n;
	const u8 *packets;

	max = min(max, (pass->cursor.io_cleared - 1) / len);
	for (placed = 0; placed < max; placed += n) {
		n = min(sroce_rx_peek(rx, &packets), max - placed);
		if (n)
			n = count_followers(rx, pkt, packets, n);
		if (!n)
			break;
		sroce_copy_to_device(
			pass, rx, packets + sroce_payload_offset(pkt), len, n);
		sroce_rx_skip(rx, n);
	}
	return placed;
}

u32 sroce_run_place_middles(struct sroce_pass *pass, struct sroce_rx *rx,
			    struct sroce_packet *pkt, u32 max)
{
	u32 len = pkt->payload_len, placed = 0, n = 1;
	struct sroce_cursor *cursor = &pass->cursor;

	if (pkt->info.header_len != SROCE_BTH_LEN || !len ||
	    sroce_skb_cb(rx->skb)->marked)
		return 0;
	if (cursor->cleared <= len)
		return cursor->io_cleared > len ?
			       place_device_middles(pass, rx, pkt, max) :
			       0;
	for (max = min(max, (cursor->cleared - 1) / len); placed < max && n;
	     placed += n) {
		const u8 *packets;

		n = min(sroce_rx_peek(rx, &packets), max - placed);
		if (!n) {
			n = place_scattered(cursor, rx, pkt);
			continue;
		}
		n = count_followers(rx, pkt, packets, n);
		place_payloads(cursor, rx, packets + sroce_payload_offset(pkt),
			       len, n);
		sroce_rx_skip(rx, n);
	}
	return placed;
}

static __always_inline bool place_write(struct sroce_pass *pass,
					const struct sroce_rx *rx,
					struct sroce_packet *pkt,
					const u8 *packet)
{
	struct sroce_sge target;
	void *to;

	sroce_reth_parse(packet + SROCE_BTH_LEN, &target.addr, &target.lkey,
			 &target.length);
	if (target.length != pkt->payload_len)
		return false;
	to = sroce_cursor_map(&pass->cursor, pass->qp->pd, &target,
			      IB_ACCESS_REMOTE_WRITE);
	if (!to || !sroce_packet_advance(pkt, rx->head, packet))
		return false;
	sroce_copy_to_end(rx->engine, to,
			  packet + SROCE_BTH_LEN + SROCE_RETH_LEN,
			  target.length);
	return true;
}

u32 sroce_run_place_writes(struct sroce_pass *pass, struct sroce_rx *rx,
			   struct sroce_packet *pkt)
{
	u32 placed = 0, count, n;
	const u8 *packet;

	if (pkt->padding || !pkt->payload_len || sroce_skb_cb(rx->skb)->marked)
		return 0;
	do {
		count = sroce_rx_peek(rx, &packet);
		for (n = 0; n < count && place_write(pass, rx, pkt, packet);
		     n++)
			packet += rx->packet_len;
		sroce_rx_skip(rx, n);
		placed += n;
	} while (n && n == count);
	return placed;
}
