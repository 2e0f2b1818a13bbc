// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Stands in for the parts of net/ that need the kernel's network stack. */

#include "endpoint.h"
#include "net/attach.h"
#include "net/group.h"
#include "net/namespace.h"
#include "race.h"

#define FIRST_SOURCE_PORT 0xc000

static struct vnet_host *host_of(const struct sroce_flow *flow)
{
	return endpoint_of(container_of(flow, struct sroce_qp, flow))->host;
}

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link)
{
	*flow = (struct sroce_flow){ .link = link };
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
}

void sroce_flow_set_port(struct sroce_flow *flow, u16 port)
{
	flow->path.udp_port = FIRST_SOURCE_PORT | port;
}

void sroce_flow_repath(struct sroce_flow *flow)
{
	sroce_flow_set_port(flow, vnet_random(U16_MAX));
}

/* The real source port follows from the QP numbers, which no seed decides. */
void sroce_flow_set_path(struct sroce_flow *flow, const struct sroce_path *path)
{
	flow->path = *path;
	sroce_flow_repath(flow);
}

void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets, bool control)
{
	if (!control && !sroce_turn_charge(&flow->turn, skb)) {
		sroce_count_add(flow->link, local_drops, packets);
		kfree_skb(skb);
		return;
	}
	sroce_count_add(flow->link, sent_packets, packets);
	if (packets > 1)
		sroce_count(flow->link, sent_batches);
	vnet_host_send(host_of(flow), skb);
	race_point();
}

int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev)
{
	/* For the local queues' sockets, through which nothing is sent. */
	link->net = &init_net;
	link->counters = alloc_percpu(struct sroce_counters);
	return link->counters ? 0 : -ENOMEM;
}

void sroce_link_close(struct sroce_link *link)
{
	free_percpu(link->counters);
}

const struct sroce_local_address *
sroce_address_find(struct net *net, const struct in6_addr *addr, int ifindex)
{
	return NULL;
}

int sroce_group_join(struct sroce_membership *membership,
		     struct sroce_link *link, const struct in6_addr *addr)
{
	return -EOPNOTSUPP;
}

void sroce_group_leave(struct sroce_membership *membership)
{
}
