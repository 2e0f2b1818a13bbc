// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module: its parameters, its link type, and the order of start and end. */

#include <linux/module.h>
#include <rdma/rdma_netlink.h>
#include <sroce-version.h>

#include "ctl/netlink.h"
#include "limits.h"
#include "net/listen.h"
#include "net/pages.h"
#include "transport/engine/qp_create.h"
#include "verbs/register.h"
#include "wire/icrc_run.h"

static const char *const batching_names[] = {
	[SROCE_BATCHING_AUTO] = "auto",
	[SROCE_BATCHING_ON] = "on",
	[SROCE_BATCHING_OFF] = "off",
};

static enum sroce_batching_mode batching = SROCE_BATCHING_AUTO;

static int set_batching(const char *value, const struct kernel_param *param)
{
	int mode = sysfs_match_string(batching_names, value);

	if (mode < 0) {
		pr_err("batching must be auto, on or off\n");
		return mode;
	}
	WRITE_ONCE(batching, mode);
	return 0;
}

static int get_batching(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", batching_names[READ_ONCE(batching)]);
}

static const struct kernel_param_ops batching_ops = {
	.set = set_batching,
	.get = get_batching,
};

module_param_cb(batching, &batching_ops, NULL, 0644);
MODULE_PARM_DESC(
	batching,
	"Whether new links send packets in GSO batches: auto (default; to peers that take them), on or off");

static unsigned int max_rd_atomic = SROCE_MAX_RD_ATOMIC;

static int set_max_rd_atomic(const char *value,
			     const struct kernel_param *param)
{
	int err = param_set_uint_minmax(value, param, 1, SROCE_MAX_RD_ATOMIC);

	if (err)
		pr_err("max_rd_atomic must be from 1 to %d\n",
		       SROCE_MAX_RD_ATOMIC);
	return err;
}

static const struct kernel_param_ops max_rd_atomic_ops = {
	.set = set_max_rd_atomic,
	.get = param_get_uint,
};

module_param_cb(max_rd_atomic, &max_rd_atomic_ops, &max_rd_atomic, 0644);
MODULE_PARM_DESC(
	max_rd_atomic,
	"The READs and atomics in flight on a QP that new links advertise: 1 to 128 (default); most NICs allow 16");

static int add_link(const char *name, struct net_device *netdev)
{
	struct sroce_link_options options = {
		.batching = READ_ONCE(batching),
		.max_rd_atomic = READ_ONCE(max_rd_atomic),
	};

	return sroce_device_add(name, netdev, &options);
}

static struct rdma_link_ops link_ops = {
	.type = "sroce",
	.newlink = add_link,
};

static int __init sroce_init(void)
{
	int err;

	sroce_crc_init();
	sroce_icrc_run_init();
	err = sroce_qps_init();
	if (err)
		return err;
	err = sroce_workers_init();
	if (err)
		goto exit_qps;
	err = sroce_listen_init();
	if (err)
		goto exit_workers;
	err = sroce_devices_init();
	if (err)
		goto exit_listen;
	err = sroce_netlink_init();
	if (err)
		goto exit_devices;
	rdma_link_register(&link_ops);
	return 0;

exit_devices:
	sroce_devices_exit();
exit_listen:
	sroce_listen_exit();
exit_workers:
	sroce_workers_exit();
exit_qps:
	sroce_qps_exit();
	return err;
}

static void __exit sroce_exit(void)
{
	rdma_link_unregister(&link_ops);
	sroce_netlink_exit();
	sroce_devices_exit();
	sroce_listen_exit();
	sroce_workers_exit();
	sroce_qps_exit();
	sroce_pages_exit();
}

/* When built in, after the RDMA core and its clients. */
late_initcall(sroce_init);
module_exit(sroce_exit);

MODULE_DESCRIPTION("Software RoCEv2 device");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(SROCE_VERSION);
MODULE_ALIAS_RDMA_LINK("sroce");
/* Most programs need it, and only rdma-core's udev rules would load it. */
MODULE_SOFTDEP("pre: rdma_ucm");
