// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Builds GSO skbs. Segmentation copies the IP and UDP headers to each packet
 * and gives packet i the IPv4 ID of the first plus i. The ICRC covers that ID,
 * so the headers are built here and not by a tunnel helper, which would choose
 * its own.
 */

#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "../compat/compat.h"
#include "rx.h"
#include "tx.h"

/* The most that GRO merges, and that any virtio host will segment. */
#define MAX_BATCH_PACKETS 64
/* With all its headers, a batch stays below a netdev's usual GSO limit. */
#define MAX_BATCH_LEN (GSO_LEGACY_MAX_SIZE - 128)

static void put_ipv4(struct sk_buff *skb, const struct sroce_flow *flow,
		     u8 traffic_class)
{
	struct iphdr *ip = skb_put(skb, sizeof(*ip));

	*ip = (struct iphdr){
		.version = 4,
		.ihl = sizeof(*ip) / 4,
		.tos = traffic_class,
		.id = htons(flow->ip_id),
		.frag_off = htons(IP_DF),
		.ttl = flow->path.hop_limit,
		.protocol = IPPROTO_UDP,
	};
	ip->saddr = flow->path.src.s6_addr32[3];
	ip->daddr = flow->path.dst.s6_addr32[3];
}

static void put_ipv6(struct sk_buff *skb, const struct sroce_path *path,
		     u8 traffic_class)
{
	struct ipv6hdr *ip = skb_put(skb, sizeof(*ip));

	ip6_flow_hdr(ip, traffic_class, htonl(path->flow_label));
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = path->hop_limit;
	ip->saddr = path->src;
	ip->daddr = path->dst;
}

static noinline bool open_batch(struct sroce_tx *tx, u32 stride)
{
	const struct sroce_path *path = &tx->flow->path;
	bool ipv6 = sroce_path_is_ipv6(path);
	struct sk_buff *skb;
	struct udphdr *udp;

	tx->frag = sroce_pages_get_frag(stride);
	if (!tx->frag)
		return false;
	tx->start = tx->frag->start;
	skb = alloc_skb(LL_MAX_HEADER + sroce_ip_header_len(ipv6) +
				sizeof(*udp),
			GFP_ATOMIC | __GFP_NOWARN);
	if (!skb)
		return false;
	skb_reserve(skb, LL_MAX_HEADER);
	skb_reset_network_header(skb);
	if (ipv6)
		put_ipv6(skb, path, tx->traffic_class);
	else
		put_ipv4(skb, tx->flow, tx->traffic_class);
	skb->priority = tx->notification ? TC_PRIO_INTERACTIVE : path->priority;
	skb_set_transport_header(skb, skb->len);
	udp = skb_put_zero(skb, sizeof(*udp));
	udp->source = tx->notification ? 0 : htons(path->udp_port);
	udp->dest = htons(SROCE_UDP_PORT);

	sroce_icrc_init(&tx->icrc, skb->data, ipv6);
	tx->skb = skb;
	tx->packets = 0;
	tx->stride = stride;
	tx->bytes_left = min_t(u32, MAX_BATCH_LEN,
			       sroce_turn_batch_limit(&tx->flow->turn));
	tx->engine = sroce_crc_begin();
	return true;
}

/* Puts the finished packets in the skb. */
static void attach_packets(struct sroce_tx *tx)
{
	struct sroce_page_frag *frag = tx->frag;
	u32 len = tx->start - frag->start;

	if (!len)
		return;
	get_page(frag->page);
	skb_fill_page_desc(tx->skb, skb_shinfo(tx->skb)->nr_frags, frag->page,
			   frag->start - (u8 *)page_address(frag->page), len);
	skb_len_add(tx->skb, len);
	frag->start = tx->start;
}

static noinline bool start_next_page(struct sroce_tx *tx, u32 len)
{
	attach_packets(tx);
	if (skb_shinfo(tx->skb)->nr_frags == MAX_SKB_FRAGS ||
	    !sroce_pages_get_frag(len))
		return false;
	tx->start = tx->frag->start;
	return true;
}

static __always_inline bool batch_has_room(struct sroce_tx *tx, u32 len)
{
	return tx->packets < MAX_BATCH_PACKETS && (s32)len <= tx->bytes_left &&
	       (len <= tx->frag->end - tx->start || start_next_page(tx, len));
}

/* The CRC of a packet of @len bytes, as far as @head_len. */
static __always_inline u32 crc_of_head(struct sroce_tx *tx, const u8 *head,
				       u32 head_len, u32 len, u16 ip_id)
{
	if (head_len == SROCE_BTH_LEN)
		memcpy(tx->icrc.head, head, SROCE_BTH_LEN);
	else
		memcpy(tx->icrc.head, head, head_len);
	return sroce_icrc_start(&tx->icrc, tx->engine, ip_id, len, head_len);
}

