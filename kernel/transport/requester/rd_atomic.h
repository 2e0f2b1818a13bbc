/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ring of READs and atomics that await their responses. */
#ifndef SROCE_REQUESTER_RD_ATOMIC_H
#define SROCE_REQUESTER_RD_ATOMIC_H

#include "../qp/req.h"

static inline u32 sroce_rd_atomic_end(const struct sroce_rd_atomics *ring,
				      u32 nth)
{
	return ring->end_psns[(ring->oldest + nth) & ring->mask];
}

static inline void sroce_rd_atomic_add(struct sroce_rd_atomics *ring,
				       u32 end_psn)
{
	ring->end_psns[(ring->oldest + ring->count++) & ring->mask] = end_psn;
}

static inline void sroce_rd_atomic_retire(struct sroce_rd_atomics *ring)
{
	ring->oldest++;
	ring->count--;
}

/* The end of the request that @psn belongs to. */
static inline u32 sroce_rd_atomic_end_at(const struct sroce_rd_atomics *ring,
					 u32 psn)
{
	u32 nth = 0;

	while (nth + 1 < ring->count &&
	       !sroce_psn_before(psn, sroce_rd_atomic_end(ring, nth)))
		nth++;
	return sroce_rd_atomic_end(ring, nth);
}

#endif
