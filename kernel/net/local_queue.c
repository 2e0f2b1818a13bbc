// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How long a local queue may grow, and whose turn it is.
 *
 * While there is room and nobody waits, flows send with no lock. A flow that is
 * refused joins the tail of a list. As skbs leave, those at its head are each
 * granted a share of the limit, send that much, and go to the tail again.
 *
 * A flow that only wants to send a short packet is sparse, as in fq_codel, and
 * joins a second list. The two lists are served in turn, so a small message does
 * not wait for a round of bulk flows, and a flood of them starves nobody.
 *
 * The limit follows the rate at which the queue drains, as TCP's small queues
 * do. It doubles whenever the queue runs dry with a flow waiting, as BQL's does.
 */

#include "../clock.h"
#include "local_queue.h"

/* The queue holds what leaves in this time: enough to outlast a late refill. */
#define TARGET_NS (2 * NSEC_PER_MSEC)
#define RATE_INTERVAL_NS (2 * TARGET_NS)

/*
 * A turn is half the limit, split among up to so many flows. The shortest turn
 * then lasts 62 us, which at 10 Gb/s is still a full batch.
 */
#define MAX_SHARERS 16U
/* The longest packet of a sparse flow, with its headers. */
#define MAX_SPARSE_BYTES 320
/* With no turn, a flow looks at the queue again after so many bytes. */
#define MAX_CREDIT SZ_64K

/* A limit that has been lowered is raised by an eighth this often. */
#define RELAX_NS (20 * NSEC_PER_MSEC)

/*
 * A queue from which nothing leaves for this long is a dead path. Its QPs then
 * wait no longer, and time out. PFC watchdogs give up far sooner.
 */
#define STUCK_NS (2 * NSEC_PER_SEC)

static spinlock_t *queue_lock(const struct sroce_local_queue *queue)
{
	return &sk_sleep(queue->sk)->lock;
}

static u32 queued_bytes(const struct sroce_local_queue *queue)
{
	return sk_wmem_alloc_get(queue->sk);
}

static struct sroce_queue_sample sample_queue(struct sroce_local_queue *queue)
{
	return (struct sroce_queue_sample){
		.at = sroce_now(),
		.left = atomic_read(&queue->charged) - queued_bytes(queue),
	};
}

static u32 clamp_limit(u64 bytes)
{
	return clamp_t(u64, bytes, SROCE_MIN_LOCAL_QUEUE,
		       SROCE_MAX_LOCAL_QUEUE);
}

static void apply_limits(struct sroce_local_queue *queue)
{
	u32 limit = min(queue->delay_limit, queue->drop_limit);

	WRITE_ONCE(queue->limit, limit);
	/* A qdisc may silently drop a batch's end, so stay far below its size. */
	WRITE_ONCE(queue->batch_limit, min(limit / 2, queue->drop_limit / 4));
	/* A socket wakes its waiters while it is less than half full. */
	WRITE_ONCE(queue->sk->sk_sndbuf, 2 * limit);
}

/* As a turn begins: sets the limit from the rate, or doubles it if it starves. */
static void adapt_delay_limit(struct sroce_local_queue *queue)
{
	struct sroce_queue_sample now = sample_queue(queue);
	u64 elapsed = now.at - queue->rate_from.at;
	/* Segmentation raises the charge, so less than nothing may have left. */
	u64 left = max_t(s32, now.left - queue->rate_from.left, 0);

	lockdep_assert_held(queue_lock(queue));
	if (!queued_bytes(queue))
		queue->delay_limit = clamp_limit(2 * queue->limit);
	else if (queue->rate_from.at && elapsed < RATE_INTERVAL_NS)
		return;
	else if (queue->rate_from.at)
		queue->delay_limit =
			clamp_limit(div64_u64(left * TARGET_NS, elapsed));
	queue->rate_from = now;
	apply_limits(queue);
}

/* What was learnt may be out of date, and small limits make small batches. */
static void relax_limits(struct sroce_local_queue *queue)
{
	lockdep_assert_held(queue_lock(queue));
	WRITE_ONCE(queue->drop_limit, clamp_limit(queue->drop_limit / 8 * 9));
	if (!queue->contenders && queue->delay_limit < SROCE_USUAL_LOCAL_QUEUE)
		queue->delay_limit += queue->delay_limit / 8;
}

