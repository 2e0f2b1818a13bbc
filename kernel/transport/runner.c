// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Who runs a QP and when, and the order of the steps in a pass. */

#include "datagram.h"
#include "runner.h"

/* Packets that each half of the QP sends in a pass. */
#define SEND_BUDGET 256
/* Passes in a row, for events that came meanwhile. */
#define MAX_PASSES 4

/* What may pile up for one pass, and still be in the cache when it runs. */
#define INPUT_PER_PASS SZ_256K

#define OUT_OF_MEMORY_WAIT_NS NSEC_PER_MSEC

enum event {
	EVENT_RUN,
	EVENT_TIMER,
	EVENT_BURST,
};

/* Gaps and silence are judged only when all that has come has been seen. */
static void review_step(struct sroce_qp *qp)
{
	bool fired = test_bit(EVENT_TIMER, &qp->events);

	if (fired) {
		clear_bit(EVENT_TIMER, &qp->events);
		qp->timer_expiry = 0;
	}
	if (!sroce_qp_is_reliable(qp))
		return;
	if (sroce_qp_can_receive(qp))
		sroce_responder_review(qp);
	if (sroce_qp_can_send(qp))
		sroce_recovery_review(qp);
	if (fired && sroce_qp_can_send(qp))
		sroce_recovery_expire(qp, sroce_now());
}

/*
 * Responses and requests never share a batch: only the latter are watched. Each
 * has its own allowance, so that neither starves the other. Returns the bytes.
 */
static u32 send_step(struct sroce_pass *pass, s32 allowance,
		     void (*send)(struct sroce_pass *pass))
{
	if (sroce_qp_is_paging(pass->qp))
		return 0;
	pass->budget = SEND_BUDGET;
	pass->allowance = allowance;
	send(pass);
	sroce_tx_flush(&pass->tx);
	return allowance - pass->allowance;
}

static u32 send_steps(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	s32 allowance = sroce_qp_never_waits(qp) ?
				S32_MAX :
				sroce_congestion_allowance(qp);
	u32 bytes = 0;

	if (unlikely(qp->congestion.cnp_due))
		sroce_congestion_send_cnp(pass);
	sroce_tx_init(&pass->tx, &qp->flow, sroce_congestion_traffic_class(qp));
	if (sroce_qp_is_reliable(qp) && sroce_qp_can_receive(qp))
		bytes += send_step(pass, allowance, sroce_replies_send);
	if (sroce_qp_can_send(qp))
		bytes += send_step(pass, allowance,
				   sroce_qp_is_datagram(qp) ?
					   sroce_datagram_send :
					   sroce_requester_send);
	return bytes;
}

/* A deadline that only moves later costs nothing until the timer fires. */
static void wake_at(struct sroce_qp *qp, u64 when)
{
	if (!when || (qp->timer_expiry && when >= qp->timer_expiry))
		return;
	qp->timer_expiry = when;
	sroce_schedule_at(qp, when);
}

static u64 next_deadline(struct sroce_pass *pass, u64 now)
{
	struct sroce_qp *qp = pass->qp;
	u64 when = pass->paced ? qp->congestion.due : 0;

	if (pass->out_of_memory)
		when = min_not_zero(when, sroce_now() + OUT_OF_MEMORY_WAIT_NS);
	if (!sroce_qp_is_reliable(qp) || !sroce_qp_can_receive(qp))
		return when;
	when = min_not_zero(when, sroce_gap_deadline(&qp->resp.early));
	when = min_not_zero(when, qp->resp.ack_held_until);
	if (!sroce_qp_can_send(qp))
		return when;
	when = min_not_zero(when, sroce_gap_deadline(&qp->req.early));
	return min_not_zero(when, sroce_recovery_deadline(qp, now));
}

/* Returns when to look at the send ring again, or 0 to ask for a doorbell. */
static u64 pause_for_burst(struct sroce_qp *qp)
{
	if (test_bit(EVENT_BURST, &qp->events)) {
		clear_bit(EVENT_BURST, &qp->events);
		sroce_burst_pause(&qp->burst, sroce_now(), qp->sq.fetched);
	} else if (!qp->burst.until ||
		   !sroce_burst_is_pausing(&qp->burst, sroce_now(),
					   qp->sq.fetched)) {
		return 0;
	}
	return qp->burst.until;
}

/* Leave the QP so that whatever it waits for brings the runner back. */
static void park(struct sroce_pass *pass, u32 bytes_sent)
{
	struct sroce_qp *qp = pass->qp;
	u64 now = bytes_sent || qp->req.in_flight ? sroce_now() : 0;
	u64 pause_end;

	if (bytes_sent)
		sroce_congestion_sent(qp, now, bytes_sent);
	if (sroce_qp_is_paging(qp)) {
		sroce_inbox_stall(&qp->inbox, qp->port);
		sroce_schedule_fault(qp);
		return;
	}
	pause_end = pass->sq_drained ? pause_for_burst(qp) : 0;
	wake_at(qp, min_not_zero(pause_end, next_deadline(pass, now)));
	if (!pass->sq_drained || qp->state != IB_QPS_RTS)
		return;
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_WANTS_DOORBELL,
			    !pause_end);
	if (!pause_end && sroce_sq_pending(&qp->sq))
		set_bit(EVENT_RUN, &qp->events);
}

