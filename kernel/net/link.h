/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A link: one RDMA device's attachment to a netdev and its namespace. */
#ifndef SROCE_NET_LINK_H
#define SROCE_NET_LINK_H

#include <linux/netdevice.h>
#include <sroce-netlink.h>

#include "counters.h"

/* Its local queues (queue_table.c). */
struct sroce_queue_table {
	struct mutex lock; /* also guards each queue's count of users */
	struct rb_root shared;
	atomic_t count; /* of all, shared or not */
};

struct sroce_link {
	struct net *net;
	int ifindex;
	enum sroce_batching_mode batching;
	bool same_host; /* its QPs reach each other without packets */
	bool extensions; /* its QPs may go beyond plain RoCEv2 */
	bool multipath; /* and spread their packets over several paths */
	struct sroce_counters __percpu *counters;
	struct sroce_queue_table queues;
	/*
	 * Takes an skb with verified packets for one QP (rx.h).
	 * Called in softirq context, under RCU.
	 */
	void (*receive)(struct sroce_link *link, struct sk_buff *skb);
	struct list_head in_namespace;
};

static inline u64 sroce_counter_sum(const struct sroce_link *link,
				    enum sroce_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(
			per_cpu_ptr(link->counters, cpu)->values[counter]);
	return sum;
}

#endif
