/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How the transport reads the packets that the hook has verified. */
#ifndef SROCE_NET_RX_H
#define SROCE_NET_RX_H

#include <linux/ip.h>
#include <linux/ipv6.h>

#include "../mem/ascending.h"
#include "../wire/packet.h"
#include "link.h"
#include "reader.h"

#define SROCE_GRH_LEN 40

/*
 * Which consecutive packets of a batch an skb holds for one QP. The skb starts
 * with the IP and UDP headers that they share, in its linear part.
 */
struct sroce_skb_cb {
	u32 qpn;
	u32 offset; /* of the first packet's BTH */
	u32 stride; /* the length of each, except the batch's last */
	u32 packets;
	u32 first_psn; /* these two are for whoever keeps it for later */
	u32 end_psn;
	u16 vlan_id;
	bool marked; /* with ECN's "congestion experienced" */
	bool unpaced; /* its sender may be a NIC, which has no window */
	bool overload; /* and this host is falling behind */
	bool ipv6;
	bool multicast;
	bool checksummed; /* the UDP checksum is not zero */
	bool counted; /* in its QP's rcvd_bytes */
};

struct sroce_rx {
	struct sroce_link *link;
	struct sk_buff *skb;
	struct sroce_reader reader;
	u32 next_offset;
	u32 left;
	u32 packet_len;
	u8 head[SROCE_MAX_HEADER_LEN]; /* of the packet that was last parsed */
	enum sroce_crc_engine engine; /* for copying payload */
	/* The clone that earlier packets were kept in, and who keeps it. */
	struct sk_buff *kept;
	const void *kept_in;
};

static inline struct sroce_skb_cb *sroce_skb_cb(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct sroce_skb_cb) > sizeof(skb->cb));
	return (struct sroce_skb_cb *)skb->cb;
}

static inline u32 sroce_ip_header_len(bool ipv6)
{
	return ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
}

/* The length of the packets that @cb covers, each with its IP and UDP headers. */
static inline u32 sroce_skb_bytes(const struct sk_buff *skb,
				  const struct sroce_skb_cb *cb)
{
	u32 headers = sroce_ip_header_len(cb->ipv6) + sizeof(struct udphdr);

	return min(cb->packets * cb->stride, skb->len - cb->offset) +
	       cb->packets * headers;
}

bool sroce_skb_is_between(struct sk_buff *skb, const struct in6_addr *src,
			  const struct in6_addr *dst);

void sroce_skb_destination(struct sk_buff *skb, struct in6_addr *dst);

static inline __be16 sroce_skb_source_port(struct sk_buff *skb)
{
	return ((struct udphdr *)(skb->data +
				  sroce_ip_header_len(sroce_skb_cb(skb)->ipv6)))
		->source;
}

/* It may hold the FPU until sroce_rx_close(), so nothing between may sleep. */
void sroce_rx_open(struct sroce_rx *rx, struct sroce_link *link,
		   struct sk_buff *skb);
/* Parses the next well-formed packet, and leaves the reader at its payload. */
bool sroce_rx_next(struct sroce_rx *rx, struct sroce_packet *pkt);

/*
 * How many of the next packets are as long as the current one, and lie in one
 * piece at @packets. After this, the current one's payload cannot be read.
 */
static inline u32 sroce_rx_peek(struct sroce_rx *rx, const u8 **packets)
{
	if (!rx->left)
		return 0;
	return min(sroce_reader_peek(&rx->reader, rx->next_offset, packets) /
			   rx->packet_len,
		   rx->left);
}

static inline void sroce_rx_skip(struct sroce_rx *rx, u32 packets)
{
	rx->left -= packets;
	rx->next_offset += packets * rx->packet_len;
}

/* A fast sroce_rx_next(), for a packet that differs from @pkt only in its PSN. */
static inline bool sroce_rx_follow(struct sroce_rx *rx,
				   struct sroce_packet *pkt)
{
	const u8 *head;

	if (!rx->left || rx->skb->len - rx->next_offset < rx->packet_len ||
	    sroce_reader_peek(&rx->reader, rx->next_offset, &head) <
		    SROCE_BTH_LEN + SROCE_PADETH_LEN ||
	    !sroce_packet_advance(pkt, rx->head, head))
		return false;
	sroce_reader_seek(&rx->reader,
			  rx->next_offset + sroce_payload_offset(pkt));
	sroce_rx_skip(rx, 1);
	return true;
}

/* Copies the payload's next bytes. */
static inline void sroce_rx_copy(struct sroce_rx *rx, void *dst, u32 len)
{
	const u8 *piece;
	u32 n = sroce_reader_next(&rx->reader, len, &piece);

	sroce_copy(rx->engine, dst, piece, n);
	if (unlikely(n < len))
		sroce_reader_copy(&rx->reader, dst + n, len - n);
}

/* The same, in the order of sroce_copy_ascending(). */
static inline void sroce_rx_copy_ascending(struct sroce_rx *rx, void *dst,
					   u32 len)
{
	const u8 *piece;
	u32 n;

	do {
		n = sroce_reader_next(&rx->reader, len, &piece);
		sroce_copy_ascending(rx->engine, dst, piece, n);
		dst += n;
		len -= n;
	} while (unlikely(len) && n);
}

/* Copies the payload's first @len bytes, or all of a shorter one. */
static inline void sroce_rx_read_start(struct sroce_rx *rx,
				       const struct sroce_packet *pkt,
				       u8 *bytes, u32 len)
{
	sroce_reader_copy(&rx->reader, bytes, min(len, pkt->payload_len));
}

/* Shortens the skb's share to the current packet and those after it. */
void sroce_rx_keep_rest(const struct sroce_rx *rx);
/* The current packet's IP header, as a datagram's receiver is given it. */
void sroce_rx_grh(const struct sroce_rx *rx, u8 grh[SROCE_GRH_LEN]);

static inline void sroce_rx_close(struct sroce_rx *rx)
{
	sroce_reader_close(&rx->reader);
	sroce_crc_end(rx->engine);
}

#endif
