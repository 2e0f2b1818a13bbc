// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens and closes hosts, and does the part of their network stacks. */

#include "frame.h"
#include "host.h"
#include "net/verify.h"
#include "transport/engine/port_link.h"

/*
 * In User-Mode Linux, destroying a hash table waits for an RCU grace period,
 * and a port has four. So workers close ports, side by side.
 */
struct closable_port {
	struct sroce_port port;
	struct work_struct close;
};

static struct workqueue_struct *closers;
static struct vnet_host *hosts[VNET_HOST_MASK + 1];

int vnet_hosts_init(void)
{
	closers = alloc_workqueue("sroce_vnet", WQ_UNBOUND, 0);
	return closers ? 0 : -ENOMEM;
}

void vnet_hosts_exit(void)
{
	destroy_workqueue(closers);
}

static void close_port(struct work_struct *work)
{
	struct closable_port *closable =
		container_of(work, struct closable_port, close);

	sroce_port_close(&closable->port);
	kfree(closable);
}

static struct sroce_port *open_port(void)
{
	struct closable_port *closable = kzalloc(sizeof(*closable), GFP_KERNEL);

	if (!closable ||
	    sroce_port_open(&closable->port, NULL, NULL, SROCE_BATCHING_AUTO)) {
		kfree(closable);
		return NULL;
	}
	INIT_WORK(&closable->close, close_port);
	return &closable->port;
}

static void release_host(void *object)
{
	struct vnet_host *host = object;
	struct closable_port *closable =
		container_of(host->port, struct closable_port, port);

	skb_queue_purge(&host->rx_ring);
	skb_queue_purge(&host->tx_ring);
	if (host->port)
		queue_work(closers, &closable->close);
}

static void complete_tx(struct vnet_event *event)
{
	struct vnet_host *host = container_of(event, struct vnet_host, tx_done);
	struct sk_buff *skb;

	while ((skb = skb_peek(&host->tx_ring)) && skb->tstamp <= vnet.now)
		consume_skb(__skb_dequeue(&host->tx_ring));
	if (skb)
		vnet_event_set(event, skb->tstamp);
}

struct vnet_host *vnet_add_bare_host(const struct vnet_shape *uplink,
				     const struct vnet_shape *downlink)
{
	struct vnet_host *host = vnet_alloc(sizeof(*host), release_host);

	skb_queue_head_init(&host->rx_ring);
	skb_queue_head_init(&host->tx_ring);
	KUNIT_ASSERT_LT(vnet.test, vnet.hosts, VNET_HOST_MASK);
	host->number = ++vnet.hosts;
	hosts[host->number] = host;
	host->uplink = vnet_add_link(uplink);
	host->downlink = vnet_add_link(downlink);
	host->downlink->host = host;

	vnet_event_init(&host->tx_done, complete_tx);
	return host;
}

struct vnet_host *vnet_add_host(const struct vnet_shape *uplink,
				const struct vnet_shape *downlink)
{
	struct vnet_host *host = vnet_add_bare_host(uplink, downlink);

	host->port = open_port();
	KUNIT_ASSERT_NOT_NULL(vnet.test, host->port);
	return host;
}

/* From the ranges that are kept for documentation and for benchmarks. */
void vnet_host_address(const struct vnet_host *host, bool ipv6,
		       struct in6_addr *addr)
{
	if (ipv6)
		ipv6_addr_set(addr, htonl(0x20010db8), 0, 0,
			      htonl(host->number));
	else
		ipv6_addr_set_v4mapped(htonl(0xc6120000 + host->number), addr);
}

struct vnet_host *vnet_host_at(u32 address)
{
	return hosts[address & VNET_HOST_MASK];
}

/* Returns an skb that has nothing but @skb's charge to its socket, or NULL. */
static struct sk_buff *take_charge(struct sk_buff *skb)
{
	struct sk_buff *charge = skb->sk ? skb_clone(skb, GFP_ATOMIC) : NULL;

	if (charge) {
		swap(charge->sk, skb->sk);
		swap(charge->destructor, skb->destructor);
	}
	return charge;
}

void vnet_host_send(struct vnet_host *host, struct sk_buff *skb)
{
	struct sk_buff *charge;

	if (vnet.race || !host->uplink->shape.mbps)
		skb_orphan(skb);
	if (vnet.race) {
		skb_queue_tail(&vnet_host_at(frame_destination(skb))->rx_ring,
			       skb);
		return;
	}
	charge = take_charge(skb);
	if (host->nic)
		host->nic(host, skb);
	else
		vnet_link_send(host->uplink, skb);
	if (!charge)
		return;
	charge->tstamp = vnet_link_drained_at(host->uplink, 0);
	__skb_queue_tail(&host->tx_ring, charge);
	vnet_event_queue(&host->tx_done, charge->tstamp - vnet.now);
}

void vnet_host_receive(struct vnet_host *host, struct sk_buff *skb)
{
	struct sroce_skb_cb cb = { .ipv6 = frame_is_ipv6(skb) };

	cb.packets = sroce_batch_measure(skb, skb_transport_offset(skb), &cb);
	local_bh_disable();
	rcu_read_lock();
	sroce_batch_deliver(&host->port->link, skb, &cb);
	rcu_read_unlock();
	local_bh_enable();
}

u64 port_read_counter(const struct sroce_port *port, enum sroce_counter counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += per_cpu_ptr(port->link.counters, cpu)->values[counter];
	return sum;
}
