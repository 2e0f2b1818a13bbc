/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Our end of a ring shared with the module. Every access to the ring's header
 * is here, with its memory ordering. The indices have no private copy, so the
 * module may move them while it resets a QP.
 */
#ifndef SROCE_RING_H
#define SROCE_RING_H

#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>

#include <sroce-abi.h>

#include "domain.h"

struct sroce_ring {
	struct sroce_ring_header *header;
	char *entries;
	uint32_t slot_mask;
	uint32_t stride;
	pthread_spinlock_t lock; /* among our threads; the module takes none */
	bool needs_lock; /* unless it is in a thread domain */
	size_t mapped_size;
	struct sroce_pd *parent_domain; /* or NULL */
};

/* The ring joins pd, if that is a parent domain. It may be NULL. */
int sroce_ring_map(struct sroce_ring *ring, struct ibv_context *context,
		   struct ibv_pd *pd, const struct sroce_ring_info *info);
/* Also takes a ring that is all zero. */
void sroce_ring_unmap(struct sroce_ring *ring);
/* A resize cannot be undone, so see first that its ring can be mapped. */
int sroce_ring_check_mappable(const struct sroce_ring *ring, uint32_t entries);
/*
 * Moves on to the ring that the module has replaced this one with, whose lock
 * is held. After a failure the old ring stays, and is dead.
 */
int sroce_ring_replace(struct sroce_ring *ring, struct ibv_context *context,
		       const struct sroce_ring_info *info, bool move_entries);

static inline void sroce_ring_lock(struct sroce_ring *ring)
{
	if (ring->needs_lock)
		pthread_spin_lock(&ring->lock);
}

static inline void sroce_ring_unlock(struct sroce_ring *ring)
{
	if (ring->needs_lock)
		pthread_spin_unlock(&ring->lock);
}

static inline void *sroce_ring_entry(const struct sroce_ring *ring,
				     uint32_t index)
{
	return ring->entries + (size_t)(index & ring->slot_mask) * ring->stride;
}

static inline uint32_t sroce_ring_head(const struct sroce_ring *ring)
{
	return __atomic_load_n(&ring->header->head, __ATOMIC_ACQUIRE);
}

static inline uint32_t sroce_ring_tail(const struct sroce_ring *ring)
{
	return __atomic_load_n(&ring->header->tail, __ATOMIC_ACQUIRE);
}

static inline uint32_t sroce_ring_flags(const struct sroce_ring *ring)
{
	return __atomic_load_n(&ring->header->flags, __ATOMIC_ACQUIRE);
}

/* Whether a producer that has got as far as head must stop there. */
static inline bool sroce_ring_is_full(const struct sroce_ring *ring,
				      uint32_t head)
{
	return head - sroce_ring_tail(ring) > ring->slot_mask;
}

/*
 * Hands the entries before head to the module, and returns whether it wants
 * the doorbell. The module sets that flag and then looks at head, so with a
 * full barrier on both sides, at least one side sees the other's store.
 */
static inline bool sroce_ring_publish(struct sroce_ring *ring, uint32_t head)
{
	struct sroce_ring_header *header = ring->header;

	__atomic_store_n(&header->head, head, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&header->flags, __ATOMIC_SEQ_CST) &
	       SROCE_RING_WANTS_DOORBELL;
}

/* Gives the slots before tail back to the module. */
static inline void sroce_ring_release(struct sroce_ring *ring, uint32_t tail)
{
	__atomic_store_n(&ring->header->tail, tail, __ATOMIC_RELEASE);
}

/* Gives one slot back, unless the module has taken it to overwrite it. */
static inline bool sroce_ring_try_release(struct sroce_ring *ring,
					  uint32_t tail)
{
	return __atomic_compare_exchange_n(&ring->header->tail, &tail, tail + 1,
					   false, __ATOMIC_RELEASE,
					   __ATOMIC_RELAXED);
}

/* The fence makes the next poll see any entry that raises no event. */
static inline void sroce_ring_arm(struct sroce_ring *ring, uint32_t notify)
{
	__atomic_fetch_or(&ring->header->notify, notify, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

#endif /* SROCE_RING_H */
