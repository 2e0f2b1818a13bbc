/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The memory of a work or completion queue. A process may have it mapped and
 * may write anything to it at any time, so the module keeps its own index
 * privately, checks the other side's, and copies an entry before using it.
 */
#ifndef SROCE_MEM_RING_H
#define SROCE_MEM_RING_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

struct sroce_ring_mapping;

struct sroce_ring {
	struct sroce_ring_header *header;
	u32 slots;
	u32 stride;
	u32 flags; /* as last published */
	struct sroce_ring_mapping *mapping; /* if a process may map it */
};

int sroce_ring_init(struct sroce_ring *ring, u32 entries, u32 stride);
void sroce_ring_destroy(struct sroce_ring *ring);

int sroce_ring_share(struct sroce_ring *ring, struct ib_ucontext *ucontext,
		     struct sroce_ring_info *info);
int sroce_ring_mmap(struct ib_ucontext *ucontext, struct vm_area_struct *vma);
void sroce_ring_mmap_free(struct rdma_user_mmap_entry *entry);

static inline void *sroce_ring_entry(const struct sroce_ring *ring, u32 index)
{
	return (void *)(ring->header + 1) +
	       (size_t)(index & (ring->slots - 1)) * ring->stride;
}

/* Entries from @tail on. A head that makes no sense offers none. */
static inline u32 sroce_ring_filled(const struct sroce_ring *ring, u32 tail)
{
	/* Pairs with the producer's release: the entries are written. */
	u32 filled = smp_load_acquire(&ring->header->head) - tail;

	return filled <= ring->slots ? filled : 0;
}

static inline bool sroce_ring_full(const struct sroce_ring *ring, u32 head)
{
	/* Pairs with the consumer's release: the entries have been read. */
	return head - smp_load_acquire(&ring->header->tail) >= ring->slots;
}

/*
 * Takes a full ring's oldest entry away from its consumer, unless that has just
 * finished with it. Returns false if the tail makes no sense.
 */
static inline bool sroce_ring_drop_oldest(struct sroce_ring *ring, u32 head)
{
	u32 oldest = head - ring->slots;

	cmpxchg(&ring->header->tail, oldest, oldest + 1);
	return !sroce_ring_full(ring, head);
}

static inline void sroce_ring_set_head(struct sroce_ring *ring, u32 head)
{
	/* Pairs with sroce_ring_filled(), or the provider's like. */
	smp_store_release(&ring->header->head, head);
}

static inline void sroce_ring_set_tail(struct sroce_ring *ring, u32 tail)
{
	/* Pairs with sroce_ring_full(), or the provider's like. */
	smp_store_release(&ring->header->tail, tail);
}

/* Drop what has been posted. Returns the new tail. */
static inline u32 sroce_ring_discard(struct sroce_ring *ring)
{
	u32 head = READ_ONCE(ring->header->head);

	sroce_ring_set_tail(ring, head);
	return head;
}

static inline void sroce_ring_set_flag(struct sroce_ring *ring, u32 flag,
				       bool on)
{
	if (!(ring->flags & flag) == !on)
		return;
	ring->flags ^= flag;
	WRITE_ONCE(ring->header->flags, ring->flags);
	if (!on)
		return;
	/*
	 * Pairs with the barrier between a producer's store of head and its
	 * load of flags: either it sees the flag, or we see its entry.
	 */
	smp_mb();
}

#endif
