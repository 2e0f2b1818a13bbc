// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The suites in this folder run when this module is loaded. */

#include <linux/module.h>

#include "net/pages.h"
#include "transport/engine/qp_create.h"
#include "wire/crc.h"

static int __init sroce_kunit_init(void)
{
	sroce_crc_init();
	return sroce_qps_init();
}

static void __exit sroce_kunit_exit(void)
{
	sroce_qps_exit();
	sroce_pages_exit();
}

module_init(sroce_kunit_init);
module_exit(sroce_kunit_exit);

MODULE_DESCRIPTION("KUnit tests for sroce");
MODULE_LICENSE("Dual BSD/GPL");
