// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which netdevs can carry a link, and how the port follows its netdev. */

#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "../wire/packet.h"
#include "device.h"

#define HEADROOM                                          \
	(sizeof(struct ipv6hdr) + sizeof(struct udphdr) + \
	 SROCE_MAX_HEADER_LEN + SROCE_ICRC_LEN)

/* The largest path MTU that fits the netdev's, or 0 if none does. */
static enum ib_mtu largest_mtu(const struct net_device *netdev)
{
	enum ib_mtu mtu = IB_MTU_4096;

	while (mtu >= IB_MTU_256 &&
	       ib_mtu_enum_to_int(mtu) + HEADROOM > READ_ONCE(netdev->mtu))
		mtu--;
	return mtu;
}

int sroce_netdev_check(struct net_device *netdev)
{
	struct ib_device *existing;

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
	existing = ib_device_get_by_netdev(netdev, SROCE_DRIVER_ID);
	if (existing) {
		pr_err("%s: already has the link %s\n", netdev->name,
		       dev_name(&existing->dev));
		ib_device_put(existing);
		return -EEXIST;
	}
	return 0;
}

/* Returns whether the port has gone up or down. */
static bool follow(struct sroce_device *dev, struct net_device *netdev)
{
	enum ib_mtu mtu = largest_mtu(netdev);
	bool was_active = dev->active;

	ASSERT_RTNL();
	WRITE_ONCE(dev->port.active_mtu, mtu ?: IB_MTU_256);
	WRITE_ONCE(dev->active,
		   mtu && netif_running(netdev) && netif_carrier_ok(netdev));
	return dev->active != was_active;
}

static void announce(struct sroce_device *dev)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = SROCE_PORT_NUM,
		.event = dev->active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	ib_dispatch_event(&event);
}

/* From now on the notifier finds the device; catch up on what it missed. */
int sroce_netdev_start(struct ib_device *ibdev)
{
	struct net_device *netdev = ib_device_get_netdev(ibdev, SROCE_PORT_NUM);
	struct sroce_device *dev = to_sroce(ibdev);
	int err = -ENODEV;

	if (!netdev)
		return err;
	rtnl_lock();
	if (__dev_get_by_index(dev->port.link.net, dev->port.link.ifindex) ==
	    netdev) {
		if (follow(dev, netdev))
			announce(dev);
		err = 0;
	}
	rtnl_unlock();
	dev_put(netdev);
	return err;
}

static int netdev_event(struct notifier_block *block, unsigned long event,
			void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct ib_device *ibdev;

	ibdev = ib_device_get_by_netdev(netdev, SROCE_DRIVER_ID);
	if (!ibdev)
		return NOTIFY_DONE;

	switch (event) {
	case NETDEV_UNREGISTER: /* also on a move to another namespace */
		ib_unregister_device_queued(ibdev);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		if (follow(to_sroce(ibdev), netdev))
			announce(to_sroce(ibdev));
		break;
	}
	ib_device_put(ibdev);
	return NOTIFY_OK;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = netdev_event,
};

int sroce_netdev_watch(void)
{
	return register_netdevice_notifier(&netdev_notifier);
}

void sroce_netdev_unwatch(void)
{
	unregister_netdevice_notifier(&netdev_notifier);
}
