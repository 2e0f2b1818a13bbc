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
	struct wait_queue_entry writable_wait;
	/* After sroce_flow_wait(), called in any context once it is writable. */
	void (*wake)(struct sroce_flow *flow);
};

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link,
		     void (*wake)(struct sroce_flow *flow));
/* When this returns, wake is not running and will not be called again. */
void sroce_flow_destroy(struct sroce_flow *flow);

void sroce_flow_set_path(struct sroce_flow *flow,
			 const struct sroce_path *path);
/* Draws a new source port and flow label, so ECMP may choose another path. */
void sroce_flow_repath(struct sroce_flow *flow);
/* Takes an skb that starts with its IP header, and counts its packets. */
void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets);

/* Asks for a call of wake. Returns false if it is writable by now. */
bool sroce_flow_wait(struct sroce_flow *flow);

/*
 * Whether the socket may queue more. It wakes its waiters only when it is half
 * empty, so while any flow waits, the others must not fill it past half.
 */
static inline bool sroce_flow_is_writable(const struct sroce_flow *flow)
{
	struct sock *sk = flow->sk;

	if (sock_writeable(sk))
		return true;
	/* sroce_flow_wait() has the barrier that its caller needs. */
	return !waitqueue_active(sk_sleep(sk)) &&
	       refcount_read(&sk->sk_wmem_alloc) < READ_ONCE(sk->sk_sndbuf);
}

/* A qdisc may silently drop a batch's end, so stay far below what it holds. */
static inline u32 sroce_flow_batch_limit(const struct sroce_flow *flow)
{
	return READ_ONCE(flow->sk->sk_sndbuf) / 4;
}

static inline bool sroce_path_is_ipv6(const struct sroce_path *path)
{
	return !ipv6_addr_v4mapped(&path->dst);
}

#endif
