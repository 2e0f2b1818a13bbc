// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adds and removes devices. */

#include <linux/kmod.h>
#include <linux/pci.h>
#include <net/addrconf.h>

#include "../compat/compat.h"
#include "ah.h"
#include "context.h"
#include "cq.h"
#include "device.h"
#include "gid.h"
#include "modify_qp.h"
#include "mr.h"
#include "mw.h"
#include "netdev.h"
#include "port_counters.h"
#include "post.h"
#include "qp.h"
#include "query.h"
#include "register.h"
#include "srq.h"
#include "stats.h"
#include "user_mr.h"

static DEFINE_XARRAY_ALLOC1(devices);

struct sroce_device *sroce_device_next(unsigned long *index)
{
	struct sroce_device *dev;

	xa_lock(&devices);
	while ((dev = xa_find(&devices, index, ULONG_MAX, XA_PRESENT)) &&
	       !ib_device_try_get(&dev->ibdev))
		++*index;
	xa_unlock(&devices);
	return dev;
}

static void dealloc_driver(struct ib_device *ibdev)
{
	struct sroce_device *dev = to_sroce(ibdev);

	if (dev->index)
		xa_erase(&devices, dev->index);
	if (dev->port_open)
		sroce_port_close(&dev->port);
	pci_dev_put(dev->nic);
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = SROCE_DRIVER_ID,
	.uverbs_abi_ver = SROCE_ABI_VERSION,
	.enable_driver = sroce_netdev_start,
	.dealloc_driver = dealloc_driver,
	SROCE_OWN_PORT_EVENTS
};

static const struct ib_device_ops *const all_ops[] = {
	&device_ops,	    &sroce_query_ops, &sroce_gid_ops,
	&sroce_context_ops, &sroce_ah_ops,    &sroce_mr_ops,
	&sroce_cq_ops,	    &sroce_qp_ops,    &sroce_modify_qp_ops,
	&sroce_post_ops,    &sroce_stats_ops, &sroce_user_mr_ops,
	&sroce_mw_ops,	    &sroce_srq_ops,   &sroce_port_counters_ops,
};

static void describe_device(struct ib_device *ibdev, struct net_device *netdev)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(ibdev, all_ops[i]);
	strscpy(ibdev->node_desc, "sroce", sizeof(ibdev->node_desc));
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, netdev->dev_addr);
	sroce_keep_name(ibdev);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	/* Exporters of RAM map it for this device, at its physical address. */
	dma_coerce_mask_and_coherent(&ibdev->dev, DMA_BIT_MASK(64));
	/* The doorbell. */
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND);
}

static int create_device(const char *name, struct net *net,
			 struct net_device *netdev,
			 const struct sroce_link_options *options)
{
	struct sroce_device *dev =
		ib_alloc_device_with_net(sroce_device, ibdev, net);
	int err;

	if (!dev)
		return -ENOMEM;
	describe_device(&dev->ibdev, netdev);
	dev->netdev = netdev;
	dev->max_rd_atomic = options->max_rd_atomic;
	err = sroce_port_open(&dev->port, net, netdev, options->batching);
	if (err)
		goto dealloc;
	dev->port_open = true;

	err = sroce_netdev_attach(dev, netdev) ?:
		      xa_alloc(&devices, &dev->index, dev, xa_limit_31b,
			       GFP_KERNEL);
	if (err)
		goto dealloc;
	err = ib_register_device(&dev->ibdev, name, NULL);
	if (err)
		goto dealloc;
	return 0;

dealloc:
	ib_dealloc_device(&dev->ibdev);
	return err;
}

int sroce_device_add(const char *name, struct net_device *netdev,
		     const struct sroce_link_options *options)
{
	/* So that two links cannot both find their netdev free. */
	static DEFINE_MUTEX(adding);
	struct net *net;
	int err;

	if (str_has_prefix(name, "rxe")) {
		pr_err("%s: libibverbs would give a device named rxe* to rxe's provider\n",
		       name);
		return -EINVAL;
	}

	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	if (!net)
		return -ENODEV;

	mutex_lock(&adding);
	err = sroce_netdev_check(netdev) ?:
		      create_device(name, net, netdev, options);
	mutex_unlock(&adding);
	put_net(net);
	return err;
}

static int client_add(struct ib_device *ibdev)
{
	return ibdev->ops.driver_id == device_ops.driver_id ? 0 : -EOPNOTSUPP;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	sroce_port_fail_qps(&to_sroce(ibdev)->port, false);
}

/*
 * When a device goes, the core destroys its processes' QPs and CQs with no
 * notice to the driver, and a program that only polls would never learn what
 * became of its work. Clients are told, the newest first: so be one, newer
 * than ib_uverbs, and flush the work while its CQs still exist.
 */
static struct ib_client removal_client = {
	.name = "sroce",
	.add = client_add,
	.remove = client_remove,
};

int sroce_devices_init(void)
{
	int err;

	if (IS_MODULE(CONFIG_INFINIBAND_USER_ACCESS))
		request_module("ib_uverbs");
	err = ib_register_client(&removal_client);
	if (err)
		return err;
	err = sroce_netdev_watch();
	if (err)
		ib_unregister_client(&removal_client);
	return err;
}

void sroce_devices_exit(void)
{
	ib_unregister_driver(SROCE_DRIVER_ID);
	sroce_netdev_unwatch();
	ib_unregister_client(&removal_client);
}
