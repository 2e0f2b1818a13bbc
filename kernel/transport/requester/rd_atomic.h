/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ring of READs and atomics that await their responses. */
#ifndef SROCE_REQUESTER_RD_ATOMIC_H
#define SROCE_REQUESTER_RD_ATOMIC_H

#include "../qp/qp.h"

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
	ring->oldest_begun = false;
}

/* Beyond next_psn while a metered READ is only partly granted. */
static inline u32
sroce_rd_atomic_requested_end(const struct sroce_requester *req)
{
	const struct sroce_rd_atomics *ring = &req->rd_atomics;

	if (!ring->count)
		return req->next_psn;
	return sroce_psn_max(req->next_psn,
			     sroce_rd_atomic_end(ring, ring->count - 1));
}

/* Where the @nth request, which is @swqe's, begins, or una_psn if that is later. */
static inline u32 sroce_rd_atomic_first(const struct sroce_requester *req,
					const struct sroce_swqe *swqe, u32 nth)
{
	return sroce_psn_max(swqe->first_psn,
			     nth ? sroce_rd_atomic_end(&req->rd_atomics,
						       nth - 1) :
				   req->una_psn);
}

/* Which request @psn belongs to, counting from the oldest. */
static inline u32 sroce_rd_atomic_find(const struct sroce_rd_atomics *ring,
				       u32 psn)
{
	u32 nth = 0;

	while (nth + 1 < ring->count &&
	       !sroce_psn_before(psn, sroce_rd_atomic_end(ring, nth)))
		nth++;
	return nth;
}

#endif
