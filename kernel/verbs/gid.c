// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The core keeps the GID table; the receive path needs its addresses too. */

#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>

#include "../net/namespace.h"
#include "device.h"
#include "gid.h"

/*
 * The netdev that a GID's packets use, or NULL if it is none of the link's. Under
 * RCU. On a VLAN the core makes GID 0 for the parent. UCX, SRP and SMC-R pass over
 * a port without one, so it is taken for the VLAN's, which has the same MAC.
 */
static struct net_device *netdev_of_gid(const struct ib_gid_attr *attr,
					struct net_device *netdev)
{
	struct sroce_device *dev = to_sroce(attr->device);
	struct sroce_link *link = &dev->port.link;

	if (dev->on_vlan && (!attr->index || netdev == dev->netdev))
		return dev_get_by_index_rcu(link->net, link->ifindex);
	/* A netdev stacked on ours may be in another namespace. */
	return !dev->on_vlan && net_eq(dev_net(netdev), link->net) ? netdev :
								     NULL;
}

static int add_gid(const struct ib_gid_attr *attr, void **context)
{
	struct sroce_link *link = &to_sroce(attr->device)->port.link;
	struct net_device *netdev;
	struct in6_addr addr;
	int ifindex, err;
	u16 vlan_id;

	rcu_read_lock();
	netdev = netdev_of_gid(attr, rcu_dereference(attr->ndev));
	ifindex = netdev ? netdev->ifindex : 0;
	rcu_read_unlock();
	if (!ifindex)
		return -EXDEV;

	err = rdma_read_gid_l2_fields(attr, &vlan_id, NULL);
	if (err)
		return err;
	memcpy(&addr, attr->gid.raw, sizeof(addr));
	*context = sroce_address_add(link, &addr, ifindex, vlan_id);
	return *context ? 0 : -ENOMEM;
}

static int del_gid(const struct ib_gid_attr *attr, void **context)
{
	sroce_address_remove(*context);
	return 0;
}

/*
 * A service level is a VLAN priority. A VLAN device gets that from the skb's
 * priority through its egress map, so look for one that leads there.
 */
static u32 priority_for(struct net_device *netdev, u8 level)
{
	u32 i;

	level %= BIT(3);
	for (i = 0; is_vlan_dev(netdev) && i <= TC_PRIO_MAX; i++) {
		u32 priority = (level + i) & TC_PRIO_MAX;

		if (vlan_dev_get_egress_qos_mask(netdev, priority) >>
			    VLAN_PRIO_SHIFT ==
		    level)
			return priority;
	}
	return level;
}

/* The UDP source port is left for the caller, which knows both QP numbers. */
int sroce_path_from_attr(const struct rdma_ah_attr *attr,
			 struct sroce_path *path)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct net_device *netdev;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return -EINVAL;
	*path = (struct sroce_path){
		.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK,
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit,
	};
	memcpy(&path->src, grh->sgid_attr->gid.raw, sizeof(path->src));
	memcpy(&path->dst, grh->dgid.raw, sizeof(path->dst));
	if (ipv6_addr_v4mapped(&path->src) != ipv6_addr_v4mapped(&path->dst))
		return -EINVAL;

	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(grh->sgid_attr);
	if (!IS_ERR(netdev))
		netdev = netdev_of_gid(grh->sgid_attr, netdev) ?:
								 ERR_PTR(-ENODEV);
	if (!IS_ERR(netdev)) {
		path->ifindex = netdev->ifindex;
		path->priority = priority_for(netdev, rdma_ah_get_sl(attr));
	}
	rcu_read_unlock();
	return PTR_ERR_OR_ZERO(netdev);
}

const struct ib_device_ops sroce_gid_ops = {
	.add_gid = add_gid,
	.del_gid = del_gid,
};
