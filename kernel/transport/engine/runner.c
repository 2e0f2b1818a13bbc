// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Who runs a QP and when, and the order of the steps in a pass.
 *
 * A QP has one timer, which each pass sets to the earliest of these deadlines:
 *
 *   congestion.due       the pacer lets the next quantum go
 *   req.pacer.due        so does the window's pacer
 *   1 ms from now        a packet could not be allocated
 *   500 ms from now      the local queue that it waits for may be stuck
 *   db_coalesce.until    the posts that have piled up are sent
 *   resp.ooo             a gap is NAKed, or the packets behind it are dropped
 *   resp.ack_held_until  a duplicate is acknowledged after all
 *   req.ooo              a gap in the responses is asked for again, or dropped
 *   req.scoreboard       the reordering window has passed
 *   req.timers           the ACK timeout, the probe, or the end of an RNR wait
 *
 * Each is checked against the clock, so the timer may fire for nothing.
 */

#include "../../net/queue_table.h"
#include "../datagram.h"
#include "../qp/congestion.h"
#include "../qp/hello.h"
#include "../qp/state.h"
#include "../requester/recovery.h"
#include "../requester/send.h"
#include "../responder/respond.h"
#include "../responder/sequence.h"
#include "runner.h"
#include "rx_dispatch.h"

/* Packets that each half of the QP sends in a pass. */
#define SEND_BUDGET 256
/* Passes in a row, for events that came meanwhile. */
#define MAX_PASSES 4

/* What may pile up for one pass, and still be in the cache when it runs. */
#define INPUT_PER_PASS SZ_256K

#define OUT_OF_MEMORY_WAIT_NS NSEC_PER_MSEC

