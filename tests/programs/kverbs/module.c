// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce_kverbs: a kernel consumer that checks what Linux's own rely on. Loading
 * it runs every case on one link, and fails if a case does.
 */

#include <linux/module.h>

#include "rig.h"

static char *link = "";
module_param(link, charp, 0);
MODULE_PARM_DESC(link, "The RDMA device to run on");

static uint gid_index;
module_param(gid_index, uint, 0);
MODULE_PARM_DESC(gid_index, "Of an address of that device");

static unsigned int passed, failed;

static void run_case(struct ib_device *device, const struct rig_case *c)
{
	struct rig rig = {};

	if (EXPECT(&rig, !rig_open(&rig, device, gid_index)))
		c->run(&rig);
	rig_close(&rig);
	pr_info("sroce_kverbs: %s %s\n", rig.failed ? "FAIL" : "ok", c->name);
	failed += rig.failed;
	passed += !rig.failed;
}

/* The core calls this for each device, before the client's registration ends. */
static int add_device(struct ib_device *device)
{
	const struct rig_case *c;

	if (!strcmp(dev_name(&device->dev), link))
		for (c = rig_cases; c->name; c++)
			run_case(device, c);
	return -EOPNOTSUPP;
}

static struct ib_client client = { .name = "sroce_kverbs", .add = add_device };

static int __init kverbs_init(void)
{
	int err = ib_register_client(&client);

	if (err)
		return err;
	ib_unregister_client(&client);
	if (failed)
		return -EPROTO;
	return passed ? 0 : -ENODEV;
}

static void __exit kverbs_exit(void)
{
}

module_init(kverbs_init);
module_exit(kverbs_exit);
MODULE_DESCRIPTION("A kernel consumer for sroce's tests");
MODULE_LICENSE("Dual BSD/GPL");
