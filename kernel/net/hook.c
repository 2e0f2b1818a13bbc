// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Batches in: takes every datagram for our port from IP, and finds its link. */

#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <net/netfilter/nf_conntrack.h>
#include <net/xfrm.h>

#include "hook.h"
#include "namespace.h"
#include "overload.h"
#include "verify.h"

/* Of the links in a multicast group, finds the one that the packet came in by. */
static const struct sroce_local_address *
find_group_address(struct net *net, const struct in6_addr *group, int ifindex)
{
	const struct sroce_local_address *local;
	struct net_device *in;

	local = sroce_address_find(net, group, ifindex);
	in = local && local->ifindex != ifindex ?
		     dev_get_by_index_rcu(net, ifindex) :
		     NULL;
	if (in && is_vlan_dev(in)) {
		ifindex = vlan_dev_real_dev(in)->ifindex;
		local = sroce_address_find(net, group, ifindex);
	}
	return local && local->ifindex == ifindex ? local : NULL;
}

static void receive_datagram(struct sk_buff *skb,
			     const struct nf_hook_state *state, u32 udp_offset,
			     const struct in6_addr *daddr, int ifindex)
{
	struct sroce_skb_cb batch = { .ipv6 = state->pf == NFPROTO_IPV6 };
	const struct sroce_local_address *local;
	struct sroce_link *link;
	u32 packets;

	batch.packets = sroce_batch_measure(skb, udp_offset, &batch);
	packets = max(batch.packets, 1U);
	batch.multicast = sroce_address_is_group(daddr);
	local = batch.multicast ?
			find_group_address(state->net, daddr, ifindex) :
			sroce_address_find(state->net, daddr, ifindex);
	link = local ? local->link : sroce_link_find(state->net, ifindex);

	if (!local) {
		if (link)
			sroce_count_add(link, unknown_address, packets);
	} else if (!batch.packets ||
		   udp_offset != sroce_ip_header_len(batch.ipv6)) {
		sroce_count_add(link, malformed_packets, packets);
	} else if (!xfrm_policy_check(NULL, XFRM_POLICY_IN, skb,
				      batch.ipv6 ? AF_INET6 : AF_INET)) {
		sroce_count_add(link, xfrm_policy_drops, packets);
	} else {
		batch.vlan_id = local->vlan_id;
		sroce_overload_judge(skb, &batch);
		sroce_batch_deliver(link, skb, &batch);
		return;
	}
	kfree_skb(skb);
}

static bool awaits_confirmation(const struct sk_buff *skb)
{
	enum ip_conntrack_info state;
	const struct nf_conn *connection = nf_ct_get(skb, &state);

	return IS_ENABLED(CONFIG_NF_CONNTRACK) && connection &&
	       !nf_ct_is_confirmed(connection);
}

/*
 * Conntrack's last hook has the same priority as ours, and may come after it. A
 * flow that it never sees stays new, and meets the NAT rules with every skb. So
 * a flow's first skb goes on, to be discarded by UDP.
 */
static unsigned int take_datagram(struct sk_buff *skb,
				  const struct nf_hook_state *state,
				  u32 udp_offset, const struct in6_addr *daddr,
				  int ifindex)
{
	struct sk_buff *copy =
		unlikely(awaits_confirmation(skb)) ?
			skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN) :
			NULL;

	/* A packet that NFQUEUE held comes back in process context. */
	local_bh_disable();
	receive_datagram(copy ?: skb, state, udp_offset, daddr, ifindex);
	local_bh_enable();
	return copy ? NF_ACCEPT : NF_STOLEN;
}

static bool for_our_port(struct sk_buff *skb, u32 udp_offset)
{
	return pskb_may_pull(skb, udp_offset + sizeof(struct udphdr)) &&
	       ((struct udphdr *)(skb->data + udp_offset))->dest ==
		       htons(SROCE_UDP_PORT);
}

unsigned int sroce_hook_ipv4(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state)
{
	u32 udp_offset = ip_hdrlen(skb);
	struct in6_addr daddr;

	if (ip_hdr(skb)->protocol != IPPROTO_UDP ||
	    !for_our_port(skb, udp_offset))
		return NF_ACCEPT;
	ipv6_addr_set_v4mapped(ip_hdr(skb)->daddr, &daddr);
	/* In a VRF, inet_iif() is the VRF's own device. */
	return take_datagram(skb, state, udp_offset, &daddr,
			     inet_sdif(skb) ?: inet_iif(skb));
}

#if IS_ENABLED(CONFIG_IPV6)
unsigned int sroce_hook_ipv6(void *priv, struct sk_buff *skb,
			     const struct nf_hook_state *state)
{
	u8 protocol = ipv6_hdr(skb)->nexthdr;
	struct in6_addr daddr;
	__be16 fragment;
	int udp_offset;

	udp_offset = ipv6_skip_exthdr(skb, sizeof(struct ipv6hdr), &protocol,
				      &fragment);
	if (udp_offset < 0 || protocol != IPPROTO_UDP ||
	    fragment & htons(IP6_OFFSET) || !for_our_port(skb, udp_offset))
		return NF_ACCEPT;
	daddr = ipv6_hdr(skb)->daddr;
	/* An IPv6 packet with v4-mapped addresses must not match an IPv4 GID. */
	if (ipv6_addr_v4mapped(&daddr) ||
	    ipv6_addr_v4mapped(&ipv6_hdr(skb)->saddr))
		daddr = in6addr_any;
	return take_datagram(skb, state, udp_offset, &daddr,
			     inet6_sdif(skb) ?: inet6_iif(skb));
}
#endif
