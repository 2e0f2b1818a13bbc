/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A flow is where one QP's packets go: addresses, a cached route, and the
 * socket that they are charged to. Its owner serialises all calls.
 */
#ifndef SROCE_NET_FLOW_H
#define SROCE_NET_FLOW_H

#include <net/ipv6.h>
#include <net/sock.h>

#include "link.h"

/* IPv4 addresses are mapped into IPv6. It has no padding, for memcmp(). */
struct sroce_path {
	struct in6_addr src;
	struct in6_addr dst;
	int ifindex;
	u32 flow_label;
	u16 udp_port; /* the source port */
	u8 traffic_class;
	u8 hop_limit; /* 0 for the route's */
};

struct sroce_flow {
	struct sroce_link *link;
	struct sock *sk;
	struct sroce_path path;
	struct dst_entry *route;
	u32 route_cookie;
	u16 ip_id;
	struct wait_queue_entry room_wait;
	/* Called in any context, once there is room after sroce_flow_wait(). */
	void (*wake)(struct sroce_flow *flow);
};

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link,
		     void (*wake)(struct sroce_flow *flow));
/* When this returns, wake is not running and will not be called again. */
void sroce_flow_destroy(struct sroce_flow *flow);

void sroce_flow_set_path(struct sroce_flow *flow,
			 const struct sroce_path *path);
/* Valid until the next call on the flow. NULL if there is no route. */
struct dst_entry *sroce_flow_route(struct sroce_flow *flow);

/* Returns false if there is no need to wait after all. */
bool sroce_flow_wait(struct sroce_flow *flow);

static inline bool sroce_flow_has_room(const struct sroce_flow *flow)
{
	return refcount_read(&flow->sk->sk_wmem_alloc) < flow->sk->sk_sndbuf;
}

static inline bool sroce_path_is_ipv6(const struct sroce_path *path)
{
	return !ipv6_addr_v4mapped(&path->dst);
}

#endif
