/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * This folder has every difference between the supported kernels. The rest of
 * the module is written for the newest. SROCE_HAVE_* comes from compiling
 * probes.c, since a version number does not say what has been backported.
 */
#ifndef SROCE_COMPAT_H
#define SROCE_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/random.h>
#include <linux/skbuff.h>
#include <net/ip6_fib.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#include "sroce-probes.h"

#ifdef CONFIG_PREEMPT_RT
#error "sroce does not support PREEMPT_RT kernels"
#endif

#ifndef CONFIG_INFINIBAND_VIRT_DMA
#error "sroce needs a kernel with CONFIG_INFINIBAND and without CONFIG_HIGHMEM"
#endif

#ifndef struct_size_t
#define struct_size_t(type, member, count) \
	struct_size((type *)NULL, member, count)
#endif

#ifndef dst_rt6_info
#define dst_rt6_info(entry) container_of(entry, struct rt6_info, dst)
#endif

#ifndef SROCE_HAVE_SKB_LEN_ADD
static inline void skb_len_add(struct sk_buff *skb, int delta)
{
	skb->len += delta;
	skb->data_len += delta;
	skb->truesize += delta;
}
#endif

#ifndef SROCE_HAVE_GET_RANDOM_U8
#define get_random_u8() ((u8)get_random_u32())
#endif

#ifndef SROCE_HAVE_GET_RANDOM_U16
#define get_random_u16() ((u16)get_random_u32())
#endif

#ifndef SROCE_HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags) ((vma)->vm_flags |= (flags))
#endif

#ifndef SROCE_HAVE_VIRT_DMA_TO_PTR
#define ib_virt_dma_to_ptr(address) ((void *)(uintptr_t)(address))
#endif

#ifndef SROCE_HAVE_REGISTERED_EVENT_HANDLER
#define registered_event_handler event_handler
#endif

#ifndef SROCE_HAVE_ATOMIC_WRITE
#define IB_WR_ATOMIC_WRITE 15
#define IB_WC_ATOMIC_WRITE 9
#define IB_DEVICE_ATOMIC_WRITE BIT_ULL(40)
#endif

/* Such a core registers no memory for flushes, so we do not offer them. */
#ifndef SROCE_HAVE_FLUSH
#define IB_WR_FLUSH 14
#define IB_WC_FLUSH 8
#define IB_FLUSH_GLOBAL BIT(0)
#define IB_FLUSH_PERSISTENT BIT(1)
#define IB_FLUSH_MR 1
#define IB_ACCESS_FLUSH_GLOBAL BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT BIT(9)
#define IB_DEVICE_FLUSH_GLOBAL 0
#endif

#ifdef SROCE_HAVE_CQ_BUNDLE
#define sroce_cq_attrs uverbs_attr_bundle
#define sroce_cq_udata(attrs) ((attrs) ? &(attrs)->driver_udata : NULL)
#else
#define sroce_cq_attrs ib_udata
#define sroce_cq_udata(attrs) (attrs)
#endif

#ifdef SROCE_HAVE_DMABUF_UDATA
#define sroce_dmabuf_attrs ib_udata
#else
#define sroce_dmabuf_attrs uverbs_attr_bundle
#endif

#ifndef SROCE_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifndef SROCE_HAVE_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

/* Without it, a device starts in the initial namespace. */
#ifndef ib_alloc_device_with_net
#define ib_alloc_device_with_net(type, member, net) \
	((void)(net), ib_alloc_device(type, member))
#endif

#ifndef SROCE_HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif

#ifdef SROCE_HAVE_UNSIGNED_CQ_SIZE
#define SROCE_CQ_SIZE_TYPE unsigned int
#else
#define SROCE_CQ_SIZE_TYPE int
#endif

#ifdef SROCE_HAVE_DMAH
#define SROCE_DMAH_PARAMETER struct ib_dmah *dmah,
#define SROCE_DMAH_GIVEN dmah
#else
#define SROCE_DMAH_PARAMETER
#define SROCE_DMAH_GIVEN false
#endif

#ifdef SROCE_HAVE_INVALIDATE_MAPPINGS
#define SROCE_DMABUF_MOVED invalidate_mappings
#else
#define SROCE_DMABUF_MOVED move_notify
#endif

#ifdef SROCE_HAVE_NAMESPACE_STRINGS
#define SROCE_IMPORT_NS(name) MODULE_IMPORT_NS(#name)
#else
#define SROCE_IMPORT_NS(name) MODULE_IMPORT_NS(name)
#endif

/* Or rdma-core's udev rule renames the link after the NIC's PCI address. */
static inline void sroce_keep_name(struct ib_device *ibdev)
{
#ifdef SROCE_HAVE_NAME_ASSIGN_TYPE
	ibdev->name_assign_type = RDMA_NAME_ASSIGN_TYPE_USER;
#endif
}

/* A core that reports port events leaves them to a driver with this hook. */
#ifdef SROCE_HAVE_REPORT_PORT_EVENT
static inline void sroce_ignore_port_event(struct ib_device *ibdev,
					   struct net_device *netdev,
					   unsigned long event)
{
}

#define SROCE_OWN_PORT_EVENTS .report_port_event = sroce_ignore_port_event,
#else
#define SROCE_OWN_PORT_EVENTS
#endif

#endif
