/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* From a UDP datagram, which may be a batch, to skbs of verified packets. */
#ifndef SROCE_NET_VERIFY_H
#define SROCE_NET_VERIFY_H

#include "rx.h"

/*
 * Describes the datagram in @cb, whose ipv6 is set. Returns how many packets
 * it has, or 0 if its lengths make no sense.
 */
u32 sroce_batch_measure(const struct sk_buff *skb, u32 udp_offset,
			struct sroce_skb_cb *cb);
/* Takes the skb. In softirq context, under RCU. */
void sroce_batch_deliver(struct sroce_link *link, struct sk_buff *skb,
			 const struct sroce_skb_cb *batch);

#endif
