// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The mock GPU behind NVIDIA's nvidia_p2p_*() interface, for sroce itself and
 * for NVIDIA's own nvidia-peermem module.
 */

#include <linux/dma-mapping.h>
#include <linux/module.h>

#include "gpu.h"
#include "nvidia.h"

#define MAPPING_VERSION 0x00020003

static uint table_version = 0x00010002;
module_param(table_version, uint, 0644);
MODULE_PARM_DESC(table_version, "The version that page tables claim");

struct mapping {
	u32 version;
	u32 page_size_code;
	u32 entries;
	u64 *addresses;
	struct pci_dev *importer;
	u64 room[GPU_MAX_CHUNKS];
};

struct pinned {
	struct nvidia_p2p_page_table table;
	struct gpu_buffer *buffer;
	u64 address;
	struct mapping *mapping;
	/* Only pages that are not persistent can be revoked. */
	struct gpu_pin pin;
	void (*callback)(void *data);
	void *data;
	struct nvidia_p2p_page pages[GPU_MAX_CHUNKS];
	struct nvidia_p2p_page *pointers[GPU_MAX_CHUNKS];
};

static atomic_t tables;

static struct pinned *to_pinned(struct nvidia_p2p_page_table *table)
{
	return container_of(table, struct pinned, table);
}

int nvidia_p2p_get_pages_persistent(u64 address, u64 length,
				    struct nvidia_p2p_page_table **table,
				    u32 flags)
{
	struct gpu_buffer *buffer;
	struct pinned *pinned;
	u32 first;

	if (WARN_ON(flags || !IS_ALIGNED(address | length, GPU_CHUNK)))
		return -EINVAL;
	/* The real one leaves a pointer to freed memory here when it fails. */
	*table = LIST_POISON1;
	buffer = gpu_buffer_find(address, length);
	if (!buffer)
		return -EINVAL;
	pinned = kzalloc(sizeof(*pinned), GFP_KERNEL);
	if (!pinned) {
		gpu_buffer_put(buffer);
		return -ENOMEM;
	}
	pinned->buffer = buffer;
	pinned->address = address;
	pinned->table = (struct nvidia_p2p_page_table){
		.version = table_version,
		.page_size_code = NVIDIA_PAGE_SIZE_CODE,
		.pages = pinned->pointers,
		.entries = length / GPU_CHUNK -
			   !!(buffer->allocation.flags & GPU_SHORT),
	};
	first = (address - buffer->allocation.address) / GPU_CHUNK;
	for (u32 i = 0; i < pinned->table.entries; i++) {
		pinned->pages[i].physical_address =
			gpu_buffer_address(buffer, first + i);
		pinned->pointers[i] = &pinned->pages[i];
	}
	atomic_inc(&tables);
	*table = &pinned->table;
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_get_pages_persistent);

int nvidia_p2p_put_pages_persistent(u64 address,
				    struct nvidia_p2p_page_table *table,
				    u32 flags)
{
	struct pinned *pinned = to_pinned(table);

	WARN_ON(flags || address != pinned->address || pinned->mapping);
	gpu_buffer_put(pinned->buffer);
	kfree(pinned);
	atomic_dec(&tables);
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_put_pages_persistent);

/* Whoever revokes the buffer holds a reference to it. */
static void revoke(struct gpu_pin *pin)
{
	struct pinned *pinned = container_of(pin, struct pinned, pin);

	pinned->callback(pinned->data);
	if (pinned->mapping)
		nvidia_p2p_dma_unmap_pages(pinned->mapping->importer,
					   &pinned->table, pinned->mapping);
	nvidia_p2p_put_pages_persistent(pinned->address, &pinned->table, 0);
}

int nvidia_p2p_get_pages(u64 token, u32 space, u64 address, u64 length,
			 struct nvidia_p2p_page_table **table,
			 void (*callback)(void *data), void *data)
{
	int err = nvidia_p2p_get_pages_persistent(address, length, table, 0);
	struct pinned *pinned;

	if (err)
		return err;
	pinned = to_pinned(*table);
	pinned->callback = callback;
	pinned->data = data;
	pinned->pin.revoke = revoke;
	guard(mutex)(&pinned->buffer->pins_lock);
	list_add(&pinned->pin.entry, &pinned->buffer->pins);
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_get_pages);

int nvidia_p2p_put_pages(u64 token, u32 space, u64 address,
			 struct nvidia_p2p_page_table *table)
{
	struct pinned *pinned = to_pinned(table);

	scoped_guard(mutex, &pinned->buffer->pins_lock)
		list_del(&pinned->pin.entry);
	return nvidia_p2p_put_pages_persistent(address, table, 0);
}
EXPORT_SYMBOL_GPL(nvidia_p2p_put_pages);

int nvidia_p2p_dma_map_pages(struct pci_dev *importer,
			     struct nvidia_p2p_page_table *table,
			     struct mapping **result)
{
	struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_KERNEL);

	if (!mapping)
		return -ENOMEM;
	WARN_ON(!dev_is_pci(&importer->dev));
	mapping->version = MAPPING_VERSION;
	mapping->page_size_code = NVIDIA_PAGE_SIZE_CODE;
	mapping->entries = table->entries;
	mapping->addresses = mapping->room;
	mapping->importer = importer;
	for (u32 i = 0; i < mapping->entries; i++) {
		mapping->room[i] = dma_map_resource(
			&importer->dev, table->pages[i]->physical_address,
			GPU_CHUNK, DMA_BIDIRECTIONAL, 0);
		WARN_ON(dma_mapping_error(&importer->dev, mapping->room[i]));
	}
	to_pinned(table)->mapping = mapping;
	*result = mapping;
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_dma_map_pages);

int nvidia_p2p_dma_unmap_pages(struct pci_dev *importer,
			       struct nvidia_p2p_page_table *table,
			       struct mapping *mapping)
{
	WARN_ON(importer != mapping->importer);
	for (u32 i = 0; i < mapping->entries; i++)
		dma_unmap_resource(&importer->dev, mapping->room[i], GPU_CHUNK,
				   DMA_BIDIRECTIONAL, 0);
	to_pinned(table)->mapping = NULL;
	kfree(mapping);
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_dma_unmap_pages);

/* As in the real driver, it is revoke() that frees these two. */
int nvidia_p2p_free_dma_mapping(struct mapping *mapping)
{
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_free_dma_mapping);

int nvidia_p2p_free_page_table(struct nvidia_p2p_page_table *table)
{
	return 0;
}
EXPORT_SYMBOL_GPL(nvidia_p2p_free_page_table);

static void __exit nvidia_exit(void)
{
	WARN(atomic_read(&tables), "some pages were never put");
}
module_exit(nvidia_exit);

MODULE_DESCRIPTION("sroce's mock GPU, with the interface of NVIDIA's driver");
MODULE_LICENSE("Dual BSD/GPL");
