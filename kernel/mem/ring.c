// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Allocates rings and maps them into processes. A mapping holds references to
 * the pages and to nothing of ours, so it may outlive the queue, the device
 * and the module.
 */

#include <linux/mm.h>

#include "../compat/compat.h"
#include "alloc.h"
#include "ring.h"

struct sroce_ring_mapping {
	struct rdma_user_mmap_entry entry;
	void *memory;
};

static size_t ring_size(const struct sroce_ring *ring)
{
	return PAGE_ALIGN(sizeof(*ring->header) +
			  (size_t)ring->slots * ring->stride);
}

/* vmalloc_user() would escape the memory cgroup. */
static void *alloc_ring_memory(size_t size)
{
	return size == PAGE_SIZE ? (void *)__get_free_page(SROCE_GFP_SIZED) :
				   sroce_alloc_pages(size);
}

static void free_ring_memory(void *memory)
{
	if (is_vmalloc_addr(memory))
		vfree(memory);
	else
		free_page((unsigned long)memory);
}

static struct page *page_at(void *memory)
{
	return is_vmalloc_addr(memory) ? vmalloc_to_page(memory) :
					 virt_to_page(memory);
}

int sroce_ring_init(struct sroce_ring *ring, u32 entries, u32 stride)
{
	*ring = (struct sroce_ring){
		.slots = roundup_pow_of_two(max(entries, 1U)),
		.stride = stride,
	};
	ring->header = alloc_ring_memory(ring_size(ring));
	return ring->header ? 0 : -ENOMEM;
}

/* Also takes a ring that is all zero, or whose initialisation failed. */
void sroce_ring_destroy(struct sroce_ring *ring)
{
	if (!ring->mapping) {
		free_ring_memory(ring->header);
		return;
	}
	/* Whoever sees the flag must see the last entries too. */
	smp_wmb();
	sroce_ring_set_flag(ring, SROCE_RING_DEAD, true);
	rdma_user_mmap_entry_remove(&ring->mapping->entry);
}

int sroce_ring_share(struct sroce_ring *ring, struct ib_ucontext *ucontext,
		     struct sroce_ring_info *info)
{
	struct sroce_ring_mapping *mapping;
	int err;

	mapping = kzalloc(sizeof(*mapping), GFP_KERNEL_ACCOUNT);
	if (!mapping)
		return -ENOMEM;
	mapping->memory = ring->header;
	err = rdma_user_mmap_entry_insert(ucontext, &mapping->entry,
					  ring_size(ring));
	if (err) {
		kfree(mapping);
		return err;
	}

	ring->mapping = mapping;
	*info = (struct sroce_ring_info){
		.mmap_offset = rdma_user_mmap_get_offset(&mapping->entry),
		.mmap_size = ring_size(ring),
		.slots = ring->slots,
		.stride = ring->stride,
		.entries_offset = sizeof(*ring->header),
	};
	return 0;
}

int sroce_ring_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	unsigned long offset;
	void *memory;
	int err = 0;

	entry = rdma_user_mmap_entry_get(ucontext, vma);
	if (!entry)
		return -EINVAL;
	memory = container_of(entry, struct sroce_ring_mapping, entry)->memory;

	vm_flags_set(vma, VM_DONTEXPAND);
	for (offset = 0; !err && offset < entry->npages * PAGE_SIZE;
	     offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     page_at(memory + offset));
	rdma_user_mmap_entry_put(entry);
	return err;
}

void sroce_ring_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct sroce_ring_mapping *mapping =
		container_of(entry, struct sroce_ring_mapping, entry);

	free_ring_memory(mapping->memory);
	kfree(mapping);
}