/* The headers have been built, and tx->end is where the payload will be. */
static noinline void start_padded(struct sroce_tx *tx,
				  const struct sroce_packet *pkt, u32 len)
{
	u32 built = sroce_packet_head_len(pkt), offset = tx->end - tx->start;
	u32 head_len = offset <= SROCE_MAX_HEADER_LEN ? offset : built;

	/* The page may hold another QP's old packets. */
	memset(tx->start + built, 0, offset - built);
	tx->crc = crc_of_head(tx, tx->start, head_len, len, tx->flow->ip_id);
	if (head_len < offset)
		tx->crc = sroce_crc(tx->engine, tx->crc, tx->start + head_len,
				    offset - head_len);
	sroce_count_add(tx->flow->link, padding_bytes, pkt->padding);
}

bool sroce_tx_start(struct sroce_tx *tx, const struct sroce_packet *pkt,
		    enum sroce_tx_style style)
{
	u32 head_len = sroce_payload_offset(pkt);
	u32 len = sroce_packet_len(pkt);

	if (!(style & SROCE_TX_JOINS) || len > sroce_tx_stride(tx) ||
	    !batch_has_room(tx, len)) {
		sroce_tx_flush(tx);
		if (!open_batch(tx, len))
			return false;
	}
	/* If this packet is abandoned, it may have set a stride that none has. */
	tx->joinable = false;

	sroce_packet_build(pkt, tx->start);
	tx->end = tx->start + head_len;
	tx->style = style;
	if (pkt->padding)
		start_padded(tx, pkt, len);
	else
		tx->crc = crc_of_head(tx, tx->start, head_len, len,
				      tx->flow->ip_id);
	return true;
}

void sroce_tx_run_begin(struct sroce_tx *tx, struct sroce_tx_run *run,
			u32 head_len)
{
	u16 ip_id = tx->flow->ip_id - 1;

	run->model = tx->start - tx->stride;
	run->head = tx->start;
	run->limit = tx->start;
	run->stride = tx->stride;
	run->icrc = sroce_icrc_run_begin(
		crc_of_head(tx, run->model, head_len, tx->stride, ip_id),
		run->model, head_len, ip_id, !tx->icrc.ipv6);
}

void sroce_tx_run_end(struct sroce_tx *tx, struct sroce_tx_run *run)
{
	u32 len = run->head - tx->start, packets = len / tx->stride;

	tx->start += len;
	tx->bytes_left -= len;
	tx->packets += packets;
	tx->flow->ip_id += packets;
}

bool sroce_tx_run_make_room(struct sroce_tx *tx, struct sroce_tx_run *run)
{
	u32 packets = 0;

	sroce_tx_run_end(tx, run);
	if (batch_has_room(tx, tx->stride)) {
		u32 bytes =
			min_t(u32, tx->bytes_left, tx->frag->end - tx->start);

		packets = min(bytes / tx->stride,
			      MAX_BATCH_PACKETS - tx->packets);
	}
	run->head = tx->start;
	run->limit = tx->start + packets * tx->stride;
	return packets;
}

/* Leaves the checksum and the segmentation to the NIC or the stack. */
static void finish_udp(const struct sroce_tx *tx, struct sk_buff *skb)
{
	u32 len = sizeof(struct udphdr) + skb->data_len;
	struct udphdr *udp = udp_hdr(skb);

	udp->len = htons(len);
	if (!tx->checksummed)
		return;

	if (tx->icrc.ipv6)
		udp->check = ~udp_v6_check(len, &ipv6_hdr(skb)->saddr,
					   &ipv6_hdr(skb)->daddr, 0);
	else
		udp->check = ~udp_v4_check(len, ip_hdr(skb)->saddr,
					   ip_hdr(skb)->daddr, 0);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);

	if (tx->packets > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = tx->stride;
		skb_shinfo(skb)->gso_segs = tx->packets;
	}
}

void sroce_tx_flush(struct sroce_tx *tx)
{
	struct sk_buff *skb = tx->skb;

	if (!skb)
		return;
	sroce_crc_end(tx->engine);
	attach_packets(tx);
	tx->skb = NULL;
	if (!tx->packets) {
		consume_skb(skb);
		return;
	}
	finish_udp(tx, skb);
	sroce_flow_output(tx->flow, skb, tx->packets,
			  tx->style & SROCE_TX_CONTROL);
}
