// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides when to retransmit, and tells each event to the modules that it
 * concerns. They know neither the QP nor each other:
 *
 *   loss/go_back_n.c  how much to retransmit
 *   loss/timers.c     when to stop waiting, and when to give up
 *   cc/rtt.c          how long an ACK should take
 *   cc/cwnd.c         how much may be in flight
 */

#include "../qp/state.h"
#include "rd_atomic.h"
#include "recovery.h"
#include "retransmit.h"

/* After so many attempts in vain, each takes another path. */
#define ATTEMPTS_PER_PATH 3

static const char *const cause_names[] = {
	[SROCE_CAUSE_NAK] = "nak",	   [SROCE_CAUSE_RESPONSE] = "response",
	[SROCE_CAUSE_STALL] = "stall",	   [SROCE_CAUSE_PROBE] = "probe",
	[SROCE_CAUSE_TIMEOUT] = "timeout", [SROCE_CAUSE_RNR] = "rnr",
};

void sroce_recovery_start(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	req->rtt = (struct sroce_rtt){};
	sroce_gbn_init(&req->gbn);
	sroce_timers_init(&req->timers, &qp->attr.retry);
	sroce_cwnd_init(&req->cwnd, sroce_qp_mtu(qp) + SROCE_PACKET_OVERHEAD,
			req->una_psn);
}

static struct sroce_flight describe_flight(struct sroce_qp *qp)
{
	const struct sroce_requester *req = &qp->req;
	struct sroce_flight flight = {
		.una_psn = req->una_psn,
		.next_psn = req->next_psn,
		.missing = 1,
		.attempts = req->timers.attempts,
		.is_rd_atomic =
			req->una_psn != req->next_psn &&
			sroce_swqe_is_rd_atomic(sroce_sq_oldest(&qp->sq)),
		.response_gap = req->ooo.gap.suspected,
	};

	if (flight.is_rd_atomic) {
		u32 end = sroce_rd_atomic_end(&req->rd_atomics, 0);
		u32 gap = sroce_ooo_first_psn(&req->ooo, end) - req->una_psn;

		flight.missing = clamp(gap, 1U, end - req->una_psn);
		flight.request_left = end - req->una_psn;
	}
	return flight;
}

static void adjust_cwnd(struct sroce_requester *req,
			const struct sroce_flight *flight)
{
	if (sroce_cause_is_loss(req->gbn.cause)) {
		struct sroce_cwnd_loss loss = {
			.now = sroce_now(),
			.una_psn = req->una_psn,
			.next_psn = req->next_psn,
			.burst = sroce_gbn_is_burst(&req->gbn, flight),
			.peer_buffers = req->gbn.peer_buffers,
		};

		sroce_cwnd_on_loss(&req->cwnd, &req->rtt, &loss);
	} else if (req->gbn.cause == SROCE_CAUSE_TIMEOUT) {
		sroce_cwnd_on_timeout(&req->cwnd);
	} else {
		sroce_cwnd_on_probe(&req->cwnd);
	}
}

static void start_retransmit(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_flight flight = describe_flight(qp);
	struct sroce_requester *req = &qp->req;

	sroce_gbn_start(&req->gbn, &flight, cause);
	sroce_retransmit_rewind(qp);
	/* The timed packet's ACK now waits for the retransmission. */
	sroce_rtt_stop_timing(&req->rtt);
	adjust_cwnd(req, &flight);
	sroce_timers_on_retransmit(&req->timers);

	if (flight.attempts >= ATTEMPTS_PER_PATH) {
		sroce_qp_count(qp, path_changes);
		sroce_flow_repath(&qp->flow);
	}
	trace_sroce_retransmit(qp->port->link.ifindex, qp->id.value,
			       req->una_psn & SROCE_PSN_MASK, req->gbn.length,
			       req->cwnd.size, cause_names[cause]);
}

/* A retransmission that may use up one of the QP's retries. */
static void retry_or_fail(struct sroce_qp *qp, enum sroce_cause cause)
{
	bool batched = sroce_batching_in_flight(&qp->batching, qp->req.una_psn);
	bool first = !qp->req.timers.attempts;
	/* A gap may be only reordering, and any loss may be batching's fault. */
	bool free = cause == SROCE_CAUSE_TIMEOUT ? batched && first :
						   batched || first;

	if (sroce_timers_retry(&qp->req.timers, free))
		start_retransmit(qp, cause);
	else
		sroce_qp_fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
}

static void send_probe(struct sroce_qp *qp)
{
	sroce_qp_count(qp, probes);
	start_retransmit(qp, SROCE_CAUSE_PROBE);
}

static void sample_rtt(struct sroce_requester *req, u64 sent_at, bool exact)
{
	sroce_rtt_sample(&req->rtt, sent_at, sroce_now(), exact);
	sroce_timers_on_rtt_sample(&req->timers);
}

/*
 * No new packet is timed during a recovery, so under steady loss the samples
 * come from retransmissions. After a spurious probe, the ACK is for the
 * retransmission before it. Dropping that sample would leave only the ACKs that
 * beat a probe, and the RTT would seem too short.
 */
static void on_retransmit_acked(struct sroce_requester *req)
{
	struct sroce_gbn *gbn = &req->gbn;
	u64 now = sroce_now();

	if (gbn->cause == SROCE_CAUSE_PROBE && gbn->sent_at)
		sroce_timers_on_probe_ack(&req->timers, now - gbn->sent_at,
					  sroce_rtt_pto(&req->rtt));
	if (sroce_gbn_refutes_min_rtt(gbn, req->una_psn, req->rtt.min_rtt, now))
		sample_rtt(req, gbn->sent_at, true);
	if (sroce_gbn_on_first_ack(gbn, req->una_psn, req->rtt.min_rtt, now)) {
		sroce_cwnd_undo(&req->cwnd);
		if (gbn->prior_sent_at)
			sample_rtt(req, gbn->prior_sent_at, false);
	} else if (sroce_cause_is_loss(gbn->cause) &&
		   req->timers.attempts == 1) {
		sample_rtt(req, gbn->sent_at, false);
	}
}

