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

/* Every MR grants this, and no window does. It is beside IB_ACCESS_*. */
#define SROCE_ACCESS_LOCAL_READ BIT(31)

struct ib_pd;

enum sroce_region_kind {
	SROCE_REGION_FIXED, /* work requests cannot change it */
	SROCE_REGION_FAST,
	SROCE_REGION_WINDOW_1,
	SROCE_REGION_WINDOW_2,
};

struct sroce_grant {
	const struct ib_pd *pd;
	u64 iova;
	u64 length;
	u32 access; /* IB_ACCESS_* */
	u32 qpn; /* if only this QP may use it */
	const struct sroce_extents *extents;
	/* A window's MR, and how far into its extents the window starts. */
	struct sroce_region *parent;
	u64 offset;
};

struct sroce_region {
	struct sroce_id id;
	/* Serialises changes. It is never taken under a region's lock. */
	spinlock_t change_lock;
	u8 kind;
	atomic_t windows; /* bound to this region; rises under change_lock */
	struct sroce_fast_map *map; /* of a fast region */

	/* Read-held while the memory is touched. Changes below take both. */
	rwlock_t lock;
	bool valid;
	u32 key;
	struct sroce_grant grant;
	struct rcu_head rcu;
};

/* A new region has a key, and grants nothing yet. */
struct sroce_region *sroce_region_create(struct sroce_id_table *keys,
					 const struct ib_pd *pd,
					 enum sroce_region_kind kind);
/* These two fail with -EBUSY while a window is bound to the region. */
int sroce_region_destroy(struct sroce_id_table *keys,
			 struct sroce_region *region);
int sroce_region_grant(struct sroce_region *region,
		       const struct sroce_grant *grant);

/* These two are for the holder of change_lock. */
void sroce_region_set(struct sroce_region *region,
		      const struct sroce_grant *grant, u32 key);
/* When this returns, nobody is touching the memory through the region. */
void sroce_region_revoke(struct sroce_region *region);

/* Under RCU. The key's low byte is ignored. */
struct sroce_region *sroce_region_find(struct sroce_id_table *keys, u32 key);

static inline bool sroce_grant_allows(const struct sroce_grant *grant,
				      const struct ib_pd *pd, u32 access)
{
	return grant->pd == pd && !(access & ~grant->access);
}

static inline bool sroce_grant_covers(const struct sroce_grant *grant, u64 addr,
				      u64 length)
{
	return addr >= grant->iova && length <= grant->length &&
	       addr - grant->iova <= grant->length - length;
}

struct sroce_region *sroce_region_get(struct sroce_id_table *keys, u32 key);
void sroce_region_put(struct sroce_region *region);

#endif
