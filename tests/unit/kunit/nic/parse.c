// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a packet, and applies the rules that need nothing but its bytes. */

#include <linux/unaligned.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "layout.h"

#define MAX_MESSAGE SZ_2G

static const char *parse_ip(const struct sk_buff *skb, struct nic_path *path)
{
	const struct ipv6hdr *ipv6 = ipv6_hdr(skb);
	const struct iphdr *ip = ip_hdr(skb);

	if (ip->version == 6) {
		path->source = ipv6->saddr;
		path->destination = ipv6->daddr;
		if (ipv6->nexthdr != IPPROTO_UDP)
			return "UDP follows the IP header";
		return NULL;
	}
	ipv6_addr_set_v4mapped(ip->saddr, &path->source);
	ipv6_addr_set_v4mapped(ip->daddr, &path->destination);
	if (ip->ihl != sizeof(*ip) / 4 || ip->protocol != IPPROTO_UDP)
		return "UDP follows the IP header";
	if (ip->frag_off != htons(IP_DF))
		return "DF is set, and the packet is no fragment";
	return NULL;
}

static u32 udp_payload_len(const struct sk_buff *skb)
{
	return skb_tail_pointer(skb) - (u8 *)nic_bth(skb);
}

static const char *check_datagram(const struct sk_buff *skb)
{
	u32 len = udp_payload_len(skb);

	if (udp_hdr(skb)->dest != htons(NIC_UDP_PORT))
		return "the UDP port is 4791";
	if (len < sizeof(struct nic_bth) + NIC_ICRC_LEN || len % 4)
		return "a packet is whole words, with a BTH and an ICRC";
	if (get_unaligned_le32(skb_tail_pointer(skb) - NIC_ICRC_LEN) !=
	    nic_icrc(skb))
		return "the ICRC is right";
	return NULL;
}

static bool may_solicit(u32 traits)
{
	return traits & NIC_ENDS && traits & (NIC_IS_SEND | NIC_HAS_IMMDT);
}

static const char *parse_bth(const struct nic_bth *bth, struct nic_packet *pkt)
{
	u32 qp = be32_to_cpu(bth->qp), psn = be32_to_cpu(bth->psn);

	pkt->opcode = bth->opcode;
	pkt->dest_qp = qp & NIC_24_BITS;
	pkt->ack_request = psn & BTH_ACKREQ;
	pkt->psn = psn & NIC_24_BITS;

	if (!nic_traits(bth->opcode) && pkt->dest_qp)
		return "the opcode is one of RC's";
	if (bth->flags & BTH_TVER)
		return "the transport version is 0";
	if (qp & BTH_RESERVED_6 || psn & BTH_RESERVED_7)
		return "reserved bits are 0";
	if (be16_to_cpu(bth->pkey) != NIC_DEFAULT_PKEY)
		return "the P_Key is the QP's";
	if (bth->opcode != NIC_CNP && !(bth->flags & BTH_MIGREQ))
		return "a QP with one path is in the migrated state";
	if (bth->flags & BTH_SE && !may_solicit(nic_traits(bth->opcode)))
		return "only what completes a receive solicits an event";
	return NULL;
}

static u32 take_32(const u8 **next)
{
	*next += sizeof(u32);
	return get_unaligned_be32(*next - sizeof(u32));
}

static u64 take_64(const u8 **next)
{
	*next += sizeof(u64);
	return get_unaligned_be64(*next - sizeof(u64));
}

static void parse_extended_headers(const u8 *next, struct nic_packet *pkt)
{
	u32 traits = nic_traits(pkt->opcode);

	if (traits & (NIC_HAS_RETH | NIC_HAS_ATOMIC_ETH)) {
		pkt->va = take_64(&next);
		pkt->rkey = take_32(&next);
	}
	if (traits & NIC_HAS_RETH)
		pkt->dma_length = take_32(&next);
	if (traits & NIC_HAS_ATOMIC_ETH) {
		pkt->swap_add = take_64(&next);
		pkt->compare = take_64(&next);
	}
	if (traits & NIC_HAS_AETH) {
		pkt->syndrome = *next;
		pkt->msn = take_32(&next) & NIC_24_BITS;
	}
	if (traits & NIC_HAS_ATOMIC_ACK_ETH)
		pkt->original = take_64(&next);
	if (traits & NIC_HAS_IMMDT)
		pkt->immediate = cpu_to_be32(take_32(&next));
}

static const char *parse_body(const struct sk_buff *skb, struct nic_packet *pkt)
{
	const struct nic_bth *bth = nic_bth(skb);
	u32 pad = FIELD_GET(BTH_PAD_COUNT, bth->flags);
	u32 headers = nic_headers_len(pkt->opcode);
	u32 len = udp_payload_len(skb) - NIC_ICRC_LEN;

	if (len < headers + pad)
		return "a packet holds its headers and its pad";
	if (len > headers && !nic_packet_is(pkt, NIC_HAS_PAYLOAD))
		return "this opcode has no payload";
	parse_extended_headers((const u8 *)(bth + 1), pkt);
	pkt->payload = (const u8 *)bth + headers;
	pkt->payload_len = len - headers - pad;
	/* A receiver would not look, but anything else is memory that leaks. */
	if (memchr_inv(pkt->payload + pkt->payload_len, 0, pad))
		return "the pad is 0";
	return NULL;
}

static const char *check_cnp(const struct nic_bth *bth)
{
	if (bth->flags || bth->psn)
		return "a CNP's flags and PSN are 0";
	if (memchr_inv(bth + 1, 0, NIC_CNP_RESERVED_LEN))
		return "a CNP's reserved bytes are 0";
	return NULL;
}

static const char *check_syndrome(const struct nic_packet *pkt)
{
	u8 type = nic_syndrome_type(pkt);

	if (type == NIC_ACK)
		return NULL;
	if (pkt->opcode != NIC_ACKNOWLEDGE)
		return "a response with data is no NAK";
	if (type == NIC_RNR_NAK ||
	    (type == NIC_NAK && pkt->syndrome <= NIC_NAK_REMOTE_OPERATIONAL))
		return NULL;
	return "the syndrome is one of RC's";
}

static const char *check_fields(const struct sk_buff *skb,
				const struct nic_packet *pkt)
{
	if (pkt->opcode == NIC_CNP)
		return check_cnp(nic_bth(skb));
	if (pkt->dma_length > MAX_MESSAGE)
		return "a message is at most 2 GiB";
	if (nic_packet_is(pkt, NIC_HAS_ATOMIC_ETH) && pkt->va % sizeof(u64))
		return "an atomic's address is aligned";
	return check_syndrome(pkt);
}

const char *nic_packet_parse(const struct sk_buff *skb, struct nic_packet *pkt,
			     struct nic_path *path)
{
	const char *rule;

	*pkt = (struct nic_packet){};
	rule = parse_ip(skb, path) ?: check_datagram(skb);
	rule = rule ?: parse_bth(nic_bth(skb), pkt);
	if (!pkt->dest_qp)
		return rule;
	rule = rule ?: parse_body(skb, pkt);
	return rule ?: check_fields(skb, pkt);
}
