// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who runs a QP and when, and the order of the steps in a pass. */

#include "../compat/compat.h"
#include "datagram.h"
#include "runner.h"

/* Packets that a pass receives, and that each half of the QP sends in one. */
#define RECEIVE_BUDGET 256
#define SEND_BUDGET 256
/* Passes in a row, for events that came meanwhile. */
#define MAX_PASSES 4

#define MAX_INBOX_BYTES SZ_4M
#define OUT_OF_MEMORY_WAIT_NS NSEC_PER_MSEC

enum event {
	EVENT_RUN,
	EVENT_TIMER,
};

static struct workqueue_struct *workers, *fault_workers;

/* An XRC QP is a requester or a responder, and not both. */
static bool has_service(const struct sroce_qp *qp, u8 opcode, bool response)
{
	return (opcode & SROCE_SERVICE_MASK) == qp->service &&
	       qp->type != (response ? IB_QPT_XRC_TGT : IB_QPT_XRC_INI);
}

static void receive_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			   const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	bool response = pkt->info.traits & SROCE_IS_RESPONSE;

	if (!sroce_qp_can_receive(qp) || (qp->resp.failed && !response))
		sroce_qp_count(qp, wrong_qp_state);
	else if (!has_service(qp, pkt->opcode, response))
		sroce_qp_count(qp, wrong_service);
	/* We are a full member, so the peer may be a limited one. */
	else if ((pkt->pkey | BIT(15)) != SROCE_DEFAULT_PKEY)
		sroce_qp_count(qp, wrong_pkey);
	else if (sroce_qp_is_datagram(qp))
		sroce_datagram_receive(pass, rx, pkt);
	else if (response)
		sroce_acks_receive(pass, rx, pkt);
	else
		sroce_responder_receive(pass, rx, pkt);
}

static void return_to_inbox(struct sroce_qp *qp, struct sk_buff *skb)
{
	spin_lock(&qp->inbox.lock);
	qp->inbox_bytes += skb->truesize;
	__skb_queue_head(&qp->inbox, skb);
	spin_unlock(&qp->inbox.lock);
}

static void receive_run(struct sroce_pass *pass, struct sk_buff *skb)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_link *link = &qp->port->link;
	struct sroce_packet pkt;
	struct sroce_rx rx;

	if (!sroce_qp_is_datagram(qp) && sroce_qp_can_receive(qp) &&
	    !sroce_run_is_between(skb, &qp->flow.path.dst,
				  &qp->flow.path.src)) {
		sroce_count_add(link, wrong_peer, sroce_run(skb)->packets);
		kfree_skb(skb);
		return;
	}

	sroce_rx_open(&rx, link, skb);
	while (!sroce_qp_is_paging(qp) && sroce_rx_next(&rx, &pkt))
		receive_packet(pass, &rx, &pkt);
	sroce_rx_close(&rx);

	if (sroce_qp_is_paging(qp)) {
		sroce_rx_keep_rest(&rx);
		return_to_inbox(qp, skb);
	} else {
		consume_skb(skb);
	}
}

static struct sk_buff *take_from_inbox(struct sroce_qp *qp)
{
	struct sk_buff *skb;

	spin_lock(&qp->inbox.lock);
	skb = __skb_dequeue(&qp->inbox);
	if (skb)
		qp->inbox_bytes -= skb->truesize;
	spin_unlock(&qp->inbox.lock);
	return skb;
}

static void receive_step(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	u32 packets = 0;

	while (!skb_queue_empty_lockless(&qp->inbox) &&
	       !sroce_qp_is_paging(qp)) {
		struct sk_buff *skb;

		if (packets >= RECEIVE_BUDGET) {
			pass->unfinished = true;
			return;
		}
		skb = take_from_inbox(qp);
		packets += sroce_run(skb)->packets;
		receive_run(pass, skb);
	}
}

