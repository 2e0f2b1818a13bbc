// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fast registration, binding and invalidation (IBTA volume 1, 10.6.3, 10.6.7). */

#include <rdma/ib_verbs.h>

#include "rekey.h"

#define REMOTE_CHANGES (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)
#define REMOTE_ACCESS (REMOTE_CHANGES | IB_ACCESS_REMOTE_READ)

static bool register_staged(struct sroce_region *region,
			    const struct sroce_key_user *user,
			    const struct sroce_send_wqe *wqe)
{
	struct sroce_fast_map *map = region->map;
	struct sroce_grant grant = {
		.pd = user->pd,
		.iova = wqe->bind.addr,
		.length = wqe->bind.length,
		.access = wqe->bind.access | SROCE_ACCESS_LOCAL_READ,
	};

	if (region->kind != SROCE_REGION_FAST || region->grant.pd != user->pd)
		return false;
	/* Some consumers register again without invalidating. */
	if (region->valid)
		sroce_region_revoke(region);
	map->live.count = READ_ONCE(map->staged.count);
	memcpy(map->live.table, map->staged.table,
	       (map->live.count + 1) * sizeof(*map->live.table));
	if (grant.length > sroce_extents_len(&map->live))
		return false;
	grant.extents = &map->live;
	sroce_region_set(region, &grant, wqe->bind.key);
	return true;
}

bool sroce_key_register(const struct sroce_key_user *user,
			const struct sroce_send_wqe *wqe)
{
	struct sroce_region *region =
		sroce_region_find(user->keys, wqe->bind.key);
	bool done;

	if (!region)
		return false;
	spin_lock(&region->change_lock);
	done = register_staged(region, user, wqe);
	spin_unlock(&region->change_lock);
	return done;
}

/* Fills in the window's memory, and keeps the MR from going away. */
static bool hold_parent_mr(struct sroce_grant *grant,
			   struct sroce_id_table *keys,
			   const struct sroce_send_wqe *wqe)
{
	struct sroce_region *mr = sroce_region_find(keys, wqe->bind.mr_lkey);
	u32 needed = IB_ACCESS_MW_BIND;

	if (!mr)
		return false;
	if (grant->access & REMOTE_CHANGES)
		needed |= IB_ACCESS_LOCAL_WRITE;

	spin_lock(&mr->change_lock);
	if (mr->kind == SROCE_REGION_FIXED && mr->valid &&
	    mr->key == wqe->bind.mr_lkey && mr->grant.pd == grant->pd &&
	    !(needed & ~mr->grant.access) &&
	    sroce_grant_covers(&mr->grant, wqe->bind.addr, grant->length)) {
		atomic_inc(&mr->windows);
		grant->parent = mr;
		grant->extents = mr->grant.extents;
		grant->offset = wqe->bind.addr - mr->grant.iova;
	}
	spin_unlock(&mr->change_lock);
	return grant->parent;
}

/* A window of type 1 is rebound or, by an empty range, unbound at any time. */
static bool may_bind(const struct sroce_region *window,
		     const struct sroce_grant *grant, bool zero_based)
{
	if (window->grant.pd != grant->pd)
		return false;
	if (window->kind == SROCE_REGION_WINDOW_1)
		return !zero_based;
	return window->kind == SROCE_REGION_WINDOW_2 && !window->valid &&
	       grant->length;
}

bool sroce_key_bind(const struct sroce_key_user *user,
		    const struct sroce_send_wqe *wqe)
{
	struct sroce_region *window =
		sroce_region_find(user->keys, wqe->bind.key);
	bool zero_based = wqe->bind.access & IB_ZERO_BASED;
	struct sroce_grant grant = {
		.pd = user->pd,
		.iova = zero_based ? 0 : wqe->bind.addr,
		.length = wqe->bind.length,
		.access = wqe->bind.access & REMOTE_ACCESS,
	};
	bool allowed;

	if (!window ||
	    (grant.length && !hold_parent_mr(&grant, user->keys, wqe)))
		return false;

	spin_lock(&window->change_lock);
	allowed = may_bind(window, &grant, zero_based);
	if (allowed) {
		if (window->kind == SROCE_REGION_WINDOW_2)
			grant.qpn = user->qpn;
		sroce_region_revoke(window);
		if (grant.length)
			sroce_region_set(window, &grant, wqe->bind.key);
	}
	spin_unlock(&window->change_lock);

	if (!allowed && grant.parent)
		atomic_dec(&grant.parent->windows);
	return allowed;
}

static bool may_invalidate(const struct sroce_region *region,
			   const struct sroce_key_user *user, u32 key,
			   bool remote)
{
	const struct sroce_grant *grant = &region->grant;

	if (grant->pd != user->pd || (region->kind != SROCE_REGION_FAST &&
				      region->kind != SROCE_REGION_WINDOW_2))
		return false;
	if (!region->valid)
		return !remote;
	if (remote && (!(grant->access & REMOTE_ACCESS) ||
		       (grant->qpn && grant->qpn != user->qpn)))
		return false;
	return region->key == key;
}

bool sroce_key_invalidate(const struct sroce_key_user *user, u32 key,
			  bool remote)
{
	struct sroce_region *region = sroce_region_find(user->keys, key);
	bool allowed;

	if (!region)
		return false;
	spin_lock(&region->change_lock);
	allowed = may_invalidate(region, user, key, remote);
	if (allowed)
		sroce_region_revoke(region);
	spin_unlock(&region->change_lock);
	return allowed;
}
