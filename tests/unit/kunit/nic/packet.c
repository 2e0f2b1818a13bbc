// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The opcodes, the ICRC, and the building of packets. */

#include <linux/unaligned.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "crc.h"
#include "layout.h"

#define HOP_LIMIT 64
/* RoCE has no local route header, and the ICRC covers ones in its place. */
#define LRH_LEN 8

#define ONLY (NIC_STARTS | NIC_ENDS)
#define RC_SEND (NIC_IS_SEND | NIC_HAS_PAYLOAD)
#define RC_WRITE (NIC_IS_WRITE | NIC_HAS_PAYLOAD)
#define ATOMIC (NIC_IS_ATOMIC | ONLY | NIC_HAS_ATOMIC_ETH)
#define READ_RESPONSE (NIC_IS_READ | NIC_IS_RESPONSE | NIC_HAS_PAYLOAD)
#define ACKNOWLEDGE (NIC_IS_RESPONSE | ONLY | NIC_HAS_AETH)

static const u16 opcode_traits[U8_MAX + 1] = {
	[NIC_SEND_FIRST] = RC_SEND | NIC_STARTS,
	[NIC_SEND_MIDDLE] = RC_SEND,
	[NIC_SEND_LAST] = RC_SEND | NIC_ENDS,
	[NIC_SEND_LAST_IMM] = RC_SEND | NIC_ENDS | NIC_HAS_IMMDT,
	[NIC_SEND_ONLY] = RC_SEND | ONLY,
	[NIC_SEND_ONLY_IMM] = RC_SEND | ONLY | NIC_HAS_IMMDT,
	[NIC_WRITE_FIRST] = RC_WRITE | NIC_STARTS | NIC_HAS_RETH,
	[NIC_WRITE_MIDDLE] = RC_WRITE,
	[NIC_WRITE_LAST] = RC_WRITE | NIC_ENDS,
	[NIC_WRITE_LAST_IMM] = RC_WRITE | NIC_ENDS | NIC_HAS_IMMDT,
	[NIC_WRITE_ONLY] = RC_WRITE | ONLY | NIC_HAS_RETH,
	[NIC_WRITE_ONLY_IMM] = RC_WRITE | ONLY | NIC_HAS_RETH | NIC_HAS_IMMDT,
	[NIC_READ_REQUEST] = NIC_IS_READ | ONLY | NIC_HAS_RETH,
	[NIC_READ_RESPONSE_FIRST] = READ_RESPONSE | NIC_STARTS | NIC_HAS_AETH,
	[NIC_READ_RESPONSE_MIDDLE] = READ_RESPONSE,
	[NIC_READ_RESPONSE_LAST] = READ_RESPONSE | NIC_ENDS | NIC_HAS_AETH,
	[NIC_READ_RESPONSE_ONLY] = READ_RESPONSE | ONLY | NIC_HAS_AETH,
	[NIC_ACKNOWLEDGE] = ACKNOWLEDGE,
	[NIC_ATOMIC_ACKNOWLEDGE] = ACKNOWLEDGE | NIC_IS_ATOMIC |
				   NIC_HAS_ATOMIC_ACK_ETH,
	[NIC_COMPARE_SWAP] = ATOMIC,
	[NIC_FETCH_ADD] = ATOMIC,
	[NIC_CNP] = NIC_IS_CNP,
};

u32 nic_traits(u8 opcode)
{
	return opcode_traits[opcode];
}

u32 nic_headers_len(u8 opcode)
{
	u32 traits = nic_traits(opcode);

	return sizeof(struct nic_bth) +
	       (traits & NIC_HAS_RETH ? NIC_RETH_LEN : 0) +
	       (traits & NIC_HAS_ATOMIC_ETH ? NIC_ATOMIC_ETH_LEN : 0) +
	       (traits & NIC_HAS_AETH ? sizeof(__be32) : 0) +
	       (traits & NIC_HAS_ATOMIC_ACK_ETH ? sizeof(__be64) : 0) +
	       (traits & NIC_HAS_IMMDT ? sizeof(__be32) : 0) +
	       (traits & NIC_IS_CNP ? NIC_CNP_RESERVED_LEN : 0);
}

/* What a router may change counts as all ones. */
static void mask_ip_header(void *header)
{
	struct ipv6hdr *ipv6 = header;
	struct iphdr *ip = header;

	if (ip->version == 6) {
		ip6_flow_hdr(ipv6, U8_MAX, IPV6_FLOWLABEL_MASK);
		ipv6->hop_limit = U8_MAX;
	} else {
		ip->tos = U8_MAX;
		ip->ttl = U8_MAX;
		ip->check = CSUM_MANGLED_0;
	}
}

u32 nic_icrc(const struct sk_buff *skb)
{
	u8 masked[LRH_LEN + sizeof(struct ipv6hdr) + sizeof(struct udphdr) +
		  sizeof(struct nic_bth)] __aligned(4);
	struct udphdr *udp =
		(void *)masked + LRH_LEN + skb_transport_offset(skb);
	struct nic_bth *bth = (void *)(udp + 1);
	u32 len = skb_transport_offset(skb) + sizeof(*udp) + sizeof(*bth);
	u32 crc;

	memset(masked, U8_MAX, LRH_LEN);
	memcpy(masked + LRH_LEN, skb->data, len);
	mask_ip_header(masked + LRH_LEN);
	udp->check = CSUM_MANGLED_0;
	bth->qp |= cpu_to_be32(BTH_VARIANT);
	crc = nic_crc(U32_MAX, masked, LRH_LEN + len);
	return ~nic_crc(crc, skb->data + len, skb->len - len - NIC_ICRC_LEN);
}

