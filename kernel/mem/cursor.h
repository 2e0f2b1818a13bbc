/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The one way to registered memory: a cursor walks a scatter list, checks each
 * element against its key, and yields pieces that the CPU can address. It
 * keeps hold of the last region, so a batch costs one key lookup. It may also
 * keep a pager's last piece, so it lives within one RCU section.
 */
#ifndef SROCE_MEM_CURSOR_H
#define SROCE_MEM_CURSOR_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

#include "pager.h"
#include "region.h"

struct sroce_cursor {
	struct sroce_id_table *keys;
	u32 qpn;
	struct sroce_fault *fault; /* where absent memory is reported */
	struct sroce_region *region;
	const struct sroce_extent *extent; /* of that region, as last used */
	/* From offset in the region on, cleared bytes are permitted and in RAM. */
	u32 cleared;
	/* Or io_cleared bytes are permitted and in a device, from io on. */
	u32 io_cleared;
	u64 offset;
	struct sroce_piece io;

	const struct ib_pd *pd;
	const struct sroce_sge *sge;
	u32 sge_offset;
	u32 access;
};

/* The next step checks the key again, and looks the memory up. */
static inline void sroce_cursor_forget(struct sroce_cursor *cursor)
{
	cursor->cleared = 0;
	cursor->io_cleared = 0;
}

static inline void sroce_cursor_init(struct sroce_cursor *cursor,
				     struct sroce_id_table *keys, u32 qpn,
				     struct sroce_fault *fault)
{
	cursor->keys = keys;
	cursor->qpn = qpn;
	cursor->fault = fault;
	cursor->region = NULL;
	sroce_cursor_forget(cursor);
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
	sroce_cursor_forget(cursor);
}

/* Only a WRITE's receiver has no completion to wait for, and polls on bytes. */
static inline bool
sroce_cursor_is_placing_write(const struct sroce_cursor *cursor)
{
	return cursor->access == IB_ACCESS_REMOTE_WRITE;
}

/* Whether the list's first @count elements may all be used. */
bool sroce_cursor_check(struct sroce_cursor *cursor, u32 count);
/* Whether @key grants the cursor's access to anything at all. */
bool sroce_cursor_check_key(struct sroce_cursor *cursor, u32 key);

/*
 * A shortcut for a whole element, which is not empty: its address, if the region
 * that the cursor holds permits it, and has it in one piece of RAM. Otherwise
 * NULL, and the cursor's other calls will tell. The cursor needs a seek after it.
 */
static __always_inline void *sroce_cursor_map(struct sroce_cursor *cursor,
					      const struct ib_pd *pd,
					      const struct sroce_sge *sge,
					      u32 access)
{
	const struct sroce_extent *extent = cursor->extent;
	const struct sroce_region *region = cursor->region;
	const struct sroce_grant *grant;
	u64 offset;

	if (!region || region->key != sge->lkey)
		return NULL;
	grant = &region->grant;
	if (!sroce_grant_allows(grant, pd, access) ||
	    !sroce_grant_covers(grant, sge->addr, sge->length) ||
	    grant->extents->pager)
		return NULL;

	offset = sge->addr - grant->iova + grant->offset;
	if (offset < extent->offset || offset >= extent[1].offset) {
		extent = offset == extent[1].offset ?
				 extent + 1 :
				 sroce_extents_find(grant->extents, offset);
		cursor->extent = extent;
	}
	if (sge->length > extent[1].offset - offset)
		return NULL;
	return extent->addr + (offset - extent->offset);
}

u32 sroce_cursor_find_next(struct sroce_cursor *cursor, u32 want,
			   struct sroce_piece *piece);

/* sroce_cursor_next() within the cleared bytes, where it cannot fail. */
static inline u32 sroce_cursor_step(struct sroce_cursor *cursor, u32 want,
				    struct sroce_piece *piece)
{
	const struct sroce_extent *extent = cursor->extent;
	u64 offset = cursor->offset;

	if (offset == extent[1].offset)
		cursor->extent = ++extent;
	want = min_t(u64, want, extent[1].offset - offset);
	*piece = sroce_ram(extent->addr + (offset - extent->offset));
	cursor->offset += want;
	cursor->sge_offset += want;
	cursor->cleared -= want;
	return want;
}

/* The same within the io_cleared bytes, which are all one piece. */
static inline struct sroce_piece
sroce_cursor_step_io(struct sroce_cursor *cursor, u32 len)
{
	struct sroce_piece piece = cursor->io;

	cursor->io.addr += len;
	cursor->sge_offset += len;
	cursor->io_cleared -= len;
	return piece;
}

/* That of the last piece, which was a device's. */
static inline struct sroce_pager *
sroce_cursor_pager(const struct sroce_cursor *cursor)
{
	return cursor->region->grant.extents->pager;
}

/*
 * Step over the next piece, of at most @want bytes, and return its length. The
 * list must have a byte left, and @want is not 0. The piece stays usable until
 * the next call on this cursor. 0 means that it may not be touched or, if the
 * cursor's fault is now pending, not yet.
 */
static inline u32 sroce_cursor_next(struct sroce_cursor *cursor, u32 want,
				    struct sroce_piece *piece)
{
	if (want <= cursor->cleared)
		return sroce_cursor_step(cursor, want, piece);
	if (likely(want > cursor->io_cleared))
		return sroce_cursor_find_next(cursor, want, piece);
	*piece = sroce_cursor_step_io(cursor, want);
	return want;
}

#endif
