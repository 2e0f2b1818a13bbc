// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds and searches extent tables. */

#include <linux/bsearch.h>

#include "alloc.h"
#include "extents.h"

int sroce_extents_init(struct sroce_extents *extents, u32 capacity)
{
	extents->count = 0;
	extents->capacity = capacity;
	extents->table = sroce_alloc_array((size_t)capacity + 1,
					   sizeof(*extents->table));
	return extents->table ? 0 : -ENOMEM;
}

void sroce_extents_destroy(struct sroce_extents *extents)
{
	kvfree(extents->table);
}

int sroce_extents_grow(struct sroce_extents *extents)
{
	struct sroce_extents larger = {};

	if (sroce_extents_init(&larger, 2 * extents->capacity))
		return -ENOMEM;
	memcpy(larger.table, extents->table,
	       (extents->count + 1) * sizeof(*extents->table));
	swap(extents->table, larger.table);
	extents->capacity = larger.capacity;
	sroce_extents_destroy(&larger);
	return 0;
}

int sroce_extents_append(struct sroce_extents *extents, void *addr, u64 len)
{
	struct sroce_extent *end = &extents->table[extents->count];

	if (!len)
		return 0;
	if (extents->count &&
	    end[-1].addr + (end->offset - end[-1].offset) == addr) {
		end->offset += len;
		return 0;
	}
	if (extents->count == extents->capacity)
		return -ENOSPC;
	end->addr = addr;
	end[1].offset = end->offset + len;
	extents->count++;
	return 0;
}

static int compare_extent(const void *key, const void *element)
{
	const struct sroce_extent *extent = element;
	u64 offset = *(const u64 *)key;

	if (offset < extent->offset)
		return -1;
	return offset >= extent[1].offset;
}

const struct sroce_extent *
sroce_extents_find(const struct sroce_extents *extents, u64 offset)
{
	return __inline_bsearch(&offset, extents->table, extents->count,
				sizeof(*extents->table), compare_extent);
}
