// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Batches in: takes every datagram for our port from IP, and finds its link. */

#include <linux/if_vlan.h>
#include <net/ipv6.h>
#include <net/xfrm.h>

#include "hook.h"
#include "namespace.h"
#include "verify.h"

/* Of the links in a multicast group, finds the one that the packet came in by. */
static const struct sroce_local_address *
find_group_address(const struct nf_hook_state *state,
		   const struct in6_addr *group)
{
	const struct sroce_local_address *local;
	int ifindex = state->in->ifindex;

	local = sroce_address_find(state->net, group, ifindex);
	if (local && local->ifindex != ifindex && is_vlan_dev(state->in)) {
		ifindex = vlan_dev_real_dev(state->in)->ifindex;
		local = sroce_address_find(state->net, group, ifindex);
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
			find_group_address(state, daddr) :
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
		sroce_batch_deliver(link, skb, &batch);
		return;
	}
	kfree_skb(skb);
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

	/* A packet that NFQUEUE held comes back in process context. */
	local_bh_disable();
	receive_datagram(skb, state, udp_offset, &daddr, inet_iif(skb));
	local_bh_enable();
	return NF_STOLEN;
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

	local_bh_disable();
	receive_datagram(skb, state, udp_offset, &daddr, inet6_iif(skb));
	local_bh_enable();
	return NF_STOLEN;
}
#endif
