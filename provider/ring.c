// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Maps the rings that the module allocates. */

#include <errno.h>
#include <sys/mman.h>

#include "ring.h"

int sroce_ring_map(struct sroce_ring *ring, struct ibv_context *context,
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
	pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
	return 0;
}

void sroce_ring_unmap(struct sroce_ring *ring)
{
	pthread_spin_destroy(&ring->lock);
	munmap(ring->header, ring->mapped_size);
}