/* Gaps and silence are judged only when all that has come has been seen. */
static void review_step(struct sroce_qp *qp)
{
	bool fired = test_bit(SROCE_EVENT_TIMER, &qp->events);

	if (fired) {
		clear_bit(SROCE_EVENT_TIMER, &qp->events);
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
static u32 send_step(struct sroce_pass *pass, s32 allowance, bool *checksummed,
		     void (*send)(struct sroce_pass *pass))
{
	pass->budget = pass->overdue ? 1 : SEND_BUDGET;
	pass->allowance = allowance;
	pass->blocked = false;
	pass->tx.checksummed = *checksummed;
	sroce_turn_renew(&pass->qp->flow.turn);
	send(pass);
	sroce_tx_flush(&pass->tx);
	*checksummed = pass->tx.checksummed;
	return allowance - pass->allowance;
}

static u32 send_requests(struct sroce_pass *pass, s32 allowance)
{
	struct sroce_qp *qp = pass->qp;
	bool reprobing = sroce_recovery_is_reprobing(&qp->req);
	u32 bytes = send_step(pass, allowance,
			      &qp->batching.request_checksummed,
			      sroce_qp_is_datagram(qp) ? sroce_datagram_send :
							 sroce_requester_send);

	if (bytes && !reprobing)
		qp->req.queue_mark = qp->flow.turn.mark;
	return bytes;
}

static u32 send_steps(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	s32 allowance = sroce_qp_is_unthrottled(qp) ?
				S32_MAX :
				sroce_congestion_allowance(qp);
	u32 bytes = 0;

	if (unlikely(qp->congestion.cnp_due))
		sroce_congestion_send_cnp(pass);
	sroce_tx_init(&pass->tx, &qp->flow, sroce_congestion_traffic_class(qp));
	if (unlikely(qp->peer.reply_due))
		sroce_hello_send_reply(pass);
	if (sroce_qp_is_reliable(qp) && sroce_qp_can_receive(qp))
		bytes += send_step(pass, allowance,
				   &qp->batching.response_checksummed,
				   sroce_responder_send);
	if (sroce_qp_can_send(qp) && !sroce_qp_is_paging(qp))
		bytes += send_requests(pass, allowance);
	return bytes;
}

/* A deadline that only moves later costs nothing until the timer fires. */
static void arm_timer(struct sroce_qp *qp, u64 when)
{
	if (!when || (qp->timer_expiry && when >= qp->timer_expiry))
		return;
	qp->timer_expiry = when;
	sroce_schedule_at(&qp->schedule, when);
}

static u64 arm_deadlines(struct sroce_pass *pass, u64 now)
{
	struct sroce_qp *qp = pass->qp;
	u64 when = pass->paced ? qp->congestion.due : 0;

	if (pass->out_of_memory)
		when = min_not_zero(when, sroce_now() + OUT_OF_MEMORY_WAIT_NS);
	if (!sroce_qp_is_reliable(qp) || !sroce_qp_can_receive(qp))
		return when;
	when = min_not_zero(when, sroce_ooo_deadline(&qp->resp.ooo));
	when = min_not_zero(when, qp->resp.ack_held_until);
	if (!sroce_qp_can_send(qp))
		return when;
	when = min_not_zero(when, sroce_ooo_deadline(&qp->req.ooo));
	when = min_not_zero(when, qp->req.scoreboard.aged_at);
	if (pass->burst_spent)
		when = min_not_zero(when, qp->req.pacer.due);
	return min_not_zero(when, sroce_recovery_arm(pass, now));
}

/* Returns when to look at the send ring again, or 0 to ask for a doorbell. */
static u64 coalesce_doorbells(struct sroce_qp *qp)
{
	if (test_bit(SROCE_EVENT_COALESCE, &qp->events)) {
		clear_bit(SROCE_EVENT_COALESCE, &qp->events);
		sroce_db_coalesce_start(&qp->db_coalesce, sroce_now(),
					qp->sq.fetched);
	} else if (!qp->db_coalesce.until ||
		   !sroce_db_coalesce_poll(&qp->db_coalesce, sroce_now(),
					   qp->sq.fetched)) {
		return 0;
	}
	return qp->db_coalesce.until;
}

static void start_page_fault(struct sroce_qp *qp)
{
	if (qp->backlog.stalled)
		return;
	sroce_backlog_stall(&qp->backlog, qp->port);
	sroce_rx_refuse(qp);
	sroce_schedule_fault(&qp->schedule);
}

/* Leave the QP so that whatever it waits for brings the runner back. */
static void park_qp(struct sroce_pass *pass, u32 bytes_sent)
{
	struct sroce_qp *qp = pass->qp;
	u64 now = bytes_sent || qp->req.in_flight ? sroce_now() : 0;
	bool waits_for_turn = sroce_turn_end(&qp->flow.turn);
	u64 pause_end, when;

	if (bytes_sent)
		sroce_congestion_sent(qp, now, bytes_sent);
	if (sroce_qp_is_paging(qp)) {
		start_page_fault(qp);
		return;
	}
	pause_end = pass->sq_drained ? coalesce_doorbells(qp) : 0;
	when = min_not_zero(pause_end, arm_deadlines(pass, now));
	if (waits_for_turn)
		when = min_not_zero(when, sroce_now() + SROCE_STUCK_CHECK_NS);
	arm_timer(qp, when);
	if (!pass->sq_drained || qp->state != IB_QPS_RTS)
		return;
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_WANTS_DOORBELL,
			    !pause_end);
	if (!pause_end && sroce_sq_pending(&qp->sq))
		set_bit(SROCE_EVENT_RUN, &qp->events);
}

static void receive_and_review(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;

	/* A flood must not put timeouts off for ever. */
	if (sroce_rx_dispatch(pass) ||
	    (!sroce_qp_is_paging(qp) && ++qp->reviews_missed == MAX_PASSES)) {
		qp->reviews_missed = 0;
		review_step(qp);
	}
}

/* Returns whether work is left. */
static bool run_pass(struct sroce_qp *qp)
{
	struct sroce_pass pass;
	u32 bytes_sent;

	lockdep_assert_held(&qp->lock);
	pass.qp = qp;
	pass.peer = NULL;
	pass.unfinished = false;
	pass.paced = false;
	pass.burst_spent = false;
	pass.deadline = 0;
	pass.overdue = false;
	pass.out_of_memory = false;
	pass.sq_drained = false;
	sroce_cursor_init(&pass.cursor, &qp->port->keys, qp->id.value,
			  &qp->fault);
	sroce_turn_begin(&qp->flow.turn);

	if (sroce_qp_is_paging(qp))
		sroce_rx_refuse(qp);
	else
		receive_and_review(&pass);
	bytes_sent = send_steps(&pass);
	sroce_cursor_release(&pass.cursor);

	sroce_qp_flush(qp);
	park_qp(&pass, bytes_sent);
	return pass.unfinished;
}

/*
 * Softirqs are off. A caller that fails to get the lock has set SROCE_EVENT_RUN
 * before trying, and the holder looks at it after unlocking, with a barrier on
 * both sides: so an event is never left unseen.
 */
static void run_while_wanted(struct sroce_qp *qp)
{
	int passes = 0;

	rcu_read_lock();
	while (test_bit(SROCE_EVENT_RUN, &qp->events) &&
	       spin_trylock(&qp->lock)) {
		clear_bit(SROCE_EVENT_RUN, &qp->events);
		/* What was left before the bit was set is seen by this pass. */
		smp_mb__after_atomic();
		if (qp->dead || run_pass(qp) || ++passes == MAX_PASSES) {
			set_bit(SROCE_EVENT_RUN, &qp->events);
			sroce_qp_unlock_to_worker(qp);
			break;
		}
		spin_unlock(&qp->lock);
		/* See above. */
		smp_mb();
	}
	rcu_read_unlock();
}

static void request_pass(struct sroce_qp *qp)
{
	/* The event is in place before the bit says so. */
	smp_mb__before_atomic();
	set_bit(SROCE_EVENT_RUN, &qp->events);
	/* See run_while_wanted(). */
	smp_mb__after_atomic();
	run_while_wanted(qp);
}

static void request_pass_bh(struct sroce_qp *qp)
{
	local_bh_disable();
	request_pass(qp);
	local_bh_enable();
}

void sroce_runner_doorbell(struct sroce_qp *qp)
{
	u64 began = sroce_now();

	request_pass_bh(qp);
	if (sroce_db_coalesce_rang(&qp->db_coalesce, began, sroce_now()) &&
	    !READ_ONCE(qp->loopback.enabled)) {
		set_bit(SROCE_EVENT_COALESCE, &qp->events);
		request_pass_bh(qp);
	}
}

void sroce_runner_receive(struct sroce_qp *qp, struct sk_buff *skb)
{
	sroce_backlog_add(&qp->backlog, qp->port, skb);
	if (sroce_backlog_expects_more(&qp->backlog) &&
	    READ_ONCE(qp->backlog.bytes) < INPUT_PER_PASS)
		sroce_schedule_in_softirq(&qp->schedule);
	else
		request_pass(qp);
}

static struct sroce_qp *scheduled_qp(struct sroce_schedule *schedule)
{
	return container_of(schedule, struct sroce_qp, schedule);
}

static void run_when_scheduled(struct sroce_schedule *schedule)
{
	request_pass_bh(scheduled_qp(schedule));
}

static void run_on_timer(struct sroce_schedule *schedule)
{
	struct sroce_qp *qp = scheduled_qp(schedule);

	set_bit(SROCE_EVENT_TIMER, &qp->events);
	request_pass(qp);
}

/* Nobody else changes a fault while it is pending. */
static void resolve_page_fault(struct sroce_schedule *schedule)
{
	struct sroce_qp *qp = scheduled_qp(schedule);
	bool resolved = sroce_fault_resolve(&qp->fault);

	sroce_qp_lock(qp);
	sroce_qp_count(qp, page_faults);
	sroce_backlog_unstall(&qp->backlog, qp->port);
	qp->fault.pending = false;
	qp->fault.failed = !resolved;
	sroce_qp_want_pass(qp);
	sroce_qp_unlock_and_run(qp);
}

/* The local queue is too short to last until a worker gets a CPU. */
static void on_turn_granted(struct sroce_turn *turn)
{
	struct sroce_qp *qp = container_of(turn, struct sroce_qp, flow.turn);

	sroce_schedule_in_softirq(&qp->schedule);
}

void sroce_qp_lock(struct sroce_qp *qp) __acquires(&qp->lock) __acquires(RCU)
{
	spin_lock_bh(&qp->lock);
	rcu_read_lock();
}

void sroce_qp_unlock_and_run(struct sroce_qp *qp) __releases(&qp->lock)
	__releases(RCU)
{
	rcu_read_unlock();
	spin_unlock(&qp->lock);
	/* See run_while_wanted(). */
	smp_mb();
	run_while_wanted(qp);
	local_bh_enable();
}

void sroce_runner_send_posted(struct sroce_qp *qp)
{
	sroce_qp_lock(qp);
	if (qp->state == IB_QPS_RTS && sroce_sq_pending(&qp->sq) &&
	    run_pass(qp))
		sroce_qp_want_pass(qp);
	sroce_qp_unlock_and_run(qp);
}

static const struct sroce_schedule_ops schedule_ops = {
	.timer = run_on_timer,
	.run = run_when_scheduled,
	.fault = resolve_page_fault,
};

void sroce_runner_init(struct sroce_qp *qp)
{
	spin_lock_init(&qp->lock);
	skb_queue_head_init(&qp->backlog.skbs);
	sroce_schedule_init(&qp->schedule, &schedule_ops, qp->user);
	sroce_flow_init(&qp->flow, &qp->port->link);
	sroce_turn_init(&qp->flow.turn, on_turn_granted);
}

/* Only a pass starts the timer or waits for the local queue, and a dead QP has none. */
void sroce_runner_stop(struct sroce_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->dead = true;
	sroce_qp_discard_recovery(qp);
	spin_unlock_bh(&qp->lock);

	sroce_local_queue_put(&qp->port->link,
			      sroce_turn_move(&qp->flow.turn, NULL));
	sroce_flow_destroy(&qp->flow);
	sroce_schedule_stop(&qp->schedule);
}
