/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The multicast groups that a port's datagram QPs are attached to. */
#ifndef SROCE_ENGINE_MULTICAST_H
#define SROCE_ENGINE_MULTICAST_H

#include "../qp/qp.h"

void sroce_groups_init(struct sroce_groups *groups);
/* A QP that attaches twice gets each datagram once, and detaches twice. */
int sroce_groups_attach(struct sroce_qp *qp, const struct in6_addr *addr);
int sroce_groups_detach(struct sroce_qp *qp, const struct in6_addr *addr);
/* Takes the skb. In softirq context, under RCU. */
void sroce_groups_receive(struct sroce_port *port, struct sk_buff *skb);

#endif
