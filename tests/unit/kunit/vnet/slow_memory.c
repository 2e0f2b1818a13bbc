// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A pager over an endpoint's ordinary memory. */

#include "slow_memory.h"

#define MAX_PAGES 1024

struct slow_memory {
	struct sroce_pager pager;
	u8 *bytes;
	bool io;
	DECLARE_BITMAP(present, MAX_PAGES);
};

static u32 find_piece(struct sroce_pager *pager, u64 offset, u32 want,
		      bool write, struct sroce_piece *piece)
{
	struct slow_memory *memory =
		container_of(pager, struct slow_memory, pager);

	if (!test_bit(PFN_DOWN(offset), memory->present))
		return 0;
	*piece = sroce_ram(memory->bytes + offset);
	piece->io = memory->io;
	piece->vectors = memory->io;
	return memory->io ?
		       want :
		       min_t(u32, want, PAGE_SIZE - offset_in_page(offset));
}

bool sroce_piece_copy(enum sroce_crc_engine engine, struct sroce_piece to,
		      struct sroce_piece from, u32 len)
{
	u64 time = from.io ? (u64)len * vnet.device_ns_per_byte : 0;

	vnet.copying_ns += time;
	vnet.copying_in_event_ns += time;
	vnet.longest_copying_ns =
		max(vnet.longest_copying_ns, vnet.copying_in_event_ns);
	return real_piece_copy(engine, to, from, len);
}

static int fetch_pages(struct sroce_pager *pager, u64 offset, u32 length,
		       bool write)
{
	struct slow_memory *memory =
		container_of(pager, struct slow_memory, pager);

	bitmap_set(memory->present, PFN_DOWN(offset),
		   PFN_UP(offset + length) - PFN_DOWN(offset));
	return 0;
}

static const struct sroce_pager_ops slow_ops = {
	.find = find_piece,
	.fetch = fetch_pages,
};

static struct slow_memory *give_pager(struct endpoint *end)
{
	struct slow_memory *memory = vnet_alloc(sizeof(*memory), NULL);

	KUNIT_ASSERT_LE(vnet.test, PFN_UP(end->region->grant.length),
			MAX_PAGES);
	sroce_pager_init(&memory->pager, &slow_ops);
	memory->bytes = end->memory;
	end->extents.pager = &memory->pager;
	return memory;
}

void endpoint_page_out(struct endpoint *end, u64 fault_ns)
{
	give_pager(end);
	end->fault_ns = fault_ns;
}

void endpoint_move_to_device(struct endpoint *end, u32 ns_per_byte)
{
	struct slow_memory *memory = give_pager(end);

	vnet.device_ns_per_byte = ns_per_byte;
	memory->io = true;
	bitmap_fill(memory->present, MAX_PAGES);
}
