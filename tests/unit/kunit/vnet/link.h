/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One direction of a cable, with the queue in front of it. A packet leaves by
 * its host's uplink, follows the routes from link to link as far as they go,
 * and arrives by its destination's downlink.
 */
#ifndef SROCE_VNET_LINK_H
#define SROCE_VNET_LINK_H

#include <linux/skbuff.h>

#include "vnet.h"
#include "wire/packet.h"

#define VNET_MAX_PATHS 8

/* Chances, in thousandths. */
struct vnet_faults {
	u32 loss;
	u32 loss_run; /* that the packet after a lost one is lost too */
	u32 batch_loss;
	u32 outage; /* of up to four delays, which a packet may start */
	u32 duplication;
	u32 reordering; /* by up to four delays */
	u32 marking;
};

/* The chance of a CE mark rises from min to max, and is 100% beyond. */
struct vnet_red {
	u32 min_bytes;
	u32 max_bytes; /* 0 for no marking */
	u32 max_chance; /* in thousandths */
};

/* All zero is a perfect link. A scenario may change it at any time. */
struct vnet_shape {
	u32 mbps; /* counting each packet's Ethernet header; 0 for no limit */
	u32 delay_ns;
	u32 tick_ns; /* what arrives between two ticks arrives together */
	u32 queue_bytes; /* the tail is dropped beyond this; 0 for never */
	bool keeps_batches; /* one that meets no fault arrives whole */
	struct vnet_red red;
	struct vnet_faults faults;
};

struct vnet_fate {
	bool dropped; /* by the queue */
	bool lost; /* on the cable */
	bool duplicated;
	bool late;
	bool marked;
};

struct vnet_link {
	struct vnet_shape shape;
	/* If set, it sees each packet, and may change what becomes of it. */
	void (*watch)(struct vnet_link *link, const struct sroce_packet *pkt,
		      struct vnet_fate *fate);
	void *watcher;

	struct vnet_link *routes[VNET_MAX_PATHS];
	u32 paths;
	struct vnet_host *host; /* that a downlink leads to */

	struct sk_buff_head in_flight; /* by tstamp, the time of arrival */
	struct vnet_event arrival;
	u64 idle_at_ps; /* a packet takes 86.56 ns at 100 Gb/s */
	u64 outage_until;
	bool losing;

	u64 packets; /* that have come to it */
	u64 drops;
	u64 queued_bytes; /* ever */
};

/* NULL is a perfect link. */
struct vnet_link *vnet_add_link(const struct vnet_shape *shape);
/* With several routes, a link chooses by the UDP source port, as ECMP does. */
void vnet_route(struct vnet_link *from, struct vnet_link *to);

/* Takes a packet or a batch, which starts with its IP header. */
void vnet_link_send(struct vnet_link *link, struct sk_buff *skb);
/* The bytes that are in its queue. */
u32 vnet_link_backlog(const struct vnet_link *link);
/* When no more than @bytes of those will be left. */
u64 vnet_link_drained_at(const struct vnet_link *link, u32 bytes);

static inline u64 vnet_link_sent_bytes(const struct vnet_link *link)
{
	return link->queued_bytes - vnet_link_backlog(link);
}

#endif
