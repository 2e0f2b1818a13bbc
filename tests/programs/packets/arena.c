// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The subject's memory: random bytes, in areas with a key each and guards
 * between them. A byte may change or be sent only once a test has allowed it.
 */

#include <sys/mman.h>

#include "packets.h"

/* An area ends in the middle of a page, so its guards are mapped with it. */
#define SLOT_BYTES (AREA_BYTES + PAGE)
#define GUARD_BYTES 1000
#define ARENA_BYTES (AREAS * SLOT_BYTES)
#define WINDOW_MARGIN 100
#define MAX_SPANS 4096

#define REMOTE_ACCESS                                       \
	(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct spans {
	u32 count;
	struct {
		u32 offset;
		u32 length;
	} list[MAX_SPANS];
};

struct area areas[AREAS];
static struct spans changeable, sendable;
static u8 *arena, *pristine;

/* No area can be both read and changed, so what is sent can be recognised. */
static const int rights[AREAS] = {
	[WRITABLE] = IBV_ACCESS_REMOTE_WRITE,
	[READABLE] = IBV_ACCESS_REMOTE_READ,
	[ATOMIC] = IBV_ACCESS_REMOTE_ATOMIC,
	[AT_THE_TOP] = IBV_ACCESS_REMOTE_WRITE,
	[PAGED] = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ON_DEMAND,
	[WINDOW] = IBV_ACCESS_MW_BIND,
	[OTHER_PD] = REMOTE_ACCESS,
	[DEREGISTERED] = REMOTE_ACCESS,
};

static void create_area(enum area_name name, struct ibv_pd *pd)
{
	struct area *area = &areas[name];

	area->bytes = arena + name * SLOT_BYTES + GUARD_BYTES;
	area->length = AREA_BYTES;
	area->iova = (uintptr_t)area->bytes;
	if (name == AT_THE_TOP) {
		area->iova = GUARD_BYTES - (u64)AREA_BYTES;
		area->length = -area->iova - 1;
	}
	area->mr = check_made(
		ibv_reg_mr_iova2(pd, area->bytes, area->length, area->iova,
				 rights[name] | IBV_ACCESS_LOCAL_WRITE));
	area->key = area->mr->rkey;
	if (name != OTHER_PD && name != DEREGISTERED)
		area->remote_access = rights[name] & REMOTE_ACCESS;
}

void arena_create(void)
{
	struct ibv_pd *other = check_made(ibv_alloc_pd(server.context));

	arena = memory_map(ARENA_BYTES);
	pristine = memory_map(ARENA_BYTES);
	random_fill(pristine, ARENA_BYTES);
	memcpy(arena, pristine, ARENA_BYTES);
	for (int name = 0; name < AREAS; name++)
		create_area(name, name == OTHER_PD ? other : server.pd);
	check_equal(ibv_dereg_mr(areas[DEREGISTERED].mr), 0);
	areas[WINDOW].bytes += WINDOW_MARGIN;
	areas[WINDOW].iova += WINDOW_MARGIN;
	areas[WINDOW].length -= 2 * WINDOW_MARGIN;
}

/* The device must fault them in again, but their contents stay. */
void arena_drop_pages(void)
{
	u8 *slot = arena + PAGED * SLOT_BYTES;

	check_equal(mprotect(slot, SLOT_BYTES, PROT_READ), 0);
	check_equal(mprotect(slot, SLOT_BYTES, PROT_READ | PROT_WRITE), 0);
}

u8 *arena_find(u32 key, u64 addr, u32 length, int access)
{
	for (struct area *area = areas; area < areas + AREAS; area++) {
		u64 offset = addr - area->iova;

		if (area->key == key && area->remote_access & access &&
		    offset <= area->length && offset + length <= area->length)
			return area->bytes + offset;
	}
	return NULL;
}

static void add_span(struct spans *spans, const u8 *bytes, u32 length)
{
	check(spans->count < MAX_SPANS, "too many spans");
	spans->list[spans->count].offset = bytes - arena;
	spans->list[spans->count++].length = length;
}

void arena_allow_change(const u8 *bytes, u32 length)
{
	add_span(&changeable, bytes, length);
}

void arena_allow_sending(const u8 *bytes, u32 length)
{
	add_span(&sendable, bytes, length);
}

static bool spans_hold(const struct spans *spans, const void *bytes, u32 length)
{
	for (u32 i = spans->count; i--;)
		if (memmem(pristine + spans->list[i].offset,
			   spans->list[i].length, bytes, length))
			return true;
	return false;
}

void arena_check_sent(const u8 *payload, u32 length)
{
	check(!length || spans_hold(&sendable, payload, length),
	      "%u bytes were sent that no request or key allows", length);
}

/* It is what a granted word held at first, or else what atomics made of one. */
void arena_check_original(u64 value)
{
	for (const u8 *word = pristine; word < pristine + ARENA_BYTES;
	     word += sizeof(value))
		check(*(const u64 *)word != value ||
			      spans_hold(&changeable, &value, sizeof(value)),
		      "an atomic returned a word that no key allows");
}

void arena_check(void)
{
	for (u32 i = 0; i < changeable.count; i++)
		memcpy(arena + changeable.list[i].offset,
		       pristine + changeable.list[i].offset,
		       changeable.list[i].length);
	check_same_bytes(arena, pristine, ARENA_BYTES);
	changeable.count = 0;
	sendable.count = 0;
}
