// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection checks and address translation for the data path. */

#include "cursor.h"

#define WRITING                                           \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC)
#define MAX_FAULT_BYTES SZ_2M

void sroce_cursor_release(struct sroce_cursor *cursor)
{
	if (cursor->region)
		sroce_region_put(cursor->region);
	cursor->region = NULL;
	sroce_cursor_forget(cursor);
}

static noinline bool switch_region(struct sroce_cursor *cursor, u32 key)
{
	const struct sroce_grant *grant;

	sroce_cursor_release(cursor);
	cursor->region = sroce_region_get(cursor->keys, key);
	if (!cursor->region)
		return false;
	grant = &cursor->region->grant;
	if (grant->qpn && grant->qpn != cursor->qpn) {
		sroce_cursor_release(cursor);
		return false;
	}
	cursor->extent = grant->extents->table;
	return true;
}

static __always_inline bool cursor_has_rights(struct sroce_cursor *cursor,
					      u32 key)
{
	if ((!cursor->region || cursor->region->key != key) &&
	    !switch_region(cursor, key))
		return false;
	return sroce_grant_allows(&cursor->region->grant, cursor->pd,
				  cursor->access);
}

static __always_inline bool cursor_permits_sge(struct sroce_cursor *cursor,
					       const struct sroce_sge *sge)
{
	return cursor_has_rights(cursor, sge->lkey) &&
	       sroce_grant_covers(&cursor->region->grant, sge->addr,
				  sge->length);
}

bool sroce_cursor_check_key(struct sroce_cursor *cursor, u32 key)
{
	return cursor_has_rights(cursor, key);
}

bool sroce_cursor_check(struct sroce_cursor *cursor, u32 count)
{
	const struct sroce_sge *sge = cursor->sge;

	/* An empty element touches nothing, whatever its key. */
	for (; count; count--, sge++)
		if (sge->length && !cursor_permits_sge(cursor, sge))
			return false;
	return true;
}

static noinline u32 ask_pager(struct sroce_cursor *cursor,
			      struct sroce_pager *pager, u64 offset, u32 want,
			      u32 permitted, struct sroce_piece *piece)
{
	struct sroce_fault *fault = cursor->fault;
	bool write = cursor->access & WRITING;
	u32 len = pager->ops->find(pager, offset, permitted, write, piece);

	if (len && piece->io) {
		cursor->io = *piece;
		cursor->io_cleared = len;
		len = min(len, want);
		sroce_cursor_step_io(cursor, len);
		return len;
	}
	len = min(len, want);
	cursor->sge_offset += len;
	if (len || fault->pending)
		return len;
	if (fault->failed && fault->pager == pager && fault->offset == offset) {
		fault->failed = false;
		return 0;
	}
	sroce_pager_get(pager);
	*fault = (struct sroce_fault){
		.pager = pager,
		.offset = offset,
		.length = min_t(u32, permitted, MAX_FAULT_BYTES),
		.write = write,
		.pending = true,
	};
	return 0;
}

/*
 * How much of the current element may be touched, from the cursor on. A receive
 * may reach past its region, as on hardware, if the message does not.
 */
static u32 permitted_bytes(struct sroce_cursor *cursor)
{
	const struct sroce_sge *sge = cursor->sge;
	const struct sroce_grant *grant;

	if (!cursor_has_rights(cursor, sge->lkey))
		return 0;
	grant = &cursor->region->grant;
	if (likely(sroce_grant_covers(grant, sge->addr, sge->length)))
		return sge->length - cursor->sge_offset;
	if (cursor->access != IB_ACCESS_LOCAL_WRITE ||
	    !sroce_grant_covers(grant, sge->addr, cursor->sge_offset))
		return 0;
	return grant->length - (sge->addr - grant->iova) - cursor->sge_offset;
}

u32 sroce_cursor_find_next(struct sroce_cursor *cursor, u32 want,
			   struct sroce_piece *piece)
{
	const struct sroce_extent *extent;
	const struct sroce_grant *grant;
	u32 permitted;
	u64 offset;

	sroce_cursor_forget(cursor);
	while (cursor->sge_offset >= cursor->sge->length) {
		cursor->sge_offset -= cursor->sge->length;
		cursor->sge++;
	}
	want = min(want, cursor->sge->length - cursor->sge_offset);
	permitted = permitted_bytes(cursor);
	if (want > permitted)
		return 0;

	grant = &cursor->region->grant;
	offset = cursor->sge->addr - grant->iova + grant->offset +
		 cursor->sge_offset;
	if (unlikely(grant->extents->pager))
		return ask_pager(cursor, grant->extents->pager, offset, want,
				 permitted, piece);

	extent = cursor->extent;
	if (offset < extent->offset || offset > extent[1].offset)
		cursor->extent = sroce_extents_find(grant->extents, offset);
	cursor->offset = offset;
	cursor->cleared = permitted;
	return sroce_cursor_step(cursor, want, piece);
}
