/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where a region's bytes are: runs of memory that the CPU can address. */
#ifndef SROCE_MEM_EXTENTS_H
#define SROCE_MEM_EXTENTS_H

#include <linux/types.h>

/* An extent ends at the offset of the one after it. */
struct sroce_extent {
	u64 offset;
	void *addr;
};

/* Some bytes in a row. In a device's memory, the address is an __iomem one. */
struct sroce_piece {
	void *addr;
	bool io;
	bool vectors; /* a device's, which SSE may read and write */
	bool streams; /* a device's, which streaming loads may read */
	bool ascending; /* it is to be filled in the order of ascending.h */
};

static inline struct sroce_piece sroce_ram(const void *addr)
{
	return (struct sroce_piece){ .addr = (void *)addr };
}

struct sroce_pager;

struct sroce_extents {
	/* For memory that comes and goes, this stands in for the table. */
	struct sroce_pager *pager;
	struct sroce_extent *table; /* count extents, and an end marker */
	u32 count;
	u32 capacity;
};

int sroce_extents_init(struct sroce_extents *extents, u32 capacity);
void sroce_extents_destroy(struct sroce_extents *extents);
int sroce_extents_grow(struct sroce_extents *extents);
int sroce_extents_append(struct sroce_extents *extents, void *addr, u64 len);

/* @offset is below sroce_extents_len(). */
const struct sroce_extent *
sroce_extents_find(const struct sroce_extents *extents, u64 offset);

static inline u64 sroce_extents_len(const struct sroce_extents *extents)
{
	return extents->table[extents->count].offset;
}

#endif
