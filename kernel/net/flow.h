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
	u32 priority; /* of its skbs */
	u32 flow_label;
	u16 udp_port; /* the source port */
	u8 traffic_class;
	u8 hop_limit; /* 0 for the route's */
};

struct sroce_flow {
	struct sroce_link *link;
	struct sroce_local_queue *queue;
	struct sock *sk; /* that queue's */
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
/* Changes what ECMP hashes, in the hope of another path. */
void sroce_flow_repath(struct sroce_flow *flow);
/* Takes an skb that starts with its IP header, and counts its packets. */
void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets);

/* Returns false if there is no need to wait after all. */
bool sroce_flow_wait(struct sroce_flow *flow);

/* Waiters are woken at half, so the other flows must let it drain that far. */
static inline bool sroce_flow_has_room(const struct sroce_flow *flow)
{
	struct sock *sk = flow->sk;

	if (sock_writeable(sk))
		return true;
	/* sroce_flow_wait() has the barrier that its caller needs. */
	return !waitqueue_active(sk_sleep(sk)) &&
	       refcount_read(&sk->sk_wmem_alloc) < READ_ONCE(sk->sk_sndbuf);
}

/* A qdisc may drop part of a batch and not say so: it must fit with ease. */
static inline u32 sroce_flow_batch_limit(const struct sroce_flow *flow)
{
	return READ_ONCE(flow->sk->sk_sndbuf) / 4;
}

static inline bool sroce_path_is_ipv6(const struct sroce_path *path)
{
	return !ipv6_addr_v4mapped(&path->dst);
}

#endif
