/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's one port: its link, and the objects that packets and WQEs name. */
#ifndef SROCE_QP_PORT_H
#define SROCE_QP_PORT_H

#include <linux/hashtable.h>
#include <rdma/ib_verbs.h>

#include "../../cc/params.h"
#include "../../mem/id_table.h"
#include "../../net/flow.h"

#define SROCE_GSI_QPN 1

/* Multicast groups (engine/multicast.c). */
struct sroce_groups {
	struct mutex lock; /* for changes; receivers use RCU */
	DECLARE_HASHTABLE(table, 5);
	u32 count;
};

struct sroce_port {
	struct sroce_link link;
	struct sroce_id_table qps;
	struct sroce_id_table keys;
	struct sroce_id_table destinations;
	struct sroce_id_table xrc_srqs;
	struct sroce_groups groups;
	enum ib_mtu active_mtu;
	bool active; /* as last announced; written under the RTNL */

	/* Loopback with other links, written by cross_link.c. */
	struct {
		bool allowed;
		u32 number; /* 0 until it is first allowed */
	} cross_link;

	struct sroce_cc_params cc;
	u32 rate_limit; /* for all QPs together, in kb/s; 0 for none */

	/* Written by QPs that have a limit, lost packets or a page fault. */
	atomic64_t due ____cacheline_aligned_in_smp; /* the limit's next turn */
	atomic_t ooo_bytes;
	atomic_long_t stalled_bytes; /* see backlog.h */

	struct mutex qp_list_lock; /* keeps the QPs in qp_list alive */
	struct xarray qp_list;
};

/* What an address handle leads to. Freed after an RCU grace period. */
struct sroce_destination {
	struct sroce_id id; /* only a process's are in the table */
	const struct ib_pd *pd;
	struct sroce_path path;
	bool local; /* it led to this port when it was made */
	struct rcu_head rcu;
};

#endif
