/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. */
#ifndef SROCE_CQ_H
#define SROCE_CQ_H

#include "abi/objects.h"
#include "ring.h"
#include "util.h"

struct sroce_cq {
	struct sroce_lib_cq lib;
	struct sroce_ring ring;
	/* Keeps the ring mapped. A program may arm while it holds the other. */
	pthread_mutex_t arm_lock;
	bool ignores_overrun;
	struct sroce_cqe current; /* from ibv_start_poll() on */
};

static inline struct sroce_cq *to_sroce_cq(struct ibv_cq *ibv)
{
	return container_of(ibv, struct sroce_cq, lib.ibv);
}

/* How many completions wait from tail on, or -EIO if none ever will. */
static inline int sroce_cq_count(const struct sroce_ring *ring, uint32_t tail)
{
	int waiting = sroce_ring_head(ring) - tail;

	if (waiting || !unlikely(sroce_ring_flags(ring) & SROCE_RING_DEAD))
		return waiting;

	/* The last ones may have come between our look at head and at flags. */
	waiting = sroce_ring_head(ring) - tail;
	return waiting ? waiting : -EIO;
}

struct sroce_cq *sroce_cq_alloc(struct ibv_context *context,
				const struct ibv_cq_init_attr_ex *init);
struct ibv_cq *sroce_cq_create(struct ibv_context *context, int entries,
			       struct ibv_comp_channel *channel, int vector);
int sroce_cq_resize(struct ibv_cq *ibv, int entries);
int sroce_cq_modify(struct ibv_cq *ibv, struct ibv_modify_cq_attr *attr);
int sroce_cq_destroy(struct ibv_cq *ibv);
/* With the ring locked. Returns 0, ENOENT if the CQ is empty, or EIO. */
int sroce_cq_take(struct sroce_cq *cq, struct sroce_cqe *cqe);
int sroce_cq_poll(struct ibv_cq *ibv, int capacity, struct ibv_wc *wc);
int sroce_cq_arm(struct ibv_cq *ibv, int solicited_only);
void sroce_cq_purge(struct ibv_cq *ibv, uint32_t qpn);

#endif /* SROCE_CQ_H */
