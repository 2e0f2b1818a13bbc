// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which netdevs can carry a link, and how the port follows its netdev. */

#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <linux/if_vlan.h>
#include <linux/pci.h>
#include <linux/rtnetlink.h>

#include "../net/namespace.h"
#include "../wire/packet.h"
#include "device.h"
#include "netdev.h"

#define HEADROOM                                          \
	(sizeof(struct ipv6hdr) + sizeof(struct udphdr) + \
	 SROCE_MAX_DATA_HEADER_LEN + SROCE_ICRC_LEN)

/* The largest path MTU that fits the netdev's, or 0 if none does. */
static enum ib_mtu largest_mtu(const struct net_device *netdev)
{
	enum ib_mtu mtu = IB_MTU_4096;

	while (mtu >= IB_MTU_256 &&
	       ib_mtu_enum_to_int(mtu) + HEADROOM > READ_ONCE(netdev->mtu))
		mtu--;
	return mtu;
}

/* Under RCU. */
static struct sroce_device *device_on(const struct net_device *netdev)
{
	struct sroce_link *link =
		sroce_link_find(dev_net(netdev), netdev->ifindex);

	return link ? container_of(link, struct sroce_device, port.link) : NULL;
}

/* A link has the addresses of its netdev and of all that are stacked on it. */
static int check_overlap(struct net_device *netdev)
{
	struct net_device *other;
	int err = 0;

	rcu_read_lock();
	for_each_netdev_rcu(dev_net(netdev), other) {
		if (!device_on(other))
			continue;
		if (other == netdev)
			pr_err("%s: already has a link\n", netdev->name);
		else if (netdev_has_upper_dev_all_rcu(other, netdev))
			pr_err("%s: its addresses already belong to the link on %s\n",
			       netdev->name, other->name);
		else if (netdev_has_upper_dev_all_rcu(netdev, other))
			pr_err("%s: would share addresses with the link on %s\n",
			       netdev->name, other->name);
		else
			continue;
		err = -EEXIST;
		break;
	}
	rcu_read_unlock();
	return err;
}

int sroce_netdev_check(struct net_device *netdev)
{
	if (netdev->type != ARPHRD_ETHER) {
		pr_err("%s: not an Ethernet device; for one host alone, use a dummy netdev\n",
		       netdev->name);
		return -EINVAL;
	}
	if (!largest_mtu(netdev)) {
		pr_err("%s: the MTU must be at least %zu\n", netdev->name,
		       256 + HEADROOM);
		return -EINVAL;
	}
	return check_overlap(netdev);
}

/*
 * The core gives a VLAN's addresses only to a device that sits on the VLAN's
 * parent. So name the parent, and let gid.c refuse the addresses of others.
 */
int sroce_netdev_attach(struct sroce_device *dev, struct net_device *netdev)
{
	dev->on_vlan = is_vlan_dev(netdev);
	return ib_device_set_netdev(
		&dev->ibdev, dev->on_vlan ? vlan_dev_real_dev(netdev) : netdev,
		SROCE_PORT_NUM);
}

/* NULL once it has left the link's namespace. Under the RTNL. */
static struct net_device *netdev_of(const struct sroce_device *dev)
{
	const struct sroce_link *link = &dev->port.link;
	struct net_device *netdev;

	netdev = __dev_get_by_index(link->net, link->ifindex);
	return netdev == dev->netdev ? netdev : NULL;
}

bool sroce_netdev_has_speed(const struct sroce_device *dev)
{
	struct ethtool_link_ksettings settings;
	struct net_device *netdev;
	bool known;

	rtnl_lock();
	netdev = netdev_of(dev);
	known = netdev && !__ethtool_get_link_ksettings(netdev, &settings);
	rtnl_unlock();
	return known;
}

/* Returns whether the port has gone up or down. */
static bool update_port_state(struct sroce_device *dev,
			      struct net_device *netdev)
{
	enum ib_mtu mtu = largest_mtu(netdev);
	bool was_active = dev->port.active;

