// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds, copies and marks the packets in an skb. */

#include <net/inet_ecn.h>
#include <net/udp.h>

#include "frame.h"

static u32 header_len(const struct sk_buff *skb)
{
	return skb_transport_offset(skb) + sizeof(struct udphdr);
}

static u32 packet_offset(const struct sk_buff *skb, u32 index)
{
	return header_len(skb) + index * skb_shinfo(skb)->gso_size;
}

static u32 packet_len(const struct sk_buff *skb, u32 index)
{
	return min_not_zero(skb->len - packet_offset(skb, index),
			    (u32)skb_shinfo(skb)->gso_size);
}

u32 frame_source(const struct sk_buff *skb)
{
	return ntohl(frame_is_ipv6(skb) ? ipv6_hdr(skb)->saddr.s6_addr32[3] :
					  ip_hdr(skb)->saddr);
}

u32 frame_destination(const struct sk_buff *skb)
{
	return ntohl(frame_is_ipv6(skb) ? ipv6_hdr(skb)->daddr.s6_addr32[3] :
					  ip_hdr(skb)->daddr);
}

u32 frame_wire_bytes(const struct sk_buff *skb, u32 index)
{
	return ETH_HLEN + header_len(skb) + packet_len(skb, index);
}

bool frame_parse(const struct sk_buff *skb, u32 index, struct sroce_packet *pkt)
{
	u32 len = packet_len(skb, index);
	u8 head[SROCE_MAX_HEADER_LEN];

	*pkt = (struct sroce_packet){};
	return !skb_copy_bits(skb, packet_offset(skb, index), head,
			      min_t(u32, len, sizeof(head))) &&
	       sroce_packet_parse(pkt, head, len);
}

struct sk_buff *frame_segment(const struct sk_buff *skb, u32 index)
{
	u32 head = header_len(skb), len = packet_len(skb, index);
	struct sk_buff *copy = alloc_skb(head + len, GFP_ATOMIC);

	if (!copy)
		return NULL;
	skb_put_data(copy, skb->data, head);
	skb_copy_bits(skb, packet_offset(skb, index), skb_put(copy, len), len);
	skb_reset_network_header(copy);
	skb_set_transport_header(copy, skb_transport_offset(skb));
	udp_hdr(copy)->len = htons(sizeof(struct udphdr) + len);
	if (!frame_is_ipv6(copy))
		be16_add_cpu(&ip_hdr(copy)->id, index);
	return copy;
}

void frame_mark(struct sk_buff *skb)
{
	if (frame_is_ipv6(skb))
		IP6_ECN_set_ce(skb, ipv6_hdr(skb));
	else
		IP_ECN_set_ce(ip_hdr(skb));
}
