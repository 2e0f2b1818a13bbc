// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mock GPU's peer-memory client. It can be unloaded while its memory is
 * registered, and it insists that calls come in their order. Like NVIDIA's,
 * it invalidates a range while holding a lock that all its other calls need.
 */

#include <linux/module.h>

#include "gpu.h"
#include "peermem/peer_mem.h"

static bool legacy;
module_param(legacy, bool, 0);
MODULE_PARM_DESC(legacy, "Leave the unmapping of a revoked range to the core");

enum stage {
	ACQUIRED,
	PINNED,
	MAPPED,
};

struct claim {
	struct gpu_pin pin;
	struct gpu_buffer *buffer;
	u32 first, count; /* chunks */
	enum stage stage; /* under the buffer's pins_lock */
	u64 core_context;
	struct device *importer;
	struct sg_table table; /* as it was handed out */
};

static invalidate_peer_memory invalidate;
static void *handle;
static atomic_t claims;

static bool is_at(const struct claim *claim, enum stage stage)
{
	return !WARN(claim->stage != stage, "called at stage %d, not %d",
		     claim->stage, stage);
}

static int acquire(unsigned long address, size_t length, void *private_data,
		   char *name, void **context)
{
	struct claim *claim = kzalloc(sizeof(*claim), GFP_KERNEL);
	u64 offset;

	if (!claim)
		return 0;
	claim->buffer = gpu_buffer_find(address, length);
	if (!claim->buffer) {
		kfree(claim);
		return 0;
	}
	offset = address - claim->buffer->allocation.address;
	claim->first = offset / GPU_CHUNK;
	claim->count = DIV_ROUND_UP(offset + length, GPU_CHUNK) - claim->first;
	atomic_inc(&claims);
	*context = claim;
	return 1;
}

static void revoke(struct gpu_pin *pin)
{
	struct claim *claim = container_of(pin, struct claim, pin);

	invalidate(handle, claim->core_context);
	if (claim->stage == MAPPED)
		gpu_buffer_unmap(claim->importer, &claim->table);
	claim->stage = ACQUIRED;
}

/* The core calls back, so the lock is let go, and the range may vanish. */
static void revoke_through_core(struct gpu_pin *pin)
{
	struct claim *claim = container_of(pin, struct claim, pin);
	struct gpu_buffer *buffer = claim->buffer;
	u64 core_context = claim->core_context;

	mutex_unlock(&buffer->pins_lock);
	invalidate(handle, core_context);
	mutex_lock(&buffer->pins_lock);
}

static int get_pages(unsigned long address, size_t length, int write, int force,
		     struct sg_table *table, void *context, u64 core_context)
{
	struct claim *claim = context;

	guard(mutex)(&claim->buffer->pins_lock);
	if (!is_at(claim, ACQUIRED))
		return -EINVAL;
	claim->core_context = core_context;
	claim->pin.revoke = legacy ? revoke_through_core : revoke;
	claim->stage = PINNED;
	list_add(&claim->pin.entry, &claim->buffer->pins);
	return 0;
}

static int map_claim(struct claim *claim, struct device *importer)
{
	struct gpu_buffer *buffer = claim->buffer;
	int err;

	guard(mutex)(&buffer->pins_lock);
	if (!is_at(claim, PINNED))
		return -EINVAL;
	dma_resv_lock(&buffer->resv, NULL);
	err = gpu_buffer_map(buffer, claim->first, claim->count, importer,
			     &claim->table);
	dma_resv_unlock(&buffer->resv);
	if (err)
		return err;
	claim->importer = importer;
	claim->stage = MAPPED;
	return 0;
}

static int dma_map(struct sg_table *table, void *context,
		   struct device *importer, int sync, int *count)
{
	struct claim *claim = context;
	int err = map_claim(claim, importer);

	if (err)
		return err;
	*table = claim->table;
	*count = table->nents;
	if (claim->buffer->allocation.flags & GPU_FLEETING)
		gpu_buffer_revoke(claim->buffer);
	return 0;
}

static unsigned long get_page_size(void *context)
{
	return GPU_CHUNK;
}

static int dma_unmap(struct sg_table *table, void *context,
		     struct device *importer)
{
	struct claim *claim = context;

	guard(mutex)(&claim->buffer->pins_lock);
	if (!is_at(claim, MAPPED))
		return -EINVAL;
	WARN_ON(importer != claim->importer);
	WARN_ON(memcmp(table, &claim->table, sizeof(*table)));
	gpu_buffer_unmap(claim->importer, &claim->table);
	claim->stage = PINNED;
	return 0;
}

static void put_pages(struct sg_table *table, void *context)
{
	struct claim *claim = context;

	guard(mutex)(&claim->buffer->pins_lock);
	if (!is_at(claim, PINNED))
		return;
	list_del(&claim->pin.entry);
	claim->stage = ACQUIRED;
}

static void release(void *context)
{
	struct claim *claim = context;

	scoped_guard(mutex, &claim->buffer->pins_lock)
		if (!is_at(claim, ACQUIRED))
			return;
	gpu_buffer_put(claim->buffer);
	kfree(claim);
	atomic_dec(&claims);
}

static struct peer_memory_client_ex client = {
	.client = {
		.name = GPU_NAME,
		.version = "1",
		.acquire = acquire,
		.get_pages = get_pages,
		.dma_map = dma_map,
		.get_page_size = get_page_size,
		.dma_unmap = dma_unmap,
		.put_pages = put_pages,
		.release = release,
	},
	.ex_size = sizeof(client),
	.flags = PEER_MEM_INVALIDATE_UNMAPS,
};

static int __init client_init(void)
{
	client.client.version[IB_PEER_MEMORY_VER_MAX - 1] = !legacy;
	handle = ib_register_peer_memory_client(&client.client, &invalidate);
	return handle ? 0 : -EINVAL;
}
module_init(client_init);

static void __exit client_exit(void)
{
	ib_unregister_peer_memory_client(handle);
	WARN(atomic_read(&claims), "some claims were never released");
}
module_exit(client_exit);

MODULE_DESCRIPTION("The peer-memory client of sroce's mock GPU");
MODULE_LICENSE("Dual BSD/GPL");
