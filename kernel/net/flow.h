/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A flow is where one QP's packets go: addresses, a cached route, and its place
 * in a local queue. Its owner serialises all calls.
 */
#ifndef SROCE_NET_FLOW_H
#define SROCE_NET_FLOW_H

#include "link.h"
#include "local_queue.h"
#include "path.h"

struct sroce_flow {
	struct sroce_link *link;
	struct sroce_path path;
	struct dst_entry *route;
	u32 route_cookie;
	u16 ip_id;

	/* These two are reviewed once in each jiffy in which it sends. */
	u8 next_hop; /* the NUD_* state of its neighbour entry */
	u32 xps_cpu; /* chooses the NIC's transmit queue */
	unsigned long reviewed;

	struct sroce_turn turn;
	u64 sent_bytes;
};

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link);
void sroce_flow_destroy(struct sroce_flow *flow);

void sroce_flow_set_path(struct sroce_flow *flow,
			 const struct sroce_path *path);
/* Draws a new source port and flow label, so ECMP may choose another path. */
void sroce_flow_repath(struct sroce_flow *flow);
/* Moves to the path that this source port has. */
void sroce_flow_set_port(struct sroce_flow *flow, u16 port);
/*
 * Takes an skb that starts with its IP header, and has its packets in frags. Counts
 * them and their bytes. A @control packet takes no room in the local queue.
 */
void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets, bool control);

#endif