/* Responses and requests never share a batch: only the latter are watched. */
static void send_step(struct sroce_pass *pass,
		      void (*send)(struct sroce_pass *pass))
{
	if (sroce_qp_is_paging(pass->qp))
		return;
	pass->budget = SEND_BUDGET;
	send(pass);
	sroce_tx_flush(&pass->tx);
}

/* A deadline that only moves later costs nothing until the timer fires. */
static void wake_at(struct sroce_qp *qp, ktime_t when)
{
	if (!when ||
	    (qp->timer_expiry && !ktime_before(when, qp->timer_expiry)))
		return;
	qp->timer_expiry = when;
	hrtimer_start(&qp->timer, when, HRTIMER_MODE_ABS_SOFT);
}

static void timer_step(struct sroce_qp *qp)
{
	if (!test_bit(EVENT_TIMER, &qp->events) || sroce_qp_is_paging(qp))
		return;
	clear_bit(EVENT_TIMER, &qp->events);
	qp->timer_expiry = 0;
	if (sroce_qp_is_reliable(qp) && sroce_qp_can_send(qp))
		sroce_acks_expire(qp, ktime_get());
}

/* Leave the QP so that whatever it waits for brings the runner back. */
static void park(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;

	if (sroce_qp_is_paging(qp)) {
		queue_work(fault_workers, &qp->fault_work);
		return;
	}
	if (sroce_qp_is_reliable(qp) && sroce_qp_can_send(qp))
		wake_at(qp, sroce_acks_deadline(qp));
	if (pass->out_of_memory)
		wake_at(qp, ktime_add_ns(ktime_get(), OUT_OF_MEMORY_WAIT_NS));
	if (pass->sq_drained) {
		sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_WANTS_DOORBELL,
				    true);
		if (sroce_sq_pending(&qp->sq))
			set_bit(EVENT_RUN, &qp->events);
	}
}

/* Returns whether work is left. */
static bool run_pass(struct sroce_qp *qp)
{
	struct sroce_pass pass;

	lockdep_assert_held(&qp->lock);
	if (sroce_qp_is_paging(qp)) {
		sroce_qp_flush(qp);
		return false;
	}
	pass.qp = qp;
	pass.unfinished = false;
	pass.out_of_memory = false;
	pass.sq_drained = false;
	sroce_cursor_init(&pass.cursor, &qp->port->keys, qp->id.value,
			  &qp->fault);
	sroce_tx_init(&pass.tx, &qp->flow);

	/* An ACK that has come must be seen before a timeout is believed. */
	receive_step(&pass);
	timer_step(qp);
	if (sroce_qp_is_reliable(qp) && sroce_qp_can_receive(qp))
		send_step(&pass, sroce_replies_send);
	if (sroce_qp_can_send(qp))
		send_step(&pass, sroce_qp_is_datagram(qp) ?
					 sroce_datagram_send :
					 sroce_requester_send);
	sroce_cursor_release(&pass.cursor);

	sroce_qp_flush(qp);
	park(&pass);
	return pass.unfinished;
}

/*
 * Softirqs are off. A caller that fails to get the lock has set EVENT_RUN
 * before trying, and the holder looks at it after unlocking, with a barrier on
 * both sides: so an event is never left unseen.
 */
static void run_while_wanted(struct sroce_qp *qp)
{
	int passes = 0;
	bool leave = false;

	rcu_read_lock();
	while (!leave && test_bit(EVENT_RUN, &qp->events) &&
	       spin_trylock(&qp->lock)) {
		clear_bit(EVENT_RUN, &qp->events);
		/* What was left before the bit was set is seen by this pass. */
		smp_mb__after_atomic();
		leave = qp->dead;
		if (!leave && (run_pass(qp) || ++passes == MAX_PASSES)) {
			queue_work(workers, &qp->work);
			leave = true;
		}
		spin_unlock(&qp->lock);
		/* See above. */
		smp_mb();
	}
	rcu_read_unlock();
}

static void run(struct sroce_qp *qp)
{
	/* The event is in place before the bit says so. */
	smp_mb__before_atomic();
	set_bit(EVENT_RUN, &qp->events);
	/* See run_while_wanted(). */
	smp_mb__after_atomic();
	run_while_wanted(qp);
}