/* A qdisc does not say how much it holds, so an overflow has to. */
static void lower_drop_limit(struct sroce_local_queue *queue)
{
	lockdep_assert_held(queue_lock(queue));
	WRITE_ONCE(queue->drop_limit,
		   min(queue->drop_limit,
		       clamp_limit(queued_bytes(queue) / 4 * 3)));
}

void sroce_local_queue_on_output(struct sroce_local_queue *queue, bool dropped)
{
	unsigned long flags;
	u64 now;

	if (likely(!dropped &&
		   READ_ONCE(queue->limit) >= SROCE_USUAL_LOCAL_QUEUE &&
		   READ_ONCE(queue->drop_limit) == SROCE_MAX_LOCAL_QUEUE))
		return;
	now = sroce_now();
	if (!dropped && now - READ_ONCE(queue->relaxed_at) < RELAX_NS)
		return;

	spin_lock_irqsave(queue_lock(queue), flags);
	if (dropped)
		lower_drop_limit(queue);
	else
		relax_limits(queue);
	WRITE_ONCE(queue->relaxed_at, now);
	apply_limits(queue);
	spin_unlock_irqrestore(queue_lock(queue), flags);
}

static void review_stuck(struct sroce_local_queue *queue)
{
	struct sroce_queue_sample now = sample_queue(queue);
	struct sroce_queue_sample *from = &queue->still_from;

	lockdep_assert_held(queue_lock(queue));
	if (!from->at || from->left != now.left)
		*from = now;
	WRITE_ONCE(queue->stuck,
		   queued_bytes(queue) && now.at - from->at > STUCK_NS);
	if (!queued_bytes(queue))
		from->at = 0;
}

static bool is_stuck(struct sroce_local_queue *queue)
{
	unsigned long flags;
	bool stuck;

	spin_lock_irqsave(queue_lock(queue), flags);
	review_stuck(queue);
	stuck = queue->stuck;
	spin_unlock_irqrestore(queue_lock(queue), flags);
	return stuck;
}

bool sroce_local_queue_holds(struct sroce_local_queue *queue, u32 mark)
{
	u32 behind = atomic_read(&queue->charged) - mark;

	return behind < queued_bytes(queue) && !is_stuck(queue);
}

static struct sroce_turn *next_waiter(struct sroce_local_queue *queue)
{
	bool sparse = !list_empty(&queue->sparse_waiters) &&
		      (!queue->served_sparse || list_empty(&queue->waiters));

	return list_first_entry_or_null(sparse ? &queue->sparse_waiters :
						 &queue->waiters,
					struct sroce_turn, waiting);
}

static void grant_turns(struct sroce_local_queue *queue)
{
	struct sroce_turn *turn;

	lockdep_assert_held(queue_lock(queue));
	while ((turn = next_waiter(queue))) {
		u32 share =
			queue->limit / 2 / min(queue->contenders, MAX_SHARERS);

		if (queued_bytes(queue) + queue->granted >= queue->limit &&
		    !queue->stuck)
			return;
		list_del_init(&turn->waiting);
		queue->served_sparse = turn->sparse;
		WRITE_ONCE(turn->granted, max(share, turn->wanted));
		queue->granted += turn->granted;
		turn->wake(turn);
	}
	list_del_init(&queue->write_space.entry);
}

static int on_write_space(struct wait_queue_entry *wait, unsigned int mode,
			  int flags, void *key)
{
	struct sroce_local_queue *queue =
		container_of(wait, struct sroce_local_queue, write_space);

	WRITE_ONCE(queue->stuck, false);
	grant_turns(queue);
	return 0;
}

void sroce_local_queue_init(struct sroce_local_queue *queue, struct sock *sk,
			    u32 limit)
{
	*queue = (struct sroce_local_queue){
		.sk = sk,
		.delay_limit = clamp_limit(limit),
		.drop_limit = SROCE_MAX_LOCAL_QUEUE,
	};
	INIT_LIST_HEAD(&queue->waiters);
	INIT_LIST_HEAD(&queue->sparse_waiters);
	init_waitqueue_func_entry(&queue->write_space, on_write_space);
	INIT_LIST_HEAD(&queue->write_space.entry);
	apply_limits(queue);
}

