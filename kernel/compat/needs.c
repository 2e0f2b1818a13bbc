// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Interfaces from after Linux 5.15 that have no fallback. A kernel is refused
 * if this does not compile with each NEEDS_* below. It is never linked.
 */

#include <linux/dma-resv.h>
#include <linux/mm.h>
#include <net/genetlink.h>
#include <rdma/ib_verbs.h>

void needs(struct genl_info *info);

void needs(struct genl_info *info)
{
#ifdef NEEDS_folio_mark_dirty
	(void)folio_mark_dirty;
#endif
#ifdef NEEDS_rdma_stat_desc
	(void)sizeof(struct rdma_stat_desc);
#endif
#ifdef NEEDS_rdma_get_udp_sport
	(void)rdma_get_udp_sport;
#endif
#ifdef NEEDS_size_mul
	(void)size_mul(0, 0);
#endif
#ifdef NEEDS_kernel_cap_flags
	(void)offsetof(struct ib_device_attr, kernel_cap_flags);
#endif
#ifdef NEEDS_DMA_RESV_USAGE_KERNEL
	(void)DMA_RESV_USAGE_KERNEL;
#endif
#ifdef NEEDS_GSO_LEGACY_MAX_SIZE
	(void)GSO_LEGACY_MAX_SIZE;
#endif
#ifdef NEEDS_NL_REQ_ATTR_CHECK
	(void)NL_REQ_ATTR_CHECK(info->extack, NULL, info->attrs, 0);
#endif
#ifdef NEEDS_GENL_REQ_ATTR_CHECK
	(void)GENL_REQ_ATTR_CHECK(info, 0);
#endif
}
