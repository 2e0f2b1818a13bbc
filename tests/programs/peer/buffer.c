// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Buffers of scattered chunks: their life, their moves and their revocation. */

#include <linux/delay.h>
#include <linux/dma-fence.h>
#include <linux/dma-mapping.h>

#include "gpu.h"

/* Long enough for an importer that ignores the fence to be caught. */
#define MOVE_MS 5

static struct {
	struct mutex lock; /* of all that changes here */
	phys_addr_t start;
	void __iomem *bytes;
	unsigned long *taken;
	u32 chunks;
	u32 last_taken;
	struct list_head buffers;
} bar;

int gpu_memory_init(struct pci_dev *pdev)
{
	mutex_init(&bar.lock);
	INIT_LIST_HEAD(&bar.buffers);
	bar.start = pci_resource_start(pdev, GPU_BAR);
	bar.chunks = pci_resource_len(pdev, GPU_BAR) / GPU_CHUNK;
	bar.taken = devm_bitmap_zalloc(&pdev->dev, bar.chunks, GFP_KERNEL);
	if (!bar.taken)
		return -ENOMEM;
	/* Claiming the BAR would keep programs from mapping it through sysfs. */
	bar.bytes = pci_iomap_wc(pdev, GPU_BAR, 0);
	return bar.bytes ? 0 : -ENOMEM;
}

void gpu_memory_destroy(void)
{
	iounmap(bar.bytes);
}

static u64 __iomem *words_of(u16 chunk)
{
	return bar.bytes + chunk * GPU_CHUNK;
}

static void poison(const struct gpu_layout *layout, u32 count)
{
	for (u32 i = 0; i < count; i++)
		for (u32 word = 0; word < GPU_CHUNK / 8; word++)
			writeq(REPEAT_BYTE(GPU_POISON),
			       words_of(layout->chunk[i]) + word);
}

static bool is_poisoned(u16 chunk)
{
	for (u32 word = 0; word < GPU_CHUNK / 8; word++)
		if (readq(words_of(chunk) + word) != REPEAT_BYTE(GPU_POISON))
			return false;
	return true;
}

/* Some chunks follow each other, some lie ahead and some behind. */
static int take_chunks(struct gpu_layout *layout, u32 count)
{
	static const int steps[] = { 37, 1, -11 };

	guard(mutex)(&bar.lock);
	if (count > bar.chunks - bitmap_weight(bar.taken, bar.chunks))
		return -ENOSPC;
	for (u32 i = 0; i < count; i++) {
		u32 chunk = bar.last_taken + steps[i % ARRAY_SIZE(steps)];

		while (__test_and_set_bit(chunk % bar.chunks, bar.taken))
			chunk++;
		bar.last_taken = chunk % bar.chunks;
		layout->chunk[i] = bar.last_taken;
		WARN(!is_poisoned(bar.last_taken), "a free chunk was written");
	}
	return 0;
}

static void free_chunks(const struct gpu_layout *layout, u32 count)
{
	poison(layout, count);
	guard(mutex)(&bar.lock);
	for (u32 i = 0; i < count; i++)
		__clear_bit(layout->chunk[i], bar.taken);
}

struct gpu_buffer *gpu_buffer_create(const struct gpu_allocation *allocation)
{
	struct gpu_buffer *buffer;

	if (!allocation->chunks || allocation->chunks > GPU_MAX_CHUNKS ||
	    !IS_ALIGNED(allocation->address, GPU_CHUNK))
		return ERR_PTR(-EINVAL);
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);
	if (!buffer)
		return ERR_PTR(-ENOMEM);
	if (take_chunks(&buffer->layout, allocation->chunks)) {
		kfree(buffer);
		return ERR_PTR(-ENOSPC);
	}
	kref_init(&buffer->users);
	buffer->mm = current->mm;
	buffer->allocation = *allocation;
	mutex_init(&buffer->pins_lock);
	INIT_LIST_HEAD(&buffer->pins);
	dma_resv_init(&buffer->resv);

	guard(mutex)(&bar.lock);
	list_add(&buffer->entry, &bar.buffers);
	return buffer;
}

/* The caller's buffer that holds this range, with a reference, or NULL. */
struct gpu_buffer *gpu_buffer_find(u64 address, u64 length)
{
	struct gpu_buffer *buffer;

	guard(mutex)(&bar.lock);
	list_for_each_entry(buffer, &bar.buffers, entry) {
		u64 size = buffer->allocation.chunks * GPU_CHUNK;
		u64 offset = address - buffer->allocation.address;

		if (buffer->mm == current->mm && offset < size &&
		    length <= size - offset &&
		    kref_get_unless_zero(&buffer->users))
			return buffer;
	}
	return NULL;
}
EXPORT_SYMBOL_GPL(gpu_buffer_find);

static void release(struct kref *users)
{
	struct gpu_buffer *buffer =
		container_of(users, struct gpu_buffer, users);

	scoped_guard(mutex, &bar.lock)
		list_del(&buffer->entry);
	free_chunks(&buffer->layout, buffer->allocation.chunks);
	dma_resv_fini(&buffer->resv);
	kfree(buffer);
}

