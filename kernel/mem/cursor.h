/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The one way to registered memory: a cursor walks a scatter list, checks each
 * element against its key, and yields pieces that the CPU can address. It
 * keeps hold of the last region, so a batch costs one key lookup.
 */
#ifndef SROCE_MEM_CURSOR_H
#define SROCE_MEM_CURSOR_H

#include <sroce-abi.h>

#include "pager.h"
#include "region.h"

struct sroce_cursor {
	struct sroce_id_table *keys;
	u32 qpn;
	struct sroce_fault *fault; /* where absent memory is reported */
	struct sroce_region *region;
	const struct sroce_extent *extent; /* of that region, as last used */

	const struct ib_pd *pd;
	const struct sroce_sge *sge;
	u32 sge_offset;
	u32 access;
};

static inline void sroce_cursor_init(struct sroce_cursor *cursor,
				     struct sroce_id_table *keys, u32 qpn,
				     struct sroce_fault *fault)
{
	cursor->keys = keys;
	cursor->qpn = qpn;
	cursor->fault = fault;
	cursor->region = NULL;
}

void sroce_cursor_release(struct sroce_cursor *cursor);

static inline void sroce_cursor_seek(struct sroce_cursor *cursor,
				     const struct ib_pd *pd,
				     const struct sroce_sge *list, u32 offset,
				     u32 access)
{
	cursor->pd = pd;
	cursor->sge = list;
	cursor->sge_offset = offset;
	cursor->access = access;
}

/* Whether the list's first @count elements may all be used. */
bool sroce_cursor_check(struct sroce_cursor *cursor, u32 count);
/* Whether @key grants the cursor's access to anything at all. */
bool sroce_cursor_check_key(struct sroce_cursor *cursor, u32 key);

u32 sroce_cursor_next(struct sroce_cursor *cursor, u32 want,
		      struct sroce_piece *piece);

#endif
