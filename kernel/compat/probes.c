// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Compiled once for each PROBE_* below, and never linked. SROCE_HAVE_* is
 * defined for those that compile.
 */

#include <linux/dma-buf.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

void probe(const struct ib_device_ops *ops);

void probe(const struct ib_device_ops *ops)
{
#ifdef PROBE_HRTIMER_SETUP
	(void)hrtimer_setup;
#endif
#ifdef PROBE_UMEM_GET_VA
	(void)ib_umem_get_va;
#endif
#ifdef PROBE_RESIZE_USER_CQ
	(void)ops->resize_user_cq;
#endif
#ifdef PROBE_DMAH
	ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
#endif
#ifdef PROBE_INVALIDATE_MAPPINGS
	(void)offsetof(struct dma_buf_attach_ops, invalidate_mappings);
#endif
#ifdef PROBE_NAMESPACE_STRINGS
#undef MODULE_INFO
#define MODULE_INFO(tag, text) \
	static_assert(sizeof(text) == sizeof("NAME"), #tag)
	MODULE_IMPORT_NS("NAME");
#endif
#ifdef PROBE_REPORT_PORT_EVENT
	(void)ops->report_port_event;
#endif
}
