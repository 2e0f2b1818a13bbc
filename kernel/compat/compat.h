/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Every difference between the supported kernels. The rest of the module is
 * written for the newest. SROCE_HAVE_* comes from compiling probes.c, since a
 * distribution's version number does not say what it has backported.
 */
#ifndef SROCE_COMPAT_H
#define SROCE_COMPAT_H

#include <linux/hrtimer.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#include "sroce-probes.h"

#ifdef CONFIG_PREEMPT_RT
#error "sroce does not support PREEMPT_RT kernels"
#endif

#ifndef CONFIG_INFINIBAND_VIRT_DMA
#error "sroce needs a kernel with CONFIG_INFINIBAND and without CONFIG_HIGHMEM"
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

#ifdef SROCE_HAVE_RESIZE_USER_CQ
#define SROCE_CQ_SIZE_TYPE unsigned int
#else
#define SROCE_CQ_SIZE_TYPE int
#define resize_user_cq resize_cq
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
