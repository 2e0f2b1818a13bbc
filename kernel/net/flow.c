// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Routes, the way down the stack, and back-pressure from the local queues. */

#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "../compat/compat.h"
#include "../wire/packet.h"
#include "flow.h"
#include "namespace.h"

#define MIN_LOCAL_QUEUE SZ_8K
#define QUEUE_GROWTH_MS 20
/* RoCEv2's source ports start here. */
#define FIRST_SOURCE_PORT 0xc000

/* An skb's destructor wakes the socket's waiters, so it need not know a QP. */
static int wake_writable_flow(struct wait_queue_entry *wait, unsigned int mode,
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
	struct sroce_local_queue *queue =
		&link->queues[get_random_u32_below(SROCE_LINK_SOCKETS)];

	*flow = (struct sroce_flow){
		.link = link,
		.queue = queue,
		.sk = queue->sock->sk,
		.ip_id = get_random_u16(),
		.wake = wake,
	};
	init_waitqueue_func_entry(&flow->writable_wait, wake_writable_flow);
	INIT_LIST_HEAD(&flow->writable_wait.entry);
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
	remove_wait_queue(sk_sleep(flow->sk), &flow->writable_wait);
	dst_release(flow->route);
}

bool sroce_flow_wait(struct sroce_flow *flow)
{
	struct wait_queue_head *waiters = sk_sleep(flow->sk);
	unsigned long flags;

	spin_lock_irqsave(&waiters->lock, flags);
	if (list_empty(&flow->writable_wait.entry))
		__add_wait_queue_entry_tail(waiters, &flow->writable_wait);
	spin_unlock_irqrestore(&waiters->lock, flags);
	/* Pairs with the barrier in sock_wfree() before it seeks waiters. */
	smp_mb();
	return !sroce_flow_is_writable(flow);
}

static void forget_route(struct sroce_flow *flow)
{
	dst_release(flow->route);
	flow->route = NULL;
}

void sroce_flow_set_path(struct sroce_flow *flow, const struct sroce_path *path)
{
	flow->path = *path;
	forget_route(flow);
}

void sroce_flow_repath(struct sroce_flow *flow)
{
	flow->path.udp_port = FIRST_SOURCE_PORT | get_random_u16();
	flow->path.flow_label = get_random_u32() & ntohl(IPV6_FLOWLABEL_MASK);
	forget_route(flow);
}

static struct dst_entry *route_ipv4(struct sroce_flow *flow, int ifindex)
{
	const struct sroce_path *path = &flow->path;
	struct flowi4 key;
	struct rtable *rt;

	flowi4_init_output(&key, ifindex, 0,
			   path->traffic_class & ~INET_ECN_MASK,
			   RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   path->dst.s6_addr32[3], path->src.s6_addr32[3],
			   htons(SROCE_UDP_PORT), htons(path->udp_port),
			   sock_net_uid(flow->link->net, NULL));
	rt = ip_route_output_key(flow->link->net, &key);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *route_ipv6(struct sroce_flow *flow, int ifindex)
{
	const struct sroce_path *path = &flow->path;
	struct flowi6 key = {
		.flowi6_oif = ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.flowi6_uid = sock_net_uid(flow->link->net, NULL),
		.saddr = path->src,
		.daddr = path->dst,
		.flowlabel = ip6_make_flowinfo(path->traffic_class,
					       htonl(path->flow_label)),
		.fl6_sport = htons(path->udp_port),
		.fl6_dport = htons(SROCE_UDP_PORT),
	};
	struct dst_entry *dst;

	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return NULL;
	dst = ip6_dst_lookup_flow(flow->link->net, NULL, &key, NULL);
	if (IS_ERR(dst))
		return NULL;
	flow->route_cookie = rt6_get_cookie(dst_rt6_info(dst));
	return dst;
}

/*
 * Packets leave by the netdev of their source GID, or loop back to this host.
 * Naming the netdev would turn ECMP off, so it is named only if it must be.
 */
static struct dst_entry *look_up_route(struct sroce_flow *flow)
{
	const struct sroce_path *path = &flow->path;
	typeof(route_ipv4) *look_up = sroce_path_is_ipv6(path) ? route_ipv6 :
								 route_ipv4;
	struct dst_entry *route;

	if (!(ipv6_addr_type(&path->dst) & IPV6_ADDR_LINKLOCAL) &&
	    !sroce_address_is_group(&path->dst)) {
		route = look_up(flow, 0);
		if (route && (route->dev->ifindex == path->ifindex ||
			      route->dev->flags & IFF_LOOPBACK))
			return route;
		dst_release(route);
	}
	return look_up(flow, path->ifindex);
}

/* A dst_cache would keep a route for each CPU, and a QP runs on one. */
static struct dst_entry *current_route(struct sroce_flow *flow)
{
	lockdep_assert(rcu_read_lock_held());
	/* A route to a group does not notice that this host has joined it. */
	if (flow->route && (!dst_check(flow->route, flow->route_cookie) ||
			    sroce_address_is_group(&flow->path.dst)))
		forget_route(flow);
	if (!flow->route)
		flow->route = look_up_route(flow);
	return flow->route;
}

static int send_ip_packet(struct sroce_flow *flow, struct sk_buff *skb,
			  struct dst_entry *route)
{
	skb_dst_set_noref(skb, route);
	skb_set_owner_w(skb, flow->sk);
	if (IS_ENABLED(CONFIG_IPV6) && sroce_path_is_ipv6(&flow->path)) {
		if (!flow->path.hop_limit)
			ipv6_hdr(skb)->hop_limit = ip6_dst_hoplimit(route);
		return ip6_local_out(flow->link->net, flow->sk, skb);
	}
	if (!flow->path.hop_limit)
		ip_hdr(skb)->ttl = ip4_dst_hoplimit(route);
	return ip_local_out(flow->link->net, flow->sk, skb);
}

/*
 * A qdisc does not say how much it holds. So keep below what it held when it
 * last overflowed, and try a little more from time to time. QPs race here, to
 * no harm.
 */
static void resize_sndbuf(struct sroce_flow *flow, bool overflowed)
{
	int size = READ_ONCE(flow->sk->sk_sndbuf);

	if (overflowed)
		size = min_t(int, size,
			     refcount_read(&flow->sk->sk_wmem_alloc) / 4 * 3);
	else if (unlikely(size < SROCE_MAX_LOCAL_QUEUE) &&
		 jiffies - READ_ONCE(flow->queue->resized) >
			 msecs_to_jiffies(QUEUE_GROWTH_MS))
		size += size / 8;
	else
		return;
	WRITE_ONCE(flow->sk->sk_sndbuf,
		   clamp(size, MIN_LOCAL_QUEUE, SROCE_MAX_LOCAL_QUEUE));
	WRITE_ONCE(flow->queue->resized, jiffies);
}

/* A packet that this host drops is recovered like one lost further on. */
void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets)
{
	struct dst_entry *route = current_route(flow);
	struct sroce_link *link = flow->link;
	int err;

	if (!route) {
		sroce_count_add(link, no_route, packets);
		kfree_skb(skb);
		return;
	}
	err = send_ip_packet(flow, skb, route);
	resize_sndbuf(flow, err == NET_XMIT_DROP);
	if (net_xmit_eval(err)) {
		sroce_count_add(link, local_drops, packets);
		return;
	}
	sroce_count_add(link, sent_packets, packets);
	if (packets > 1)
		sroce_count(link, sent_batches);
}
