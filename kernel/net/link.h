/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A link: one RDMA device's attachment to a netdev and its namespace. */
#ifndef SROCE_NET_LINK_H
#define SROCE_NET_LINK_H

#include <linux/netdevice.h>
#include <sroce-netlink.h>

#include "counters.h"

/* Enough that CPUs rarely share one's write accounting. */
#define SROCE_LINK_SOCKETS 8

/* What one socket's QPs may have waiting in qdiscs and driver queues. */
#define SROCE_MAX_LOCAL_QUEUE SZ_512K

/* The socket only accounts for what is queued locally; nothing is written. */
struct sroce_local_queue {
	struct socket *sock;
	unsigned long resized; /* in jiffies */
};

struct sroce_link {
	struct net *net;
	int ifindex;
	enum sroce_batching_mode batching;
	bool same_host; /* its QPs reach each other without packets */
	struct sroce_counters __percpu *counters;
	struct sroce_local_queue queues[SROCE_LINK_SOCKETS];
	/*
	 * Takes an skb with verified packets for one QP (rx.h).
	 * Called in softirq context, under RCU.
	 */
	void (*receive)(struct sroce_link *link, struct sk_buff *skb);
	struct list_head in_namespace;
};

#endif