	ASSERT_RTNL();
	WRITE_ONCE(dev->port.active_mtu, mtu ?: IB_MTU_256);
	WRITE_ONCE(dev->port.active,
		   mtu && netif_running(netdev) && netif_carrier_ok(netdev));
	if (was_active && !dev->port.active)
		sroce_count(&dev->port.link, link_downed);
	return dev->port.active != was_active;
}

static void announce_port_state(struct sroce_device *dev)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = SROCE_PORT_NUM,
		.event = dev->port.active ? IB_EVENT_PORT_ACTIVE :
					    IB_EVENT_PORT_ERR,
	};

	ib_dispatch_event(&event);
}

/*
 * Kernel consumers say goodbye to their peers when a device goes, and NVMe waits
 * minutes for the answer. With no netdev none can come, so fail them first.
 */
static void remove_orphan(struct sroce_device *dev)
{
	sroce_port_fail_qps(&dev->port, true);
	ib_unregister_device_queued(&dev->ibdev);
}

/* /sys/devices/sroce stands in for a NIC: NCCL crashes on a link with none. */
static struct device *no_nic;

/* The PCI function under a netdev, or under the first that it is stacked on. */
static struct pci_dev *find_nic(struct net_device *netdev)
{
	struct device *parent;

	ASSERT_RTNL();
	while (netdev && !netdev->dev.parent) {
		struct list_head *first = netdev->adj_list.lower.next;

		netdev = netdev_lower_get_next(netdev, &first);
	}
	for (parent = netdev ? netdev->dev.parent : NULL; parent;
	     parent = parent->parent)
		if (dev_is_pci(parent))
			return to_pci_dev(parent);
	return NULL;
}

/*
 * Programs follow "device" in sysfs to find the nearest CPUs and GPUs. It is
 * not our parent, because it may be unplugged first. The providers of these
 * two vendors, which programs link directly, would claim us by its PCI ID.
 */
static void link_to_nic(struct sroce_device *dev)
{
	struct pci_dev *nic = dev->nic;
	struct device *target = no_nic;

	if (nic && nic->vendor != PCI_VENDOR_ID_MELLANOX &&
	    nic->vendor != PCI_VENDOR_ID_HUAWEI)
		target = &nic->dev;
	if (sysfs_create_link(&dev->ibdev.dev.kobj, &target->kobj, "device"))
		dev_info(&dev->ibdev.dev, "no link to its NIC in sysfs\n");
}

/*
 * The device has been registered, or moved to another namespace. From now on
 * the notifier finds it; catch up on what that missed.
 */
int sroce_netdev_start(struct ib_device *ibdev)
{
	struct sroce_device *dev = to_sroce(ibdev);
	struct net_device *netdev;

	rtnl_lock();
	netdev = netdev_of(dev);
	if (netdev && update_port_state(dev, netdev))
		announce_port_state(dev);
	if (netdev && !dev->started) {
		dev->nic = pci_dev_get(find_nic(netdev));
		link_to_nic(dev);
	}
	rtnl_unlock();

	if (!netdev && !dev->started)
		return -ENODEV;
	if (!netdev)
		remove_orphan(dev);
	dev->started = true;
	return 0;
}

static int netdev_event(struct notifier_block *block, unsigned long event,
			void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct sroce_device *dev;

	rcu_read_lock();
	dev = device_on(netdev);
	if (dev && !ib_device_try_get(&dev->ibdev))
		dev = NULL;
	rcu_read_unlock();
	if (!dev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_UNREGISTER: /* also on a move to another namespace */
		remove_orphan(dev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		if (update_port_state(dev, netdev))
			announce_port_state(dev);
		break;
	}
	ib_device_put(&dev->ibdev);
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

int sroce_netdev_watch(void)
{
	int err;

	no_nic = root_device_register("sroce");
	if (IS_ERR(no_nic))
		return PTR_ERR(no_nic);
	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		root_device_unregister(no_nic);
	return err;
}

void sroce_netdev_unwatch(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
	root_device_unregister(no_nic);
}
