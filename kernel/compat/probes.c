// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Compiled once for each PROBE_* below, and never linked. SROCE_HAVE_* is
 * defined for those that compile, also in the probes that follow. Each tests
 * one interface, because distributions backport them one at a time.
 */

#include <linux/dma-buf.h>
#include <linux/hrtimer.h>
#include <linux/module.h>
#include <linux/random.h>
#include <net/genetlink.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

void probe(const struct ib_device_ops *ops);

void probe(const struct ib_device_ops *ops)
{
#ifdef PROBE_SKB_LEN_ADD
	(void)skb_len_add;
#endif
#ifdef PROBE_GET_RANDOM_U8
	(void)get_random_u8;
#endif
#ifdef PROBE_GET_RANDOM_U16
	(void)get_random_u16;
#endif
#ifdef PROBE_ATOMIC_WRITE
	(void)IB_WR_ATOMIC_WRITE;
#endif
#ifdef PROBE_FLUSH
	(void)IB_WR_FLUSH;
#endif
#ifdef PROBE_VM_FLAGS_SET
	(void)vm_flags_set;
#endif
#ifdef PROBE_VIRT_DMA_TO_PTR
	(void)ib_virt_dma_to_ptr;
#endif
#ifdef PROBE_GENL_INFO_DUMP
	(void)genl_info_dump;
#endif
#ifdef PROBE_SYSTEM_BH_WQ
	(void)system_bh_wq;
#endif
#ifdef PROBE_DISABLE_WORK
	(void)disable_work_sync;
#endif
#ifdef PROBE_FOLLOW_PTE_IN_VMA
	follow_pte((struct vm_area_struct *)ops, 0, NULL, NULL);
#endif
#ifdef PROBE_FOLLOW_PFNMAP
	(void)follow_pfnmap_start;
#endif
#ifdef PROBE_REGISTERED_EVENT_HANDLER
	(void)offsetof(struct ib_qp, registered_event_handler);
#endif
#ifdef PROBE_CQ_BUNDLE
	ops->create_cq(NULL, NULL, (struct uverbs_attr_bundle *)ops);
#endif
#ifdef PROBE_DMAH
	ops->reg_user_mr(NULL, 0, 0, 0, 0, NULL, NULL);
#endif
#ifdef PROBE_DMABUF_UDATA
	ops->reg_user_mr_dmabuf(NULL, 0, 0, 0, 0, 0,
#ifdef SROCE_HAVE_DMAH
				NULL,
#endif
				(struct ib_udata *)ops);
#endif
#ifdef PROBE_HRTIMER_SETUP
	(void)hrtimer_setup;
#endif
#ifdef PROBE_UMEM_GET_VA
	(void)ib_umem_get_va;
#endif
#ifdef PROBE_RESIZE_USER_CQ
	(void)ops->resize_user_cq;
#endif
#ifdef PROBE_UNSIGNED_CQ_SIZE
#ifndef SROCE_HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif
	int (*resize)(struct ib_cq *cq, unsigned int entries,
		      struct ib_udata *udata) = ops->resize_user_cq;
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
#ifdef PROBE_NAME_ASSIGN_TYPE
	(void)offsetof(struct ib_device, name_assign_type);
#endif
#ifdef PROBE_REPORT_PORT_EVENT
	(void)ops->report_port_event;
#endif
}
