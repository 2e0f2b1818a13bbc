// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each host's registered memory, and a model of what it should hold.
 *
 * Pieces are handed out at odd addresses with gaps between them. The gaps are
 * in the model too, which makes them guards.
 */

#include <sys/mman.h>

#include "kinds.h"

#define GUARD 16

static void *map_with(size_t size, int flags)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	check(bytes != MAP_FAILED, "cannot map %zu bytes", size);
	return bytes;
}

void *memory_map(size_t size)
{
	return map_with(size, 0);
}

static void ram_create(struct memory *memory)
{
	memory->bytes = map_with(memory->size, setup.map_flags);
}

static struct ibv_mr *ram_register(struct memory *memory, struct ibv_pd *pd,
				   struct span span, int access)
{
	return ibv_reg_mr_iova2(pd, memory->bytes + span.offset, span.length,
				span.iova, access);
}

static void ram_destroy(struct memory *memory)
{
	munmap(memory->bytes, memory->size);
}

const struct memory_kind ram_kind = {
	.name = "ram",
	.create = ram_create,
	.try_register = ram_register,
	.destroy = ram_destroy,
};

const struct memory_kind *kind_named(const char *name)
{
	static const struct memory_kind *const kinds[] = {
		&ram_kind,    &dmabuf_kind,  &static_kind, &claimed_kind,
		&mapped_kind, &udmabuf_kind, &heap_kind,   &vfio_kind,
	};

	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (!strcmp(kinds[i]->name, name))
			return kinds[i];
	errx(2, "'%s' is no kind of memory: see kinds.h", name);
}

static struct memory *memory_at(__u64 address)
{
	if (address - (uintptr_t)client.memory.bytes < client.memory.size)
		return &client.memory;
	return &server.memory;
}

/* Work requests name its bytes by the addresses at which the case sees them. */
struct ibv_mr *memory_try_register(struct ibv_pd *pd, __u64 address,
				   size_t length, int access)
{
	struct memory *memory = memory_at(address);
	struct span span = { address - (uintptr_t)memory->bytes, length,
			     address };

	return memory->kind->try_register(memory, pd, span, access);
}

void memory_create(struct host *host, size_t size)
{
	struct memory *memory = &host->memory;

	memory->size = size;
	memory->kind->create(memory);
	memory->model = memory_map(size);
	random_fill(memory->bytes, size);
	memcpy(memory->model, memory->bytes, size);
	memory->mr = check_made(memory_try_register(
		host->pd, (uintptr_t)memory->bytes, size, setup.mr_access));
}

void memory_destroy(struct host *host)
{
	struct memory *memory = &host->memory;

	if (!memory->bytes)
		return;
	check_equal(ibv_dereg_mr(memory->mr), 0);
	check_same_bytes(memory->bytes, memory->model, memory->size);
	memory->kind->destroy(memory);
	munmap(memory->model, memory->size);
	memory->bytes = NULL;
}

/* A piece with new contents, which is the caller's until memory_check(). */
struct ibv_sge memory_take(struct host *host, __u32 length)
{
	struct memory *memory = &host->memory;
	size_t gap = GUARD + random_below(memory->taken ? 64 : PAGE);
	__u8 *piece = memory->bytes + memory->taken + gap;
	struct ibv_sge sge = { (uintptr_t)piece, length, memory->mr->lkey };

	memory->taken += gap + length;
	check(memory->taken + PAGE <= memory->size,
	      "the case needs a larger setup.memory_size");
	random_fill(piece, length);
	memory_accept(sge.addr, length);
	return sge;
}

/* A region that covers a piece exactly. */
struct ibv_mr *memory_register(struct ibv_pd *pd, const struct ibv_sge *piece,
			       int access)
{
	return check_made(
		memory_try_register(pd, piece->addr, piece->length, access));
}

__u8 *memory_model(__u64 address)
{
	struct memory *memory = memory_at(address);

	return memory->model + (address - (uintptr_t)memory->bytes);
}

/* Whatever these bytes hold now is right. */
void memory_accept(__u64 address, __u32 length)
{
	memcpy(memory_model(address), pointer_to(address), length);
}

void check_same_bytes(const __u8 *actual, const __u8 *expected, size_t length)
{
	if (!memcmp(actual, expected, length))
		return;
	for (size_t i = 0; i < length; i++)
		check(actual[i] == expected[i],
		      "byte %zu of %zu is %#04x, not %#04x", i, length,
		      actual[i], expected[i]);
	errx(1, "%s: memory changed while it was being compared", activity);
}

static void check_and_take_back(struct memory *memory)
{
	check_same_bytes(memory->bytes, memory->model, memory->taken + PAGE);
	memory->taken = 0;
}

/* Checks the part in use; memory_destroy() checks all. */
void memory_check(void)
{
	check_and_take_back(&client.memory);
	check_and_take_back(&server.memory);
}