/* Returns whether work is left. */
static bool run_pass(struct sroce_qp *qp)
{
	struct sroce_pass pass;
	u32 bytes_sent;

	lockdep_assert_held(&qp->lock);
	if (sroce_qp_is_paging(qp)) {
		sroce_qp_flush(qp);
		return false;
	}
	pass.qp = qp;
	pass.visitor = NULL;
	pass.unfinished = false;
	pass.paced = false;
	pass.out_of_memory = false;
	pass.sq_drained = false;
	sroce_cursor_init(&pass.cursor, &qp->port->keys, qp->id.value,
			  &qp->fault);

	/* A flood must not put timeouts off for ever. */
	if (sroce_receive_step(&pass) ||
	    (!sroce_qp_is_paging(qp) && ++qp->reviews_missed == MAX_PASSES)) {
		qp->reviews_missed = 0;
		review_step(qp);
	}
	bytes_sent = send_steps(&pass);
	sroce_cursor_release(&pass.cursor);

	sroce_qp_flush(qp);
	park(&pass, bytes_sent);
	return pass.unfinished;
}

/*
 * Unlocks, and leaves any event to a worker. That may come before the lock is
 * free, and go again: so look afterwards, as run_while_wanted() does.
 */
static void hand_over(struct sroce_qp *qp) __releases(&qp->lock)
{
	do {
		if (test_bit(EVENT_RUN, &qp->events) &&
		    test_and_clear_bit(EVENT_RUN, &qp->events) && !qp->dead)
			sroce_schedule_soon(qp);
		spin_unlock(&qp->lock);
		/* See run_while_wanted(). */
		smp_mb();
	} while (test_bit(EVENT_RUN, &qp->events) && spin_trylock(&qp->lock));
}

/*
 * Softirqs are off. A caller that fails to get the lock has set EVENT_RUN
 * before trying, and the holder looks at it after unlocking, with a barrier on
 * both sides: so an event is never left unseen.
 */
static void run_while_wanted(struct sroce_qp *qp)
{
	int passes = 0;

	rcu_read_lock();
	while (test_bit(EVENT_RUN, &qp->events) && spin_trylock(&qp->lock)) {
		clear_bit(EVENT_RUN, &qp->events);
		/* What was left before the bit was set is seen by this pass. */
		smp_mb__after_atomic();
		if (qp->dead || run_pass(qp) || ++passes == MAX_PASSES) {
			set_bit(EVENT_RUN, &qp->events);
			hand_over(qp);
			break;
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

void sroce_runner_run(struct sroce_qp *qp)
{
	local_bh_disable();
	run(qp);
	local_bh_enable();
}

void sroce_runner_doorbell(struct sroce_qp *qp)
{
	u64 began = sroce_now();

	sroce_runner_run(qp);
	if (sroce_burst_rang(&qp->burst, began, sroce_now()) &&
	    !READ_ONCE(qp->same_host)) {
		set_bit(EVENT_BURST, &qp->events);
		sroce_runner_run(qp);
	}
}

void sroce_runner_receive(struct sroce_qp *qp, struct sk_buff *skb)
{
	sroce_inbox_add(&qp->inbox, qp->port, skb);
	/* An ACK costs as much as a batch, so one should answer several. */
	if (READ_ONCE(qp->inbox.bytes) < INPUT_PER_PASS)
		sroce_schedule_after_input(qp);
	else
		run(qp);
}

void sroce_runner_timer(struct sroce_qp *qp)
{
	set_bit(EVENT_TIMER, &qp->events);
	run(qp);
}

/* Nobody else changes a fault while it is pending. */
void sroce_runner_resolve_fault(struct sroce_qp *qp)
{
	bool resolved = sroce_fault_resolve(&qp->fault);

	sroce_runner_pause(qp);
	sroce_qp_count(qp, page_faults);
	sroce_inbox_unstall(&qp->inbox, qp->port);
	qp->fault.pending = false;
	qp->fault.failed = !resolved;
	sroce_runner_want_pass(qp);
	sroce_runner_resume(qp);
}

static void room_made(struct sroce_flow *flow)
{
	sroce_schedule_soon(container_of(flow, struct sroce_qp, flow));
}

void sroce_runner_pause(struct sroce_qp *qp) __acquires(&qp->lock)
	__acquires(RCU)
{
	spin_lock_bh(&qp->lock);
	rcu_read_lock();
}

void sroce_runner_resume(struct sroce_qp *qp) __releases(&qp->lock)
	__releases(RCU)
{
	rcu_read_unlock();
	spin_unlock(&qp->lock);
	/* See run_while_wanted(). */
	smp_mb();
	run_while_wanted(qp);
	local_bh_enable();
}

/* Two QPs may want each other: only the one at the lower address waits. */
bool sroce_runner_enter_peer(struct sroce_qp *qp, struct sroce_qp *peer)
{
	lockdep_assert_held(&qp->lock);
	if (qp < peer)
		spin_lock_nested(&peer->lock, SINGLE_DEPTH_NESTING);
	else if (qp == peer || !spin_trylock(&peer->lock))
		return qp == peer;
	/* Whether the lock is held is in the result, which sparse can't see. */
	__release(&peer->lock);
	return true;
}

void sroce_runner_leave_peer(struct sroce_qp *qp, struct sroce_qp *peer)
{
	if (qp == peer)
		return;
	__acquire(&peer->lock);
	hand_over(peer);
}

void sroce_runner_want_pass(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	set_bit(EVENT_RUN, &qp->events);
}

void sroce_runner_init(struct sroce_qp *qp)
{
	spin_lock_init(&qp->lock);
	skb_queue_head_init(&qp->inbox.runs);
	sroce_schedule_init(qp);
	sroce_flow_init(&qp->flow, &qp->port->link, room_made);
}

/* Only a pass starts the timer or waits for room, and a dead QP has none. */
void sroce_runner_stop(struct sroce_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->dead = true;
	sroce_qp_discard_early(qp);
	spin_unlock_bh(&qp->lock);

	sroce_flow_destroy(&qp->flow);
	sroce_schedule_stop(qp);
}
