// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The key table, and the life of a region in it. */

#include <linux/random.h>
#include <linux/slab.h>

#include "../compat/compat.h"
#include "region.h"

struct sroce_region *sroce_region_create(struct sroce_id_table *keys,
					 const struct ib_pd *pd,
					 enum sroce_region_kind kind)
{
	struct sroce_region *region;
	int err;

	region = kzalloc(sizeof(*region), GFP_KERNEL_ACCOUNT);
	if (!region)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&region->change_lock);
	rwlock_init(&region->lock);
	err = sroce_id_add_random(keys, &region->id);
	if (err) {
		kfree(region);
		return ERR_PTR(err);
	}

	spin_lock_bh(&region->change_lock);
	region->key = region->id.value << SROCE_KEY_INDEX_SHIFT |
		      get_random_u8();
	region->grant.pd = pd;
	region->kind = kind;
	spin_unlock_bh(&region->change_lock);
	return region;
}

int sroce_region_destroy(struct sroce_id_table *keys,
			 struct sroce_region *region)
{
	int err = sroce_region_grant(region, NULL);

	if (err)
		return err;
	sroce_id_remove(keys, &region->id);
	kfree_rcu(region, rcu);
	return 0;
}

/* Replaces what the region grants, for good. NULL grants nothing. */
int sroce_region_grant(struct sroce_region *region,
		       const struct sroce_grant *grant)
{
	bool busy;

	spin_lock_bh(&region->change_lock);
	busy = atomic_read(&region->windows);
	if (!busy) {
		region->kind = SROCE_REGION_FIXED;
		sroce_region_revoke(region);
		if (grant)
			sroce_region_set(region, grant, region->key);
	}
	spin_unlock_bh(&region->change_lock);
	return busy ? -EBUSY : 0;
}

void sroce_region_set(struct sroce_region *region,
		      const struct sroce_grant *grant, u32 key)
{
	lockdep_assert_held(&region->change_lock);
	write_lock(&region->lock);
	region->grant = *grant;
	region->key = key;
	WRITE_ONCE(region->valid, true);
	write_unlock(&region->lock);
}

void sroce_region_revoke(struct sroce_region *region)
{
	struct sroce_region *parent = region->grant.parent;

	lockdep_assert_held(&region->change_lock);
	/*
	 * Readers in softirq context overtake a waiting writer, so clear
	 * valid first: new readers then stay away from the lock.
	 */
	WRITE_ONCE(region->valid, false);
	write_lock(&region->lock);
	region->grant.parent = NULL;
	write_unlock(&region->lock);
	if (parent)
		atomic_dec(&parent->windows);
}

struct sroce_region *sroce_region_find(struct sroce_id_table *keys, u32 key)
{
	struct sroce_id *id = sroce_id_find(keys, key >> SROCE_KEY_INDEX_SHIFT);

	return id ? container_of(id, struct sroce_region, id) : NULL;
}

/*
 * The valid region with this key, held until sroce_region_put(), or NULL.
 * The caller stays in one RCU section with softirqs off for all that time.
 */
struct sroce_region *sroce_region_get(struct sroce_id_table *keys, u32 key)
{
	struct sroce_region *region = sroce_region_find(keys, key);

	lockdep_assert_in_softirq();
	if (!region || !READ_ONCE(region->valid))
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
