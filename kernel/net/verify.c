// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Verifies each packet's ICRC, and hands up the good ones, by QP. It knows
 * nothing of QPs but their number.
 *
 * The UDP checksum is ignored, as RoCEv2 asks: the ICRC covers more.
 */

#include <net/inet_ecn.h>

#include "../wire/icrc.h"
#include "verify.h"

#define BAD_PACKET U32_MAX

struct verifier {
	struct sroce_link *link;
	struct sk_buff *skb;
	struct sroce_reader reader;
	struct sroce_icrc icrc;
	enum sroce_crc_engine engine;
	u16 first_id;
	bool constant_id;
};

static bool icrc_matches(struct verifier *v, u16 id, u32 len)
{
	u32 crc;

	sroce_reader_copy(&v->reader, v->icrc.head, SROCE_BTH_LEN);
	crc = sroce_icrc_start(&v->icrc, v->engine, id, len, SROCE_BTH_LEN);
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

/* Returns the QP number of packet @index, which has @len bytes at @offset. */
static u32 verify_packet(struct verifier *v, u32 index, u32 offset, u32 len)
{
	u16 ids[] = { v->first_id + index, v->first_id };

	if (len < SROCE_MIN_PACKET_LEN) {
		sroce_count(v->link, malformed_packets);
		return BAD_PACKET;
	}
	sroce_reader_seek(&v->reader, offset);
	if (icrc_matches(v, ids[v->constant_id], len))
		return sroce_bth_qpn(v->icrc.head);

	/* GRO merges rising IDs and constant ones, and does not say which. */
	if (index && !v->icrc.ipv6) {
		sroce_reader_close(&v->reader);
		sroce_reader_open(&v->reader, v->skb, offset);
		if (icrc_matches(v, ids[!v->constant_id], len)) {
			v->constant_id = !v->constant_id;
			return sroce_bth_qpn(v->icrc.head);
		}
	}
	sroce_count(v->link, icrc_errors);
	return BAD_PACKET;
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
		if (qpn != BAD_PACKET && !cb.packets++) {
			cb.qpn = qpn;
			cb.offset = offset;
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
	v.constant_id = false;
	sroce_icrc_init(&v.icrc, skb->data, batch->ipv6);
	__skb_queue_head_init(&skbs);
	split_batch(&v, *batch, &skbs);

	while ((skb = __skb_dequeue(&skbs)))
		link->receive(link, skb);
}
