// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Verifies each packet's ICRC, and hands up the good ones, by QP. It knows
 * nothing of QPs but their number.
 *
 * The UDP checksum is ignored, as RoCEv2 asks: the ICRC covers more.
 */

#include <net/inet_ecn.h>

#include "../wire/icrc.h"
#include "../wire/icrc_run.h"
#include "verify.h"

#define BAD_PACKET U32_MAX

struct verifier {
	struct sroce_link *link;
	struct sk_buff *skb;
	struct sroce_reader reader;
	struct sroce_icrc icrc;
	enum sroce_crc_engine engine;
	u16 first_id;
	bool ids_rise;

	/* Of the packet that verify_packet() saw last. */
	u8 bth[SROCE_BTH_LEN];
	u32 crc; /* up to the end of that */
};

/* The packet of @len bytes has the ID @id, and the BTH in v->bth. */
static u32 crc_after_bth(struct verifier *v, u16 id, u32 len)
{
	memcpy(v->icrc.head, v->bth, SROCE_BTH_LEN);
	v->crc = sroce_icrc_start(&v->icrc, v->engine, id, len, SROCE_BTH_LEN);
	return v->crc;
}

static bool icrc_matches(struct verifier *v, u16 id, u32 len)
{
	u32 crc;

	sroce_reader_copy(&v->reader, v->bth, SROCE_BTH_LEN);
	crc = crc_after_bth(v, id, len);
	for (len -= SROCE_BTH_LEN; len;) {
		const u8 *piece;
		u32 n = sroce_reader_next(&v->reader, len, &piece);

		if (!n)
			return false;
		crc = sroce_crc(v->engine, crc, piece, n);
		len -= n;
	}
	return crc == SROCE_ICRC_RESIDUE;
}

static u16 packet_id(const struct verifier *v, u32 index)
{
	return v->first_id + (v->ids_rise ? index : 0);
}

/* Returns the QP number of packet @index, which has @len bytes at @offset. */
static u32 verify_packet(struct verifier *v, u32 index, u32 offset, u32 len)
{
	if (len < SROCE_MIN_PACKET_LEN) {
		sroce_count(v->link, malformed_packets);
		return BAD_PACKET;
	}
	sroce_reader_seek(&v->reader, offset);
	if (icrc_matches(v, packet_id(v, index), len))
		return sroce_bth_qpn(v->bth);

	/* GRO merges rising IDs and constant ones, and does not say which. */
	if (index && !v->icrc.ipv6) {
		sroce_reader_close(&v->reader);
		sroce_reader_open(&v->reader, v->skb, offset);
		v->ids_rise = !v->ids_rise;
		if (icrc_matches(v, packet_id(v, index), len))
			return sroce_bth_qpn(v->bth);
		v->ids_rise = !v->ids_rise;
	}
	sroce_count(v->link, icrc_errors);
	return BAD_PACKET;
}

/*
 * Packet @index, at @offset, has just been found good. Returns how many good ones
 * follow it in a run, each in one piece. Whichever ends the run is not judged.
 */
static noinline u32 verify_run(struct verifier *v, u32 index, u32 offset,
			       u32 stride)
{
	struct sroce_icrc_run run =
		sroce_icrc_run_begin(v->crc, v->bth, SROCE_BTH_LEN,
				     packet_id(v, index), v->ids_rise);
	u32 covered = stride - SROCE_ICRC_LEN, good = 0, len;
	enum sroce_crc_engine engine = v->engine;
	const u8 *packet, *end;

	for (offset += stride; offset < v->skb->len; offset += len) {
		len = sroce_reader_peek(&v->reader, offset, &packet);
		len -= len % stride;
		if (!len)
			break;
		for (end = packet + len; packet != end; packet += stride) {
			u32 sequence = sroce_bth_sequence(packet);

			if (!sroce_bth_is_like(packet, v->bth) ||
			    !sroce_icrc_run_is_next(&run, sequence) ||
			    ~sroce_crc(engine,
				       sroce_icrc_run_next(&run, sequence),
				       packet + SROCE_BTH_LEN,
				       covered - SROCE_BTH_LEN) !=
				    get_unaligned_le32(packet + covered))
				return good;
			good++;
		}
	}
	return good;
}

