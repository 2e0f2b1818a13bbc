/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A region is what a key grants: a range of addresses, to one protection
 * domain, with certain rights. A key is its region's number in the key table
 * and, below that, a random byte.
 */
#ifndef SROCE_MEM_REGION_H
#define SROCE_MEM_REGION_H

#include <linux/spinlock.h>

#include "extents.h"
#include "id_table.h"

#define SROCE_KEY_INDEX_SHIFT 8

struct ib_pd;

struct sroce_grant {
	const struct ib_pd *pd;
	u64 iova;
	u64 length;
	u32 access; /* IB_ACCESS_* */
	const struct sroce_extents *extents;
};

struct sroce_region {
	struct sroce_id id;
	/* Read-held while the memory is touched. Guards all below. */
	rwlock_t lock;
	bool valid;
	u32 key;
	struct sroce_grant grant;
	struct rcu_head rcu;
};

/* A new region has a key, and grants nothing yet. */
struct sroce_region *sroce_region_create(struct sroce_id_table *keys);
void sroce_region_destroy(struct sroce_id_table *keys,
			  struct sroce_region *region);

void sroce_region_grant(struct sroce_region *region,
			const struct sroce_grant *grant);
/* When this returns, nobody is touching the memory through the region. */
void sroce_region_revoke(struct sroce_region *region);

struct sroce_region *sroce_region_get(struct sroce_id_table *keys, u32 key);
void sroce_region_put(struct sroce_region *region);

#endif
