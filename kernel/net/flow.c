// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Routes, and back-pressure from the local queues. */

#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "../wire/packet.h"
#include "flow.h"
#include "namespace.h"

/* An skb's destructor wakes the socket's waiters, so it need not know a QP. */
static int room_wake(struct wait_queue_entry *wait, unsigned int mode,
		     int flags, void *key)
{
	struct sroce_flow *flow =
		container_of(wait, struct sroce_flow, room_wait);

	list_del_init(&wait->entry);
	flow->wake(flow);
	return 1;
}

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link,
		     void (*wake)(struct sroce_flow *flow))
{
	u32 socket = get_random_u32_below(SROCE_LINK_SOCKETS);

	*flow = (struct sroce_flow){
		.link = link,
		.sk = link->sockets[socket]->sk,
		.ip_id = get_random_u16(),
		.wake = wake,
	};
	init_waitqueue_func_entry(&flow->room_wait, room_wake);
	INIT_LIST_HEAD(&flow->room_wait.entry);
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
	remove_wait_queue(sk_sleep(flow->sk), &flow->room_wait);
	dst_release(flow->route);
}

bool sroce_flow_wait(struct sroce_flow *flow)
{
	struct wait_queue_head *waiters = sk_sleep(flow->sk);
	unsigned long flags;

	spin_lock_irqsave(&waiters->lock, flags);
	if (list_empty(&flow->room_wait.entry))
		__add_wait_queue_entry_tail(waiters, &flow->room_wait);
	spin_unlock_irqrestore(&waiters->lock, flags);
	/* Pairs with the barrier in sock_wfree() before it seeks waiters. */
	smp_mb();
	return !sroce_flow_has_room(flow);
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

/*
 * Packets leave by the netdev of their source GID. But if a link in this
 * namespace has their destination, only the loopback route gets there.
 */
static int output_ifindex(const struct sroce_flow *flow)
{
	const struct sroce_path *path = &flow->path;

	if (!(ipv6_addr_type(&path->dst) & IPV6_ADDR_LINKLOCAL) &&
	    !sroce_address_is_group(&path->dst) &&
	    sroce_address_find(flow->link->net, &path->dst, path->ifindex))
		return 0;
	return path->ifindex;
}

static struct dst_entry *route_ipv4(struct sroce_flow *flow)
{
	const struct sroce_path *path = &flow->path;
	struct flowi4 key;
	struct rtable *rt;

	flowi4_init_output(&key, output_ifindex(flow), 0,
			   path->traffic_class & ~INET_ECN_MASK,
			   RT_SCOPE_UNIVERSE, IPPROTO_UDP, 0,
			   path->dst.s6_addr32[3], path->src.s6_addr32[3],
			   htons(SROCE_UDP_PORT), htons(path->udp_port),
			   sock_net_uid(flow->link->net, NULL));
	rt = ip_route_output_key(flow->link->net, &key);
	return IS_ERR(rt) ? NULL : &rt->dst;
}

static struct dst_entry *route_ipv6(struct sroce_flow *flow)
{
	const struct sroce_path *path = &flow->path;
	struct flowi6 key = {
		.flowi6_oif = output_ifindex(flow),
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

/* A dst_cache would keep a route for each CPU, and a QP runs on one. */
struct dst_entry *sroce_flow_route(struct sroce_flow *flow)
{
	lockdep_assert_in_rcu_read_lock();
	/* A route to a group does not notice that this host has joined it. */
	if (flow->route && (!dst_check(flow->route, flow->route_cookie) ||
			    sroce_address_is_group(&flow->path.dst)))
		forget_route(flow);
	if (!flow->route)
		flow->route = sroce_path_is_ipv6(&flow->path) ?
				      route_ipv6(flow) :
				      route_ipv4(flow);
	return flow->route;
}
