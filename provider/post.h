/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting work by the classic verbs, and what ibv_wr_*() shares with them. */
#ifndef SROCE_POST_H
#define SROCE_POST_H

#include "queues.h"

int sroce_sq_post(struct ibv_qp *ibv, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad_wr);
int sroce_mw_bind(struct ibv_qp *ibv, struct ibv_mw *mw,
		  struct ibv_mw_bind *bind);
int sroce_rq_post(struct ibv_qp *ibv, struct ibv_recv_wr *wr,
		  struct ibv_recv_wr **bad_wr);
int sroce_srq_post(struct ibv_srq *ibv, struct ibv_recv_wr *wr,
		   struct ibv_recv_wr **bad_wr);

void sroce_doorbell_ring(struct ibv_qp *ibv);

/* Locks a work queue, and returns why it takes no work, or 0. */
static inline int sroce_post_begin(struct sroce_ring *ring)
{
	uint32_t flags;

	sroce_ring_lock(ring);
	flags = sroce_ring_flags(ring);
	if (unlikely(flags & (SROCE_RING_DEAD | SROCE_RING_CLOSED)))
		return flags & SROCE_RING_DEAD ? EIO : EINVAL;
	return 0;
}

/* Publishes the entries before head, if any is new, and unlocks the queue. */
static inline void sroce_post_end(struct ibv_qp *ibv, struct sroce_ring *ring,
				  uint32_t head)
{
	bool doorbell = false;

	if (head != sroce_ring_head(ring))
		doorbell = sroce_ring_publish(ring, head);
	sroce_ring_unlock(ring);

	/* The module transmits in this call: others must not spin meanwhile. */
	if (doorbell)
		sroce_doorbell_ring(ibv);
}

#endif /* SROCE_POST_H */
