/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a NIC or a switch does with an skb: a packet, or a batch of them. */
#ifndef SROCE_VNET_FRAME_H
#define SROCE_VNET_FRAME_H

#include <linux/ip.h>
#include <linux/skbuff.h>

#include "wire/packet.h"

static inline bool frame_is_ipv6(const struct sk_buff *skb)
{
	return ip_hdr(skb)->version == 6;
}

static inline u32 frame_count(const struct sk_buff *skb)
{
	return skb_shinfo(skb)->gso_segs ?: 1;
}

/* The last 32 bits of its addresses. */
u32 frame_source(const struct sk_buff *skb);
u32 frame_destination(const struct sk_buff *skb);

/* These are about the packet with this index. */
u32 frame_wire_bytes(const struct sk_buff *skb, u32 index);
bool frame_parse(const struct sk_buff *skb, u32 index,
		 struct sroce_packet *pkt);
/* A copy, as segmentation would make it; NULL if there is no memory. */
struct sk_buff *frame_segment(const struct sk_buff *skb, u32 index);

void frame_mark(struct sk_buff *skb);

#endif