void gpu_buffer_put(struct gpu_buffer *buffer)
{
	kref_put(&buffer->users, release);
}
EXPORT_SYMBOL_GPL(gpu_buffer_put);

void gpu_buffer_unmap(struct device *importer, struct sg_table *table)
{
	struct scatterlist *sg;
	int i;

	for_each_sgtable_dma_sg(table, sg, i) {
		WARN(sg_page(sg) || sg->offset || sg_dma_len(sg) != GPU_CHUNK,
		     "the scatterlist was modified");
		dma_unmap_resource(importer, sg_dma_address(sg), GPU_CHUNK,
				   DMA_BIDIRECTIONAL, 0);
	}
	sg_free_table(table);
}
EXPORT_SYMBOL_GPL(gpu_buffer_unmap);

phys_addr_t gpu_buffer_address(const struct gpu_buffer *buffer, u32 index)
{
	return bar.start + buffer->layout.chunk[index] * GPU_CHUNK;
}
EXPORT_SYMBOL_GPL(gpu_buffer_address);

int gpu_buffer_map(struct gpu_buffer *buffer, u32 first, u32 count,
		   struct device *importer, struct sg_table *table)
{
	struct scatterlist *sg;
	int i, err;

	dma_resv_assert_held(&buffer->resv);
	if (WARN_ON(!importer || !dev_is_pci(importer)))
		return -EINVAL;
	if (buffer->revoked)
		return -ENODEV;
	if (buffer->allocation.flags & GPU_SHORT)
		count--;
	err = sg_alloc_table(table, count, GFP_KERNEL);
	if (err)
		return err;

	for_each_sgtable_sg(table, sg, i) {
		sg_dma_len(sg) = GPU_CHUNK;
		sg_dma_address(sg) = dma_map_resource(
			importer, gpu_buffer_address(buffer, first + i),
			GPU_CHUNK, DMA_BIDIRECTIONAL, 0);
		if (dma_mapping_error(importer, sg_dma_address(sg))) {
			table->nents = i;
			gpu_buffer_unmap(importer, table);
			return -EIO;
		}
	}
	return 0;
}
EXPORT_SYMBOL_GPL(gpu_buffer_map);

static const char *fence_name(struct dma_fence *fence)
{
	return GPU_NAME;
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

/* Gives the buffer the chunks in @other, and returns its old ones there. */
static int begin_move(struct gpu_buffer *buffer, struct gpu_layout *other,
		      struct dma_fence *fence)
{
	int err = -EBUSY;

	dma_resv_lock(&buffer->resv, NULL);
	if (!buffer->dmabuf_pins && !(buffer->allocation.flags & GPU_STATIC))
		err = dma_resv_reserve_fences(&buffer->resv, 1);
	if (!err) {
		gpu_invalidate_importers(buffer);
		dma_resv_add_fence(&buffer->resv, fence, DMA_RESV_USAGE_KERNEL);
		swap(buffer->layout, *other);
	}
	dma_resv_unlock(&buffer->resv);
	return err;
}

static void copy_chunk(u16 to, u16 from)
{
	for (u32 word = 0; word < GPU_CHUNK / 8; word++)
		writeq(readq(words_of(from) + word), words_of(to) + word);
}

/* As on a GPU, the new place can be mapped before the bytes have arrived. */
int gpu_buffer_move(struct gpu_buffer *buffer)
{
	static DEFINE_SPINLOCK(fence_lock);
	u32 count = buffer->allocation.chunks;
	struct dma_fence *fence;
	struct gpu_layout other;
	int err;

	fence = kzalloc(sizeof(*fence), GFP_KERNEL);
	if (!fence)
		return -ENOMEM;
	dma_fence_init(fence, &fence_ops, &fence_lock,
		       dma_fence_context_alloc(1), 1);
	err = take_chunks(&other, count);
	if (err)
		goto signal;
	err = begin_move(buffer, &other, fence);
	if (!err) {
		msleep(MOVE_MS);
		for (u32 i = 0; i < count; i++)
			copy_chunk(buffer->layout.chunk[i], other.chunk[i]);
	}
	free_chunks(&other, count);
signal:
	dma_fence_signal(fence);
	dma_fence_put(fence);
	return err;
}

void gpu_buffer_drop_pins(struct gpu_buffer *buffer)
{
	guard(mutex)(&buffer->pins_lock);
	while (!list_empty(&buffer->pins)) {
		struct gpu_pin *pin =
			list_first_entry(&buffer->pins, struct gpu_pin, entry);

		list_del_init(&pin->entry);
		pin->revoke(pin);
	}
}

void gpu_buffer_revoke(struct gpu_buffer *buffer)
{
	dma_resv_lock(&buffer->resv, NULL);
	buffer->revoked = true;
	gpu_invalidate_importers(buffer);
	dma_resv_unlock(&buffer->resv);
	gpu_buffer_drop_pins(buffer);
	poison(&buffer->layout, buffer->allocation.chunks);
}
EXPORT_SYMBOL_GPL(gpu_buffer_revoke);
