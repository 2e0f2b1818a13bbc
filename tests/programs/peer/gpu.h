/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A mock GPU, on the BAR of QEMU's ivshmem-plain. Its memory is as awkward as
 * a real one's: scattered, with no struct pages and no vmap. It answers any
 * breach of its interfaces' rules with a kernel warning.
 */
#ifndef MOCK_GPU_H
#define MOCK_GPU_H

#include <linux/dma-resv.h>
#include <linux/kref.h>
#include <linux/pci.h>

#include "ioctl.h"

#define PCI_DEVICE_ID_IVSHMEM 0x1110

struct gpu_buffer {
	struct kref users;
	struct list_head entry;
	struct mm_struct *mm; /* only compared */
	struct gpu_allocation allocation;

	/* Held while pins are told of a revocation, as a GPU's driver does. */
	struct mutex pins_lock;
	struct list_head pins;

	/* Guards the rest. It nests in pins_lock. */
	struct dma_resv resv;
	struct gpu_layout layout;
	struct dma_buf *dmabuf;
	unsigned int dmabuf_pins;
	bool revoked;
};

/* The peer-memory client's hold on a buffer. */
struct gpu_pin {
	struct list_head entry;
	void (*revoke)(struct gpu_pin *pin);
};

/* buffer.c */
int gpu_memory_init(struct pci_dev *pdev);
void gpu_memory_destroy(void);
struct gpu_buffer *gpu_buffer_create(const struct gpu_allocation *allocation);
struct gpu_buffer *gpu_buffer_find(u64 address, u64 length);
void gpu_buffer_put(struct gpu_buffer *buffer);
phys_addr_t gpu_buffer_address(const struct gpu_buffer *buffer, u32 index);
int gpu_buffer_map(struct gpu_buffer *buffer, u32 first, u32 count,
		   struct device *importer, struct sg_table *table);
void gpu_buffer_unmap(struct device *importer, struct sg_table *table);
int gpu_buffer_move(struct gpu_buffer *buffer);
void gpu_buffer_drop_pins(struct gpu_buffer *buffer);
void gpu_buffer_revoke(struct gpu_buffer *buffer);

/* exporter.c */
int gpu_export(struct gpu_buffer *buffer);
void gpu_invalidate_importers(struct gpu_buffer *buffer);

/* range.c */
int gpu_export_range(struct gpu_buffer *buffer, const struct gpu_range *pages);

#endif
