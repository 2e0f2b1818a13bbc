// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The way down the stack. */

#include <linux/hash.h>
#include <linux/netfilter.h>
#include <net/ip.h>
#include <net/ip6_route.h>
#include <net/route.h>

#include "../compat/compat.h"
#include "flow.h"
#include "namespace.h"
#include "route.h"

/* RoCEv2's source ports start here. */
#define FIRST_SOURCE_PORT 0xc000
#define FLOW_LABEL_BITS 20
/* After this long, a flow's ACKs have surely left the NIC too. */
#define IDLE_JIFFIES (HZ / 10)

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link)
{
	*flow = (struct sroce_flow){
		.link = link,
		.ip_id = get_random_u16(),
		.xps_cpu = raw_smp_processor_id(),
		.reviewed = jiffies - IDLE_JIFFIES,
	};
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
	dst_release(flow->route);
}

static void forget_route(struct sroce_flow *flow)
{
	dst_release(flow->route);
	flow->route = NULL;
	flow->next_hop = NUD_NONE;
}

void sroce_flow_set_path(struct sroce_flow *flow, const struct sroce_path *path)
{
	flow->path = *path;
	forget_route(flow);
}

void sroce_flow_set_port(struct sroce_flow *flow, u16 port)
{
	flow->path.udp_port = FIRST_SOURCE_PORT | port;
	/* IPv6 routers may hash the label alone, so it follows from the port. */
	flow->path.flow_label = hash_32(flow->path.udp_port, FLOW_LABEL_BITS);
	forget_route(flow);
}

void sroce_flow_repath(struct sroce_flow *flow)
{
	sroce_flow_set_port(flow, get_random_u16());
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
		flow->route = sroce_route_look_up(flow->link->net, &flow->path,
						  &flow->route_cookie);
	return flow->route;
}

/* NUD_NONE lasts where a tunnel or the firewall sends packets to another one. */
static u8 next_hop_state(struct dst_entry *route, struct sk_buff *skb)
{
	struct neighbour *next_hop;
	u8 state;

	if (route->dev->flags & (IFF_LOOPBACK | IFF_NOARP))
		return NUD_NOARP;
	next_hop = dst_neigh_lookup_skb(route, skb);
	if (!next_hop)
		return NUD_NONE;
	state = READ_ONCE(next_hop->nud_state);
	neigh_release(next_hop);
	return state;
}

/*
 * A runner moves between CPUs, and a NIC's queues overtake each other. So a flow
 * keeps to one CPU's queue for as long as it may have a packet there.
 */
static noinline void review_flow(struct sroce_flow *flow, struct sk_buff *skb)
{
	struct sroce_turn *turn = &flow->turn;

	if (jiffies - flow->reviewed >= IDLE_JIFFIES &&
	    !(turn->queue && sroce_local_queue_holds(turn->queue, turn->mark)))
		flow->xps_cpu = smp_processor_id();
	flow->next_hop = next_hop_state(flow->route, skb);
	flow->reviewed = jiffies;
}

/*
 * Two QPs of one host need no network, so they work with lo down too. Their
 * packets come back in by the link's netdev, as the host's own multicast does.
 */
static noinline int loop_back(struct sroce_flow *flow, struct sk_buff *skb)
{
	bool ipv6 = sroce_path_is_ipv6(&flow->path);
	struct net *net = flow->link->net;

	skb->dev = dev_get_by_index_rcu(net, flow->path.ifindex);
	if (!skb->dev) {
		kfree_skb(skb);
		return -ENODEV;
	}
	if (ipv6) {
		skb->protocol = htons(ETH_P_IPV6);
		ipv6_hdr(skb)->payload_len =
			htons(skb->len - sizeof(struct ipv6hdr));
	} else {
		skb->protocol = htons(ETH_P_IP);
		ip_hdr(skb)->tot_len = htons(skb->len);
		ip_send_check(ip_hdr(skb));
	}
	return NF_HOOK(ipv6 ? NFPROTO_IPV6 : NFPROTO_IPV4, NF_INET_LOCAL_OUT,
		       net, NULL, skb, NULL, skb->dev, dev_loopback_xmit);
}

static int send_ip_packet(struct sroce_flow *flow, struct sk_buff *skb)
{
	bool ipv6 = IS_ENABLED(CONFIG_IPV6) && sroce_path_is_ipv6(&flow->path);
	struct dst_entry *route = flow->route;

	skb_dst_set_noref(skb, route);
#ifdef CONFIG_XPS
	skb->sender_cpu = flow->xps_cpu + 1;
#endif
	if (!flow->path.hop_limit && ipv6)
		ipv6_hdr(skb)->hop_limit = ip6_dst_hoplimit(route);
	else if (!flow->path.hop_limit)
		ip_hdr(skb)->ttl = ip4_dst_hoplimit(route);

	if (unlikely((route->dev->flags & (IFF_LOOPBACK | IFF_UP)) ==
		     IFF_LOOPBACK))
		return loop_back(flow, skb);
	return ipv6 ? ip6_local_out(flow->link->net, NULL, skb) :
		      ip_local_out(flow->link->net, NULL, skb);
}

static int send_charged(struct sroce_flow *flow, struct sk_buff *skb)
{
	int err;

	if (!sroce_turn_charge(&flow->turn, skb)) {
		kfree_skb(skb);
		return -ENOBUFS;
	}
	err = send_ip_packet(flow, skb);
	sroce_local_queue_on_output(flow->turn.queue, err == NET_XMIT_DROP);
	return err;
}

/* A packet that this host drops is recovered like one lost further on. */
void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets, bool control)
{
	/* Segmentation gives each packet the IP and UDP headers. */
	u32 bytes = skb->data_len + packets * skb_headlen(skb);
	struct sroce_link *link = flow->link;
	int err;

	if (!current_route(flow)) {
		sroce_count_add(link, no_route, packets);
		kfree_skb(skb);
		return;
	}
	if (unlikely(time_after(jiffies, flow->reviewed) ||
		     !(flow->next_hop & NUD_VALID)))
		review_flow(flow, skb);
	/* A dead neighbour holds packets for seconds, and has its own limit. */
	if (control || flow->next_hop & (NUD_INCOMPLETE | NUD_FAILED) ||
	    !flow->turn.queue)
		err = send_ip_packet(flow, skb);
	else
		err = send_charged(flow, skb);

	if (net_xmit_eval(err)) {
		sroce_count_add(link, local_drops, packets);
		return;
	}
	flow->sent_bytes += bytes;
	sroce_count_add(link, sent_bytes, bytes);
	sroce_count_add(link, sent_packets, packets);
	if (packets > 1)
		sroce_count(link, sent_batches);
}
