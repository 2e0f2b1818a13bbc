// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Maps the rings that the module allocates. */

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "ring.h"

#define SROCE_MAP_ATTEMPTS 8

static int sroce_ring_attach(struct sroce_ring *ring,
			     struct ibv_context *context,
			     const struct sroce_ring_info *info)
{
	void *mapping = mmap(NULL, info->mmap_size, PROT_READ | PROT_WRITE,
			     MAP_SHARED, context->cmd_fd, info->mmap_offset);

	if (mapping == MAP_FAILED)
		return errno;

	ring->header = mapping;
	ring->entries = (char *)mapping + info->entries_offset;
	ring->slot_mask = info->slots - 1;
	ring->stride = info->stride;
	ring->mapped_size = info->mmap_size;
	return 0;
}

int sroce_ring_map(struct sroce_ring *ring, struct ibv_context *context,
		   struct ibv_pd *pd, const struct sroce_ring_info *info)
{
	int err = sroce_ring_attach(ring, context, info);

	if (err)
		return err;
	ring->parent_domain = sroce_pd_hold(sroce_parent_domain(pd));
	ring->needs_lock = !ring->parent_domain || !ring->parent_domain->td;
	pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
	return 0;
}

void sroce_ring_unmap(struct sroce_ring *ring)
{
	if (!ring->header)
		return;
	pthread_spin_destroy(&ring->lock);
	munmap(ring->header, ring->mapped_size);
	sroce_pd_put(ring->parent_domain);
}

int sroce_ring_check_mappable(const struct sroce_ring *ring, uint32_t entries)
{
	size_t size = ring->entries - (char *)ring->header;
	size_t slots = 1;
	void *trial;

	while (slots < entries)
		slots *= 2;
	size += slots * ring->stride;
	trial = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (trial == MAP_FAILED)
		return errno;
	munmap(trial, size);
	return 0;
}

int sroce_ring_replace(struct sroce_ring *ring, struct ibv_context *context,
		       const struct sroce_ring_info *info, bool move_entries)
{
	struct sroce_ring old = *ring;
	int err = ENOMEM;

	for (int i = 0; err == ENOMEM && i < SROCE_MAP_ATTEMPTS; i++)
		err = sroce_ring_attach(ring, context, info);
	if (err)
		return err;
	for (uint32_t i = sroce_ring_tail(&old);
	     move_entries && i != sroce_ring_head(&old); i++)
		memcpy(sroce_ring_entry(ring, i), sroce_ring_entry(&old, i),
		       old.stride);
	munmap(old.header, old.mapped_size);
	return 0;
}
