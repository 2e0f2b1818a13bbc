// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory of the mock GPU in tests/programs/peer, and each way to register it. */

#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "kinds.h"

static size_t chunks_of(const struct memory *memory)
{
	return (memory->size + GPU_CHUNK - 1) / GPU_CHUNK;
}

/* Addresses with nothing behind them, as a GPU's library sets them aside. */
static __u8 *reserve(__u8 *address, size_t size)
{
	__u8 *start = mmap(
		address, size, PROT_NONE,
		MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	check(start != MAP_FAILED, "no room for %zu bytes", size);
	return start;
}

static __u8 *reserve_chunks(const struct memory *memory)
{
	__u8 *start = reserve(NULL, (chunks_of(memory) + 1) * GPU_CHUNK);

	return start + -(uintptr_t)start % GPU_CHUNK;
}

struct gpu_layout gpu_layout(const struct memory *memory)
{
	struct gpu_layout layout;

	check_equal(ioctl(memory->gpu, GPU_LAYOUT, &layout), 0);
	return layout;
}

/* Maps the chunks in their order, from where they are now. */
void gpu_map(const struct memory *memory, __u8 *address)
{
	struct gpu_layout layout = gpu_layout(memory);
	int bar = open_or_fail(GPU_BAR_FILE);

	for (size_t i = 0; i < chunks_of(memory); i++)
		check(mmap(address + i * GPU_CHUNK, GPU_CHUNK,
			   PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, bar,
			   layout.chunk[i] * GPU_CHUNK) != MAP_FAILED,
		      "cannot map the BAR: %m");
	close(bar);
}

bool gpu_try_move(struct memory *memory)
{
	if (ioctl(memory->gpu, GPU_MOVE)) {
		check_equal(errno, EBUSY);
		return false;
	}
	gpu_map(memory, memory->bytes);
	return true;
}

static void allocate(struct memory *memory, unsigned int flags)
{
	struct gpu_allocation allocation = {
		.chunks = chunks_of(memory),
		.flags = flags | setup.gpu_flags,
	};

	memory->gpu = open_or_fail("/dev/" GPU_NAME);
	memory->dmabuf = -1;
	memory->gpu_address = reserve_chunks(memory);
	allocation.address = (uintptr_t)memory->gpu_address;
	check_equal(ioctl(memory->gpu, GPU_ALLOCATE, &allocation), 0);
	memory->bytes = reserve_chunks(memory);
	gpu_map(memory, memory->bytes);
}

static void export(struct memory *memory, unsigned int flags)
{
	allocate(memory, flags);
	memory->dmabuf = ioctl(memory->gpu, GPU_EXPORT);
	check(memory->dmabuf >= 0, "no dma-buf: %m");
}

static void create_dmabuf(struct memory *memory)
{
	export(memory, 0);
}

static void create_static(struct memory *memory)
{
	export(memory, GPU_STATIC);
}

static void create_claimed(struct memory *memory)
{
	allocate(memory, 0);
}

/* The client is told another address, so that it cannot claim the mapping. */
static void create_mapped(struct memory *memory)
{
	allocate(memory, 0);
	memory->gpu_address = reserve_chunks(memory);
	gpu_map(memory, memory->gpu_address);
}

static struct ibv_mr *register_address(struct memory *memory, struct ibv_pd *pd,
				       struct span span, int access)
{
	return ibv_reg_mr_iova2(pd, memory->gpu_address + span.offset,
				span.length, span.iova, access);
}

static void revoke_buffer(struct memory *memory)
{
	check_equal(ioctl(memory->gpu, GPU_REVOKE), 0);
}

static void end_mapping(struct memory *memory)
{
	reserve(memory->gpu_address, chunks_of(memory) * GPU_CHUNK);
	revoke_buffer(memory);
}

static void destroy(struct memory *memory)
{
	munmap(memory->bytes, chunks_of(memory) * GPU_CHUNK);
	munmap(memory->gpu_address, chunks_of(memory) * GPU_CHUNK);
	if (memory->dmabuf >= 0)
		close(memory->dmabuf);
	close(memory->gpu);
}

const struct memory_kind dmabuf_kind = {
	.name = "dmabuf",
	.io = true,
	.create = create_dmabuf,
	.try_register = dmabuf_register,
	.revoke = revoke_buffer,
	.destroy = destroy,
};

const struct memory_kind static_kind = {
	.name = "static",
	.io = true,
	.create = create_static,
	.try_register = dmabuf_register,
	.destroy = destroy,
};

const struct memory_kind claimed_kind = {
	.name = "claimed",
	.io = true,
	.create = create_claimed,
	.try_register = register_address,
	.revoke = revoke_buffer,
	.destroy = destroy,
};

const struct memory_kind mapped_kind = {
	.name = "mapped",
	.io = true,
	.create = create_mapped,
	.try_register = register_address,
	.revoke = end_mapping,
	.destroy = destroy,
};
