// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a namespace's links, by their netdev or by a local address. */

#include <net/l3mdev.h>

#include "namespace.h"

unsigned int sroce_namespace_id __read_mostly;

struct sroce_link *sroce_link_find(struct net *net, int ifindex)
{
	struct sroce_link *link;

	list_for_each_entry_rcu(link, &sroce_namespace_of(net)->links,
				in_namespace)
		if (link->ifindex == ifindex)
			return link;
	return NULL;
}

/* Addresses change under the RTNL, which closing a socket may take. */
static DEFINE_SPINLOCK(addresses_lock);

struct sroce_local_address *sroce_address_add(struct sroce_link *link,
					      const struct in6_addr *addr,
					      int ifindex, u16 vlan_id)
{
	struct sroce_local_address *local = kzalloc(sizeof(*local), GFP_KERNEL);

	if (!local)
		return NULL;
	local->addr = *addr;
	local->link = link;
	local->ifindex = ifindex;
	local->vlan_id = vlan_id;

	spin_lock(&addresses_lock);
	hash_add_rcu(sroce_namespace_of(link->net)->addresses, &local->node,
		     ipv6_addr_hash(addr));
	spin_unlock(&addresses_lock);
	return local;
}

void sroce_address_remove(struct sroce_local_address *local)
{
	spin_lock(&addresses_lock);
	hash_del_rcu(&local->node);
	spin_unlock(&addresses_lock);
	kfree_rcu(local, rcu);
}

static bool in_same_vrf(struct net *net, int ifindex, int other)
{
	return l3mdev_master_ifindex_by_index(net, ifindex) ==
	       l3mdev_master_ifindex_by_index(net, other);
}

/* Of several netdevs with the same address, prefers @ifindex, then its VRF. */
const struct sroce_local_address *
sroce_address_find(struct net *net, const struct in6_addr *addr, int ifindex)
{
	const struct sroce_local_address *local, *found = NULL;
	struct sroce_namespace *ns = sroce_namespace_of(net);

	hash_for_each_possible_rcu(ns->addresses, local, node,
				   ipv6_addr_hash(addr)) {
		if (!ipv6_addr_equal(&local->addr, addr))
			continue;
		if (local->ifindex == ifindex)
			return local;
		if (!found || in_same_vrf(net, local->ifindex, ifindex))
			found = local;
	}
	return found;
}
