/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the links in a network namespace share: UDP port 4791, and the table
 * that says which link owns each local address.
 */
#ifndef SROCE_NET_NAMESPACE_H
#define SROCE_NET_NAMESPACE_H

#include <linux/hashtable.h>
#include <net/ipv6.h>
#include <net/netns/generic.h>

#include "link.h"
#include "path.h"

/* listen.c writes the links and the ports, and namespace.c the addresses. */
struct sroce_namespace {
	struct list_head links;
	struct socket *port4, *port6;
	DECLARE_HASHTABLE(addresses, 8);
};

/* One of a link's GIDs or groups. IPv4 addresses are mapped into IPv6. */
struct sroce_local_address {
	struct hlist_node node;
	struct in6_addr addr;
	struct sroce_link *link;
	int ifindex; /* of the link's netdev, or of one stacked on it */
	u16 vlan_id; /* 0xffff for none */
	struct rcu_head rcu;
};

extern unsigned int sroce_namespace_id;

static inline struct sroce_namespace *sroce_namespace_of(const struct net *net)
{
	return net_generic(net, sroce_namespace_id);
}

static inline bool sroce_address_is_group(const struct in6_addr *addr)
{
	return ipv6_addr_v4mapped(addr) ?
		       ipv4_is_multicast(addr->s6_addr32[3]) :
		       ipv6_addr_is_multicast(addr);
}

struct sroce_local_address *sroce_address_add(struct sroce_link *link,
					      const struct in6_addr *addr,
					      int ifindex, u16 vlan_id);
void sroce_address_remove(struct sroce_local_address *local);

/* Both under RCU. */
const struct sroce_local_address *
sroce_address_find(struct net *net, const struct in6_addr *addr, int ifindex);
struct sroce_link *sroce_link_find(struct net *net, int ifindex);

/* @path's destination, if that is on the netdev that it leaves by. Under RCU. */
static inline const struct sroce_local_address *
sroce_address_of_sender(const struct sroce_link *link,
			const struct sroce_path *path)
{
	const struct sroce_local_address *local =
		sroce_address_find(link->net, &path->dst, path->ifindex);

	if (!local || local->link != link || local->ifindex != path->ifindex)
		return NULL;
	return sroce_address_is_group(&path->dst) ? NULL : local;
}

#endif
