// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The suites in this folder run when this module is loaded. */

#include <linux/module.h>

#include "net/pages.h"
#include "seeds.h"
#include "transport/engine/qp_create.h"
#include "vnet/endpoint.h"
#include "wire/crc.h"
#include "wire/icrc_run.h"

uint seeds = 4;
module_param(seeds, uint, 0444);
MODULE_PARM_DESC(seeds, "How many seeds each property tries");

uint only_seed;
module_param_named(seed, only_seed, uint, 0444);
MODULE_PARM_DESC(seed, "Try this seed alone");

uint only_row;
module_param_named(row, only_row, uint, 0444);
MODULE_PARM_DESC(row, "Of a table of scenarios, run only this one, from 1");

static int __init sroce_kunit_init(void)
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
	err = vnet_hosts_init();
	if (err)
		goto exit_workers;
	return 0;

exit_workers:
	sroce_workers_exit();
exit_qps:
	sroce_qps_exit();
	return err;
}

static void __exit sroce_kunit_exit(void)
{
	vnet_hosts_exit();
	sroce_workers_exit();
	sroce_qps_exit();
	sroce_pages_exit();
}

module_init(sroce_kunit_init);
module_exit(sroce_kunit_exit);

MODULE_DESCRIPTION("KUnit tests for sroce");
MODULE_LICENSE("Dual BSD/GPL");