void sroce_turn_init(struct sroce_turn *turn,
		     void (*wake)(struct sroce_turn *turn))
{
	*turn = (struct sroce_turn){ .wake = wake };
	INIT_LIST_HEAD(&turn->waiting);
}

static bool is_contending(const struct sroce_turn *turn)
{
	return turn->granted || !list_empty(&turn->waiting);
}

static void stop_contending(struct sroce_turn *turn)
{
	struct sroce_local_queue *queue = turn->queue;

	lockdep_assert_held(queue_lock(queue));
	WRITE_ONCE(queue->contenders, queue->contenders - 1);
	queue->granted -= turn->granted;
	WRITE_ONCE(turn->granted, 0);
	list_del_init(&turn->waiting);
}

static void start_waiting(struct sroce_turn *turn)
{
	struct sroce_local_queue *queue = turn->queue;

	lockdep_assert_held(queue_lock(queue));
	WRITE_ONCE(queue->contenders, queue->contenders + 1);
	turn->wanted = turn->refused;
	/* One that has just used up a turn is bulk, however short its packets. */
	turn->sparse = !turn->held && turn->wanted <= MAX_SPARSE_BYTES;
	list_add_tail(&turn->waiting,
		      turn->sparse ? &queue->sparse_waiters : &queue->waiters);
	if (list_empty(&queue->write_space.entry))
		__add_wait_queue(sk_sleep(queue->sk), &queue->write_space);
	/* Pairs with the barrier in sock_wfree() before it seeks waiters. */
	smp_mb();
}

static void pass_turn_on(struct sroce_local_queue *queue)
{
	/* Only a queue that is always full shows how fast it can drain. */
	if (!queue->contenders)
		queue->rate_from.at = 0;
	grant_turns(queue);
}

struct sroce_local_queue *sroce_turn_move(struct sroce_turn *turn,
					  struct sroce_local_queue *queue)
{
	struct sroce_local_queue *old = turn->queue;
	unsigned long flags;

	if (old) {
		spin_lock_irqsave(queue_lock(old), flags);
		if (is_contending(turn))
			stop_contending(turn);
		pass_turn_on(old);
		spin_unlock_irqrestore(queue_lock(old), flags);
	}
	turn->queue = queue;
	return old;
}

void sroce_turn_begin_slow(struct sroce_turn *turn)
{
	unsigned long flags;

	spin_lock_irqsave(queue_lock(turn->queue), flags);
	turn->held = turn->granted;
	adapt_delay_limit(turn->queue);
	spin_unlock_irqrestore(queue_lock(turn->queue), flags);
}

void sroce_turn_end_slow(struct sroce_turn *turn)
{
	struct sroce_local_queue *queue = turn->queue;
	unsigned long flags;

	spin_lock_irqsave(queue_lock(queue), flags);
	if (turn->held)
		stop_contending(turn);
	else
		review_stuck(queue);
	if (turn->refused && !is_contending(turn))
		start_waiting(turn);
	pass_turn_on(queue);
	spin_unlock_irqrestore(queue_lock(queue), flags);
	turn->held = 0;
	turn->refused = 0;
}

bool sroce_turn_refill(struct sroce_turn *turn)
{
	struct sroce_local_queue *queue = turn->queue;
	s32 room = MAX_CREDIT;

	if (queue && !READ_ONCE(queue->stuck)) {
		/* Nobody overtakes a flow that waits. */
		if (READ_ONCE(queue->contenders) > !!turn->held)
			return false;
		room = READ_ONCE(queue->limit) - queued_bytes(queue);
	}
	turn->credit = min(room, MAX_CREDIT);
	return room > 0;
}

bool sroce_turn_charge(struct sroce_turn *turn, struct sk_buff *skb)
{
	struct sroce_local_queue *queue = turn->queue;

	/* While there is room, an skb that does leave can show the queue alive. */
	if (unlikely(READ_ONCE(queue->stuck)) &&
	    queued_bytes(queue) >= READ_ONCE(queue->limit) && is_stuck(queue))
		return false;
	skb_set_owner_w(skb, queue->sk);
	turn->mark = atomic_add_return(skb->truesize, &queue->charged);
	/* Its packets have been paid for, but not the skb itself. */
	turn->credit -= skb->truesize - skb->len;
	return true;
}