void nic_packet_set_icrc(struct sk_buff *skb)
{
	put_unaligned_le32(nic_icrc(skb), skb_tail_pointer(skb) - NIC_ICRC_LEN);
}

void nic_packet_set_lengths(struct sk_buff *skb)
{
	udp_hdr(skb)->len = htons(skb->len - skb_transport_offset(skb));
	if (ip_hdr(skb)->version == 6)
		ipv6_hdr(skb)->payload_len = udp_hdr(skb)->len;
	else
		ip_hdr(skb)->tot_len = htons(skb->len);
}

/* Every packet is ECN-capable, as in the frames recorded from hardware. */
static void put_ipv4(struct sk_buff *skb, const struct nic_path *path, u16 id)
{
	struct iphdr *ip = skb_put_zero(skb, sizeof(*ip));

	ip->version = 4;
	ip->ihl = sizeof(*ip) / 4;
	ip->tos = INET_ECN_ECT_0;
	ip->id = htons(id);
	ip->frag_off = htons(IP_DF);
	ip->ttl = HOP_LIMIT;
	ip->protocol = IPPROTO_UDP;
	ip->saddr = path->source.s6_addr32[3];
	ip->daddr = path->destination.s6_addr32[3];
}

static void put_ipv6(struct sk_buff *skb, const struct nic_path *path)
{
	struct ipv6hdr *ip = skb_put_zero(skb, sizeof(*ip));

	ip6_flow_hdr(ip, INET_ECN_ECT_0, 0);
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = HOP_LIMIT;
	ip->saddr = path->source;
	ip->daddr = path->destination;
}

static void put_udp(struct sk_buff *skb, const struct nic_path *path)
{
	struct udphdr *udp;

	skb_set_transport_header(skb, skb->len);
	udp = skb_put_zero(skb, sizeof(*udp));
	udp->source = htons(path->source_port);
	udp->dest = htons(NIC_UDP_PORT);
}

static void put_bth(struct sk_buff *skb, const struct nic_packet *pkt, u32 pad)
{
	struct nic_bth *bth = skb_put(skb, sizeof(*bth));
	bool cnp = pkt->opcode == NIC_CNP;

	bth->opcode = pkt->opcode;
	bth->flags = (cnp ? 0 : BTH_MIGREQ) | FIELD_PREP(BTH_PAD_COUNT, pad);
	bth->pkey = cpu_to_be16(NIC_DEFAULT_PKEY);
	bth->qp = cpu_to_be32((cnp ? BTH_BECN : 0) | pkt->dest_qp);
	bth->psn = cpu_to_be32((pkt->ack_request ? BTH_ACKREQ : 0) |
			       (pkt->psn & NIC_24_BITS));
}

static void put_32(struct sk_buff *skb, u32 value)
{
	put_unaligned_be32(value, skb_put(skb, sizeof(value)));
}

static void put_64(struct sk_buff *skb, u64 value)
{
	put_unaligned_be64(value, skb_put(skb, sizeof(value)));
}

static void put_extended_headers(struct sk_buff *skb,
				 const struct nic_packet *pkt)
{
	u32 traits = nic_traits(pkt->opcode);

	if (traits & (NIC_HAS_RETH | NIC_HAS_ATOMIC_ETH)) {
		put_64(skb, pkt->va);
		put_32(skb, pkt->rkey);
	}
	if (traits & NIC_HAS_RETH)
		put_32(skb, pkt->dma_length);
	if (traits & NIC_HAS_ATOMIC_ETH) {
		put_64(skb, pkt->swap_add);
		put_64(skb, pkt->compare);
	}
	if (traits & NIC_HAS_AETH)
		put_32(skb, pkt->syndrome << 24 | (pkt->msn & NIC_24_BITS));
	if (traits & NIC_HAS_ATOMIC_ACK_ETH)
		put_64(skb, pkt->original);
	if (traits & NIC_HAS_IMMDT)
		put_32(skb, be32_to_cpu(pkt->immediate));
	if (traits & NIC_IS_CNP)
		skb_put_zero(skb, NIC_CNP_RESERVED_LEN);
}

struct sk_buff *nic_packet_build(const struct nic_packet *pkt,
				 const struct nic_path *path, u16 ip_id)
{
	u32 pad = -pkt->payload_len % 4;
	u32 len = sizeof(struct ipv6hdr) + sizeof(struct udphdr) +
		  nic_headers_len(pkt->opcode) + pkt->payload_len + pad +
		  NIC_ICRC_LEN;
	struct sk_buff *skb = alloc_skb(len, GFP_KERNEL);

	if (!skb)
		return NULL;
	skb_reset_network_header(skb);
	if (ipv6_addr_v4mapped(&path->source))
		put_ipv4(skb, path, ip_id);
	else
		put_ipv6(skb, path);
	put_udp(skb, path);
	put_bth(skb, pkt, pad);
	put_extended_headers(skb, pkt);
	if (pkt->payload_len)
		skb_put_data(skb, pkt->payload, pkt->payload_len);
	skb_put_zero(skb, pad + NIC_ICRC_LEN);
	nic_packet_set_lengths(skb);
	nic_packet_set_icrc(skb);
	return skb;
}