static void run_in_task(struct sroce_qp *qp)
{
	local_bh_disable();
	run(qp);
	local_bh_enable();
}

void sroce_runner_doorbell(struct sroce_qp *qp)
{
	/*
	 * A kernel consumer may post with interrupts off, or under a lock that
	 * its completion handler takes, or from that handler.
	 */
	if (in_interrupt() || irqs_disabled())
		queue_work(workers, &qp->work);
	else
		run_in_task(qp);
}

void sroce_runner_receive(struct sroce_qp *qp, struct sk_buff *skb)
{
	bool room;

	spin_lock(&qp->inbox.lock);
	room = qp->inbox_bytes < MAX_INBOX_BYTES;
	if (room) {
		qp->inbox_bytes += skb->truesize;
		__skb_queue_tail(&qp->inbox, skb);
	}
	spin_unlock(&qp->inbox.lock);

	if (!room) {
		sroce_count_add(&qp->port->link, rx_overruns,
				sroce_run(skb)->packets);
		kfree_skb(skb);
	}
	run(qp);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct sroce_qp *qp = container_of(timer, struct sroce_qp, timer);

	set_bit(EVENT_TIMER, &qp->events);
	run(qp);
	return HRTIMER_NORESTART;
}

static void worker(struct work_struct *work)
{
	run_in_task(container_of(work, struct sroce_qp, work));
}

/* Nobody else changes a fault while it is pending. */
static void fault_worker(struct work_struct *work)
{
	struct sroce_qp *qp = container_of(work, struct sroce_qp, fault_work);
	bool resolved = sroce_fault_resolve(&qp->fault);

	sroce_runner_pause(qp);
	sroce_qp_count(qp, page_faults);
	qp->fault.pending = false;
	qp->fault.failed = !resolved;
	sroce_runner_want_pass(qp);
	sroce_runner_resume(qp);
}

static void room_made(struct sroce_flow *flow)
{
	queue_work(workers, &container_of(flow, struct sroce_qp, flow)->work);
}

void sroce_runner_pause(struct sroce_qp *qp) __acquires(&qp->lock)
{
	spin_lock_bh(&qp->lock);
	rcu_read_lock();
}

void sroce_runner_resume(struct sroce_qp *qp) __releases(&qp->lock)
{
	rcu_read_unlock();
	spin_unlock(&qp->lock);
	/* See run_while_wanted(). */
	smp_mb();
	run_while_wanted(qp);
	local_bh_enable();
}

void sroce_runner_want_pass(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	set_bit(EVENT_RUN, &qp->events);
}

void sroce_runner_init(struct sroce_qp *qp)
{
	spin_lock_init(&qp->lock);
	skb_queue_head_init(&qp->inbox);
	hrtimer_setup(&qp->timer, timer_fired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->work, worker);
	INIT_WORK(&qp->fault_work, fault_worker);
	sroce_flow_init(&qp->flow, &qp->port->link, room_made);
}

/* Only a pass starts the timer or waits for room, and a dead QP has none. */
void sroce_runner_stop(struct sroce_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->dead = true;
	spin_unlock_bh(&qp->lock);

	sroce_flow_destroy(&qp->flow);
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);
	flush_work(&qp->fault_work);
}

int sroce_runners_init(void)
{
	/* Storage traffic may be what frees memory. */
	workers = alloc_workqueue("sroce", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!workers)
		return -ENOMEM;
	/* Faults may need memory, so they must not hold those up. */
	fault_workers = alloc_workqueue("sroce_fault", WQ_UNBOUND, 0);
	if (fault_workers)
		return 0;
	destroy_workqueue(workers);
	return -ENOMEM;
}

void sroce_runners_exit(void)
{
	/* For the QPs that are still to be freed. */
	rcu_barrier();
	destroy_workqueue(fault_workers);
	destroy_workqueue(workers);
}
