// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Walks the packets of an skb. */

#include <net/ip.h>
#include <net/ipv6.h>

#include "rx.h"

bool sroce_skb_is_between(struct sk_buff *skb, const struct in6_addr *src,
			  const struct in6_addr *dst)
{
	if (sroce_skb_cb(skb)->ipv6)
		return ipv6_addr_equal(&ipv6_hdr(skb)->saddr, src) &&
		       ipv6_addr_equal(&ipv6_hdr(skb)->daddr, dst);
	return ipv6_addr_v4mapped(src) &&
	       ip_hdr(skb)->saddr == src->s6_addr32[3] &&
	       ip_hdr(skb)->daddr == dst->s6_addr32[3];
}

void sroce_skb_destination(struct sk_buff *skb, struct in6_addr *dst)
{
	if (sroce_skb_cb(skb)->ipv6)
		*dst = ipv6_hdr(skb)->daddr;
	else
		ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, dst);
}

void sroce_rx_open(struct sroce_rx *rx, struct sroce_link *link,
		   struct sk_buff *skb)
{
	rx->link = link;
	rx->skb = skb;
	rx->kept_in = NULL;
	rx->engine = sroce_skb_cb(skb)->stride > SROCE_ASCENDING_LEN ?
			     sroce_crc_begin() :
			     SROCE_CRC_KERNEL;
	rx->next_offset = sroce_skb_cb(skb)->offset;
	rx->left = sroce_skb_cb(skb)->packets;
	sroce_reader_open(&rx->reader, skb, rx->next_offset);
}

/* The opcode says how long the headers are, so no payload is stepped over. */
static noinline void read_headers(struct sroce_rx *rx, u8 *head)
{
	u32 read = SROCE_BTH_LEN, len;

	sroce_reader_copy(&rx->reader, head, SROCE_BTH_LEN);
	len = sroce_opcodes[head[0]].header_len;
	if (head[0] == SROCE_PADDED) {
		sroce_reader_copy(&rx->reader, head + read, SROCE_PADETH_LEN);
		len = min(sroce_opcodes[head[read]].header_len +
				  SROCE_PADETH_LEN,
			  SROCE_MAX_HEADER_LEN);
		read += SROCE_PADETH_LEN;
	}
	len = min(len, rx->packet_len);
	if (len > read)
		sroce_reader_copy(&rx->reader, head + read, len - read);
}

bool sroce_rx_next(struct sroce_rx *rx, struct sroce_packet *pkt)
{
	u32 stride = sroce_skb_cb(rx->skb)->stride;

	while (rx->left) {
		u32 offset = rx->next_offset;
		const u8 *head;

		rx->left--;
		rx->packet_len = min(stride, rx->skb->len - offset);
		rx->next_offset += stride;

		if (sroce_reader_peek(&rx->reader, offset, &head) >=
		    sizeof(rx->head))
			memcpy(rx->head, head, sizeof(rx->head));
		else
			read_headers(rx, rx->head);
		if (sroce_packet_parse(pkt, rx->head, rx->packet_len)) {
			sroce_reader_seek(&rx->reader,
					  offset + sroce_payload_offset(pkt));
			return true;
		}
		sroce_count(rx->link, malformed_packets);
	}
	return false;
}

void sroce_rx_keep_rest(const struct sroce_rx *rx)
{
	struct sroce_skb_cb *cb = sroce_skb_cb(rx->skb);

	cb->offset = rx->next_offset - cb->stride;
	cb->packets = rx->left + 1;
	cb->marked = false;
	cb->overload = false;
}

/* An IPv4 header takes the last 20 bytes (IBTA annex A17, 4.5.2). */
void sroce_rx_grh(const struct sroce_rx *rx, u8 grh[SROCE_GRH_LEN])
{
	u32 udp_len = sizeof(struct udphdr) + rx->packet_len;

	if (sroce_skb_cb(rx->skb)->ipv6) {
		struct ipv6hdr ip = *ipv6_hdr(rx->skb);

		ip.payload_len = htons(udp_len);
		memcpy(grh, &ip, sizeof(ip));
	} else {
		struct iphdr ip = *ip_hdr(rx->skb);

		ip.tot_len = htons(sizeof(ip) + udp_len);
		ip_send_check(&ip);
		memset(grh, 0, SROCE_GRH_LEN - sizeof(ip));
		memcpy(grh + SROCE_GRH_LEN - sizeof(ip), &ip, sizeof(ip));
	}
}