void sroce_recovery_on_ack(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_requester *req = &qp->req;

	if (req->rtt.timed_at &&
	    sroce_psn_before(req->rtt.timed_psn, req->una_psn)) {
		sample_rtt(req, req->rtt.timed_at, true);
		sroce_rtt_stop_timing(&req->rtt);
	}
	if (unlikely(req->gbn.state == SROCE_GBN_UNACKED))
		on_retransmit_acked(req);
	else
		sroce_gbn_on_later_ack(&req->gbn);
	sroce_gbn_on_ack(&req->gbn, req->una_psn);
	sroce_timers_on_ack(&req->timers, &qp->attr.retry);
	sroce_cwnd_on_ack(&req->cwnd, &req->rtt, req->una_psn, bytes);
}

/* A retransmission is not overdue while earlier responses are still coming. */
void sroce_recovery_on_ooo_response(struct sroce_qp *qp, u32 psn)
{
	struct sroce_requester *req = &qp->req;

	if (!sroce_gbn_is_open(&req->gbn) &&
	    sroce_gbn_on_ooo_response(&req->gbn, psn))
		sroce_timers_restart_probe(&req->timers);
}

void sroce_recovery_on_rnr_nak(struct sroce_qp *qp, u32 delay_code)
{
	struct sroce_requester *req = &qp->req;

	if (req->timers.rnr_waiting) {
		sroce_qp_count(qp, unexpected_responses);
		return;
	}
	sroce_qp_count(qp, rnr_nak_retry_err);
	if (!sroce_timers_start_rnr_wait(&req->timers, &qp->attr.retry,
					 delay_code, sroce_now())) {
		sroce_qp_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	sroce_gbn_on_rnr(&req->gbn);
	sroce_rtt_stop_timing(&req->rtt);
}

/* Whether the gap in the responses is one that has been asked for again. */
static bool gap_is_requested(const struct sroce_requester *req)
{
	u32 end = req->gbn.end_psn;

	return req->gbn.state == SROCE_GBN_UNACKED &&
	       !sroce_psn_before(sroce_ooo_first_psn(&req->ooo, end), end);
}

void sroce_recovery_review(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;
	struct sroce_gbn *gbn = &req->gbn;
	bool stalled = false, nak;

	lockdep_assert_held(&qp->lock);
	if (!sroce_gbn_is_open(gbn) &&
	    !sroce_psn_before(req->una_psn, gbn->end_psn)) {
		struct sroce_flight flight = describe_flight(qp);

		stalled = sroce_gbn_finish(gbn, &flight);
	}
	nak = req->sequence_nak && req->una_psn == req->peer_epsn;
	if (nak)
		req->sequence_nak = false;

	if (sroce_ooo_review(&req->ooo, qp->port) && !gap_is_requested(req)) {
		sroce_qp_count(qp, implied_nak_seq_err);
		retry_or_fail(qp, SROCE_CAUSE_RESPONSE);
		return;
	}
	if (req->timers.rnr_waiting)
		return;
	/* What is being resent is not resent again, unless it is overdue. */
	if (nak && sroce_gbn_is_open(gbn))
		retry_or_fail(qp, SROCE_CAUSE_NAK);
	else if (stalled)
		start_retransmit(qp, SROCE_CAUSE_STALL);
	else if (gbn->state == SROCE_GBN_UNACKED && gbn->overtaken)
		send_probe(qp);
}

u64 sroce_recovery_arm(struct sroce_pass *pass, u64 now)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	bool unsent = !sroce_gbn_is_open(&req->gbn) && !req->gbn.sent_at;
	u64 deadline;

	lockdep_assert_held(&qp->lock);
	if (req->timers.rnr_waiting)
		return req->timers.timeout_at;
	if (req->una_psn == req->next_psn) {
		sroce_timers_restart(&req->timers);
		return 0;
	}
	deadline = sroce_timers_arm(&req->timers, &qp->attr.retry,
				    sroce_rtt_pto(&req->rtt), now);
	/* A retransmission that is waiting for its turn is not overdue. */
	if (unsent)
		sroce_timers_restart_probe(&req->timers);
	/* Nor is the peer to blame for the time that we may not send. */
	if (unlikely(pass->blocked || (unsent && pass->paced))) {
		sroce_timers_pause(&req->timers, now);
		return 0;
	}
	return deadline;
}

static void on_ack_timeout(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	if (sroce_local_queue_holds(qp->flow.turn.queue, req->queue_mark)) {
		sroce_timers_restart(&req->timers);
		return;
	}
	sroce_qp_count(qp, local_ack_timeout_err);
	sroce_rtt_forget_min(&req->rtt);
	retry_or_fail(qp, SROCE_CAUSE_TIMEOUT);
}

void sroce_recovery_expire(struct sroce_qp *qp, u64 now)
{
	struct sroce_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);
	if (req->una_psn == req->next_psn)
		return;
	switch (sroce_timers_expire(&req->timers, now)) {
	case SROCE_EXPIRED_NOTHING:
		break;
	case SROCE_EXPIRED_RNR_WAIT:
		start_retransmit(qp, SROCE_CAUSE_RNR);
		break;
	case SROCE_EXPIRED_ACK_TIMEOUT:
		on_ack_timeout(qp);
		break;
	case SROCE_EXPIRED_PROBE:
		send_probe(qp);
		break;
	}
}
