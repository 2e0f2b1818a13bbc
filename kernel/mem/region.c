// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The key table, and the life of a region in it. */

#include <linux/random.h>
#include <linux/slab.h>

#include "region.h"

struct sroce_region *sroce_region_create(struct sroce_id_table *keys)
{
	struct sroce_region *region;
	int err;

	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (!region)
		return ERR_PTR(-ENOMEM);
	rwlock_init(&region->lock);
	err = sroce_id_add_random(keys, &region->id);
	if (err) {
		kfree(region);
		return ERR_PTR(err);
	}
	region->key = region->id.value << SROCE_KEY_INDEX_SHIFT |
		      get_random_u8();
	return region;
}

void sroce_region_destroy(struct sroce_id_table *keys,
			  struct sroce_region *region)
{
	sroce_id_remove(keys, &region->id);
	sroce_region_revoke(region);
	kfree_rcu(region, rcu);
}

void sroce_region_grant(struct sroce_region *region,
			const struct sroce_grant *grant)
{
	write_lock_bh(&region->lock);
	region->grant = *grant;
	WRITE_ONCE(region->valid, true);
	write_unlock_bh(&region->lock);
}

void sroce_region_revoke(struct sroce_region *region)
{
	/*
	 * Readers in softirq context overtake a waiting writer, so a busy
	 * region must turn them away before its lock can be had.
	 */
	WRITE_ONCE(region->valid, false);
	write_lock_bh(&region->lock);
	WRITE_ONCE(region->valid, false);
	write_unlock_bh(&region->lock);
}

/*
 * The valid region with this key, held until sroce_region_put(), or NULL.
 * The caller stays in one RCU section with softirqs off for all that time.
 */
struct sroce_region *sroce_region_get(struct sroce_id_table *keys, u32 key)
{
	struct sroce_id *id = sroce_id_find(keys, key >> SROCE_KEY_INDEX_SHIFT);
	struct sroce_region *region;

	lockdep_assert_in_softirq();
	if (!id)
		return NULL;
	region = container_of(id, struct sroce_region, id);
	if (!READ_ONCE(region->valid))
		return NULL;

	read_lock(&region->lock);
	/* Whether the lock is held is in the result, which sparse can't see. */
	__release(&region->lock);
	if (READ_ONCE(region->valid) && region->key == key)
		return region;
	sroce_region_put(region);
	return NULL;
}

void sroce_region_put(struct sroce_region *region)
{
	__acquire(&region->lock);
	read_unlock(&region->lock);
}
