/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The multicast groups that a port's datagram QPs are attached to. */
#ifndef SROCE_TRANSPORT_MULTICAST_H
#define SROCE_TRANSPORT_MULTICAST_H

#include <linux/hashtable.h>
#include <linux/in6.h>
#include <linux/mutex.h>

struct sk_buff;
struct sroce_port;
struct sroce_qp;

struct sroce_groups {
	struct mutex lock; /* for changes; receivers use RCU */
	DECLARE_HASHTABLE(table, 5);
	u32 count;
};

void sroce_groups_init(struct sroce_groups *groups);
/* A QP that attaches twice gets each datagram once, and detaches twice. */
int sroce_groups_attach(struct sroce_qp *qp, const struct in6_addr *addr);
int sroce_groups_detach(struct sroce_qp *qp, const struct in6_addr *addr);
/* Takes the skb. In softirq context, under RCU. */
void sroce_groups_receive(struct sroce_port *port, struct sk_buff *skb);

#endif