static void queue_packets(struct verifier *v, struct sk_buff_head *skbs,
			  const struct sroce_skb_cb *cb, bool last)
{
	struct sk_buff *skb = last ? v->skb : skb_clone(v->skb, GFP_ATOMIC);

	if (!skb) {
		sroce_count_add(v->link, rx_overruns, cb->packets);
		return;
	}
	*sroce_skb_cb(skb) = *cb;
	__skb_queue_tail(skbs, skb);
}

/* Divides the batch that @cb covers by QP, and consumes the skb. */
static void split_batch(struct verifier *v, struct sroce_skb_cb cb,
			struct sk_buff_head *skbs)
{
	u32 offset = cb.offset, packets = cb.packets, i;
	struct sk_buff *skb = v->skb;

	cb.packets = 0;
	v->engine = sroce_crc_begin();
	sroce_reader_open(&v->reader, skb, offset);
	for (i = 0; i < packets; i++, offset += cb.stride) {
		u32 qpn = verify_packet(v, i, offset,
					min(cb.stride, skb->len - offset));

		if (cb.packets && qpn != cb.qpn) {
			queue_packets(v, skbs, &cb, false);
			cb.packets = 0;
		}
		if (qpn == BAD_PACKET)
			continue;
		if (!cb.packets++) {
			cb.qpn = qpn;
			cb.offset = offset;
		}
		if (packets - i > 2) {
			u32 run = verify_run(v, i, offset, cb.stride);

			cb.packets += run;
			offset += run * cb.stride;
			i += run;
		}
	}
	sroce_reader_close(&v->reader);
	sroce_crc_end(v->engine);

	if (cb.packets)
		queue_packets(v, skbs, &cb, true);
	else
		kfree_skb(skb);
}

u32 sroce_batch_measure(const struct sk_buff *skb, u32 udp_offset,
			struct sroce_skb_cb *cb)
{
	const struct udphdr *udp = (void *)skb->data + udp_offset;
	u32 len;

	cb->offset = udp_offset + sizeof(*udp);
	cb->checksummed = udp->check;
	cb->marked = INET_ECN_is_ce(cb->ipv6 ? ipv6_get_dsfield(ipv6_hdr(skb)) :
					       ip_hdr(skb)->tos);
	len = skb->len - cb->offset;
	cb->stride = skb_is_gso(skb) && skb_shinfo(skb)->gso_type &
						SKB_GSO_UDP_L4 ?
			     skb_shinfo(skb)->gso_size :
			     len;
	if (ntohs(udp->len) != skb->len - udp_offset ||
	    cb->stride < SROCE_MIN_PACKET_LEN)
		return 0;
	return DIV_ROUND_UP(len, cb->stride);
}

void sroce_batch_deliver(struct sroce_link *link, struct sk_buff *skb,
			 const struct sroce_skb_cb *batch)
{
	struct sk_buff_head skbs;
	struct verifier v;

	sroce_count_add(link, rcvd_bytes, sroce_skb_bytes(skb, batch));
	sroce_count_add(link, rcvd_packets, batch->packets);
	if (batch->packets > 1)
		sroce_count(link, rcvd_batches);

	/* It may wait in a QP's queue, so drop its socket, route and netdev. */
	skb_orphan(skb);
	skb_dst_drop(skb);
	nf_reset_ct(skb);
	skb_ext_reset(skb);
	skb->dev = NULL;

	v.link = link;
	v.skb = skb;
	v.first_id = batch->ipv6 ? 0 : ntohs(ip_hdr(skb)->id);
	v.ids_rise = !batch->ipv6;
	sroce_icrc_init(&v.icrc, skb->data, batch->ipv6);
	__skb_queue_head_init(&skbs);
	split_batch(&v, *batch, &skbs);

	while ((skb = __skb_dequeue(&skbs)))
		link->receive(link, skb);
}
