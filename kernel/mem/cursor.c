// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection checks and address translation for the data path. */

#include <linux/minmax.h>

#include "cursor.h"

void sroce_cursor_release(struct sroce_cursor *cursor)
{
	if (cursor->region)
		sroce_region_put(cursor->region);
	cursor->region = NULL;
}

static noinline bool switch_region(struct sroce_cursor *cursor, u32 key)
{
	sroce_cursor_release(cursor);
	cursor->region = sroce_region_get(cursor->keys, key);
	if (cursor->region && cursor->region->grant.pd != cursor->pd)
		sroce_cursor_release(cursor);
	if (!cursor->region)
		return false;
	cursor->extent = cursor->region->grant.extents->table;
	return true;
}

static __always_inline bool permits(struct sroce_cursor *cursor,
				    const struct sroce_sge *sge, u32 access)
{
	const struct sroce_grant *grant;

	if ((!cursor->region || cursor->region->key != sge->lkey) &&
	    !switch_region(cursor, sge->lkey))
		return false;
	grant = &cursor->region->grant;
	return !(access & ~grant->access) && sge->addr >= grant->iova &&
	       sge->length <= grant->length &&
	       sge->addr - grant->iova <= grant->length - sge->length;
}

bool sroce_cursor_check(struct sroce_cursor *cursor,
			const struct sroce_sge *sge, u32 count, u32 access)
{
	/* An empty element touches nothing, whatever its key. */
	for (; count; count--, sge++)
		if (sge->length && !permits(cursor, sge, access))
			return false;
	return true;
}

/*
 * Step over the next piece, of at most @want bytes, and return its length, or
 * 0 if it may not be touched. The list must have a byte left. The piece stays
 * usable until the next call on this cursor.
 */
u32 sroce_cursor_next(struct sroce_cursor *cursor, u32 want, void **piece)
{
	const struct sroce_extent *extent;
	const struct sroce_grant *grant;
	u64 offset;

	while (cursor->sge_offset >= cursor->sge->length) {
		cursor->sge_offset -= cursor->sge->length;
		cursor->sge++;
	}
	if (!permits(cursor, cursor->sge, cursor->access))
		return 0;

	grant = &cursor->region->grant;
	offset = cursor->sge->addr - grant->iova + cursor->sge_offset;
	extent = cursor->extent;
	if (offset == extent[1].offset)
		extent++;
	else if (offset < extent->offset || offset > extent[1].offset)
		extent = sroce_extents_find(grant->extents, offset);
	cursor->extent = extent;

	want = min(want, cursor->sge->length - cursor->sge_offset);
	want = min_t(u64, want, extent[1].offset - offset);
	cursor->sge_offset += want;
	*piece = extent->addr + (offset - extent->offset);
	return want;
}
