// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Stands in for the parts of net/ that need the kernel's network stack. */

#include "endpoint.h"
#include "net/attach.h"
#include "net/group.h"
#include "race.h"

#define FIRST_SOURCE_PORT 0xc000

static struct vnet_host *host_of(const struct sroce_flow *flow)
{
	return container_of(flow->sk, struct vnet_host, sk);
}

static int wake_flow(struct wait_queue_entry *wait, unsigned int mode,
		     int flags, void *key)
{
	struct sroce_flow *flow =
		container_of(wait, struct sroce_flow, writable_wait);

	list_del_init(&wait->entry);
	flow->wake(flow);
	return 1;
}

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link,
		     void (*wake)(struct sroce_flow *flow))
{
	struct sroce_qp *qp = container_of(flow, struct sroce_qp, flow);

	*flow = (struct sroce_flow){
		.link = link,
		.sk = &endpoint_of(qp)->host->sk,
		.wake = wake,
	};
	init_waitqueue_func_entry(&flow->writable_wait, wake_flow);
	INIT_LIST_HEAD(&flow->writable_wait.entry);
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
	list_del_init(&flow->writable_wait.entry);
}

void sroce_flow_repath(struct sroce_flow *flow)
{
	flow->path.udp_port = FIRST_SOURCE_PORT | vnet_random(U16_MAX);
}

/* The real source port follows from the QP numbers, which no seed decides. */
void sroce_flow_set_path(struct sroce_flow *flow, const struct sroce_path *path)
{
	flow->path = *path;
	sroce_flow_repath(flow);
}

void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets)
{
	sroce_count_add(flow->link, sent_packets, packets);
	vnet_host_send(host_of(flow), skb);
	race_point();
}

bool sroce_flow_wait(struct sroce_flow *flow)
{
	return vnet_host_wait(host_of(flow), flow);
}

int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev)
{
	link->counters = alloc_percpu(struct sroce_counters);
	return link->counters ? 0 : -ENOMEM;
}

void sroce_link_close(struct sroce_link *link)
{
	free_percpu(link->counters);
}

int sroce_group_join(struct sroce_membership *membership,
		     struct sroce_link *link, const struct in6_addr *addr)
{
	return -EOPNOTSUPP;
}

void sroce_group_leave(struct sroce_membership *membership)
{
}
