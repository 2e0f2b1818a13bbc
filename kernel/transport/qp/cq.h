/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The producer's side of a completion queue. */
#ifndef SROCE_QP_CQ_H
#define SROCE_QP_CQ_H

#include <linux/hrtimer.h>

#include "../../mem/ring.h"

/* A kernel CQ's entry. A process is given the first member alone. */
struct sroce_completion {
	struct sroce_cqe cqe;
	struct ib_qp *qp; /* NULL once the QP has been reset or destroyed */
	u16 vlan_id;
	u8 network_type;
};

struct sroce_cq {
	struct ib_cq ibcq;
	struct sroce_ring ring;
	/* Serialises producers, and so the calls of the completion handler. */
	spinlock_t post_lock;
	u32 head;
	bool timestamps;
	bool ignores_overrun;
	bool overrun;
	/*
	 * Moderation holds an event back until it stands for this many
	 * completions, or the first of them is this many microseconds old.
	 */
	u16 moderation_count;
	u16 moderation_period;
	u16 held; /* completions whose event has yet to be raised */
	struct hrtimer moderation_timer;
	/* Serialises kernel consumers, which may poll from that handler. */
	spinlock_t poll_lock;
};

static inline struct sroce_cq *to_sroce_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct sroce_cq, ibcq);
}

/* These leave the ring to the caller. */
void sroce_cq_init(struct sroce_cq *cq);
void sroce_cq_stop(struct sroce_cq *cq);

/* A zero for either value turns moderation off. */
void sroce_cq_moderate(struct sroce_cq *cq, u16 count, u16 period);
/* Raises the event that moderation is holding back, if there is one. */
void sroce_cq_flush_event(struct sroce_cq *cq);

/* Softirqs are off. Returns false if the CQ has overrun. */
bool sroce_cq_post(struct sroce_cq *cq, struct sroce_completion *done,
		   bool solicited);

/* Swaps the CQ's ring with @ring, unless that is too small for its entries. */
int sroce_cq_replace_ring(struct sroce_cq *cq, struct sroce_ring *ring);

#endif
