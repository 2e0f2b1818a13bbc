/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A local queue is what QPs with one destination and class have waiting in this
 * host's qdiscs and driver rings. It is kept short, and when it is full the QPs
 * take turns. A QP never waits for room in another destination's queue.
 *
 * An unconnected socket does the counting, because an skb's charge to a socket
 * survives segmentation and needs nothing of this module when the skb is freed.
 * Sizes are therefore in bytes of skb->truesize.
 */
#ifndef SROCE_NET_LOCAL_QUEUE_H
#define SROCE_NET_LOCAL_QUEUE_H

#include <net/sock.h>

#define SROCE_MIN_LOCAL_QUEUE SZ_8K
/* For one whose rate is unknown: two full batches. */
#define SROCE_USUAL_LOCAL_QUEUE SZ_128K
#define SROCE_MAX_LOCAL_QUEUE SZ_4M

/* A flow that waits looks this often whether its queue is stuck. */
#define SROCE_STUCK_CHECK_NS (500 * NSEC_PER_MSEC)

struct sroce_local_queue {
	struct sock *sk;

	/* The lock of the socket's wait queue guards all changes below. */
	u32 limit; /* the lower of these two: */
	u32 delay_limit; /* what leaves in the target time */
	u32 drop_limit; /* less than the qdisc held when it last overflowed */
	u32 batch_limit;
	u32 contenders; /* flows that wait for a turn, or have one */
	bool stuck; /* nothing has left for seconds */

	bool served_sparse; /* with the last turn */
	struct list_head waiters;
	struct list_head sparse_waiters;
	struct wait_queue_entry write_space; /* queued while any flow waits */
	u32 granted; /* in turns that have not ended */
	u64 relaxed_at;

	/* How many bytes had ever left, at two moments; a time of 0 for none. */
	struct sroce_queue_sample {
		u64 at;
		u32 left;
	} rate_from, still_from;

	atomic_t charged ____cacheline_aligned_in_smp; /* ever */
};

/* One flow's place in a local queue. The flow's owner serialises all calls. */
struct sroce_turn {
	struct sroce_local_queue *queue; /* NULL for one that never waits */
	s32 credit; /* what it may still send without asking */
	u32 held; /* the turn that this pass began with; 0 for none */
	u32 refused; /* the size of a packet that this pass could not send */
	u32 mark; /* queue->charged, after its last skb */

	/* Under the queue's lock. */
	u32 granted;
	u32 wanted;
	bool sparse;
	struct list_head waiting;
	/* It has been granted a turn. Called in any context. */
	void (*wake)(struct sroce_turn *turn);
};

void sroce_local_queue_init(struct sroce_local_queue *queue, struct sock *sk,
			    u32 limit);
/* The qdisc has taken an skb, or has dropped it. */
void sroce_local_queue_on_output(struct sroce_local_queue *queue, bool dropped);
/* Whether the skb that had this mark is waiting in a queue that moves. */
bool sroce_local_queue_holds(struct sroce_local_queue *queue, u32 mark);

void sroce_turn_init(struct sroce_turn *turn,
		     void (*wake)(struct sroce_turn *turn));
/*
 * Moves to another queue, or to none, and returns the old one. That one will
 * not call wake again.
 */
struct sroce_local_queue *sroce_turn_move(struct sroce_turn *turn,
					  struct sroce_local_queue *queue);

void sroce_turn_begin_slow(struct sroce_turn *turn);
bool sroce_turn_refill(struct sroce_turn *turn);
void sroce_turn_end_slow(struct sroce_turn *turn);

/* Every pass begins and ends a turn, so that none that is granted lies idle. */
static inline void sroce_turn_begin(struct sroce_turn *turn)
{
	if (unlikely(READ_ONCE(turn->granted)))
		sroce_turn_begin_slow(turn);
}

/* Requests and responses each get the whole turn, so that neither starves. */
static inline void sroce_turn_renew(struct sroce_turn *turn)
{
	turn->credit = turn->held;
}

static inline void sroce_turn_spend_credit(struct sroce_turn *turn, u32 bytes)
{
	turn->credit -= bytes;
}

/* Whether a packet of so many bytes may be sent. */
static inline bool sroce_turn_spend(struct sroce_turn *turn, u32 bytes)
{
	if (turn->credit <= 0 && !sroce_turn_refill(turn)) {
		turn->refused = bytes;
		return false;
	}
	sroce_turn_spend_credit(turn, bytes);
	return true;
}

/* Counts the skb until it is freed. Returns false if it should be dropped. */
bool sroce_turn_charge(struct sroce_turn *turn, struct sk_buff *skb);

/* Returns whether a packet was refused. If so, wake will be called. */
static inline bool sroce_turn_end(struct sroce_turn *turn)
{
	bool refused = turn->refused;

	if (unlikely(refused || turn->held))
		sroce_turn_end_slow(turn);
	return refused;
}

static inline u32 sroce_turn_batch_limit(const struct sroce_turn *turn)
{
	return turn->queue ? READ_ONCE(turn->queue->batch_limit) : U32_MAX;
}

#endif
