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
	if (host->port)
		queue_work(closers, &closable->close);
}

/*
 * The queue drains with no event, so between two calls the count is too high.
 * That only sends the transport to vnet_host_wait() for a fresh one.
 */
static void count_local_queue(struct vnet_host *host)
{
	refcount_set(&host->sk.sk_wmem_alloc,
		     1 + vnet_link_backlog(host->uplink));
}

/* As a socket's are, waiters are woken when it is less than half full. */
static void wake_waiters(struct vnet_event *event)
{
	struct vnet_host *host =
		container_of(event, struct vnet_host, writable);
	u32 backlog = host->sk.sk_sndbuf / 2 - 2;

	count_local_queue(host);
	if (sock_writeable(&host->sk))
		wake_up_all(&host->sk_waiters.wait);
	else
		vnet_event_set(event,
			       vnet_link_drained_at(host->uplink, backlog));
}

bool vnet_host_wait(struct vnet_host *host, struct sroce_flow *flow)
{
	count_local_queue(host);
	if (sroce_flow_is_writable(flow))
		return false;
	if (list_empty(&flow->writable_wait.entry))
		__add_wait_queue_entry_tail(&host->sk_waiters.wait,
					    &flow->writable_wait);
	vnet_event_queue(&host->writable, 0);
	return true;
}

struct vnet_host *vnet_add_host(const struct vnet_shape *uplink,
				const struct vnet_shape *downlink)
{
	struct vnet_host *host = vnet_alloc(sizeof(*host), release_host);

	skb_queue_head_init(&host->rx_ring);
	KUNIT_ASSERT_LT(vnet.test, vnet.hosts, VNET_HOST_MASK);
	host->number = ++vnet.hosts;
	hosts[host->number] = host;
	host->uplink = vnet_add_link(uplink);
	host->downlink = vnet_add_link(downlink);
	host->downlink->host = host;

	host->sk.sk_sndbuf = SROCE_MAX_LOCAL_QUEUE;
	count_local_queue(host);
	init_waitqueue_head(&host->sk_waiters.wait);
	RCU_INIT_POINTER(host->sk.sk_wq, &host->sk_waiters);
	vnet_event_init(&host->writable, wake_waiters);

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

void vnet_host_send(struct vnet_host *host, struct sk_buff *skb)
{
	if (vnet.race) {
		skb_queue_tail(&vnet_host_at(frame_destination(skb))->rx_ring,
			       skb);
		return;
	}
	vnet_link_send(host->uplink, skb);
	count_local_queue(host);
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
