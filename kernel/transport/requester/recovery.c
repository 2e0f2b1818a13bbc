// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides when to retransmit, and tells each event to the modules that it
 * concerns. They know no QP:
 *
 *   loss/scoreboard.c what to retransmit, to a peer that sends SACKs
 *   loss/go_back_n.c  and to any other
 *   loss/timers.c     when to stop waiting, and when to give up
 *   cc/rtt.c          how long an ACK should take
 *   cc/cwnd.c         how much may be in flight
 */

#include "../qp/hello.h"
#include "../qp/state.h"
#include "multipath.h"
#include "progress.h"
#include "rd_atomic.h"
#include "recovery.h"
#include "retransmit.h"

/* After so many attempts in vain, each takes another path. */
#define ATTEMPTS_PER_PATH 3
/* See on_spurious_retransmit(). */
#define MAX_LATE_RTTS 3

static const char *const cause_names[] = {
	[SROCE_CAUSE_NAK] = "nak",     [SROCE_CAUSE_RESPONSE] = "response",
	[SROCE_CAUSE_PROBE] = "probe", [SROCE_CAUSE_TIMEOUT] = "timeout",
	[SROCE_CAUSE_RNR] = "rnr",
};

void sroce_recovery_start(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	req->rtt = (struct sroce_rtt){};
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

/* Returns how many PSNs are going to be resent. */
static u32 go_back(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_flight flight = describe_flight(qp);
	struct sroce_requester *req = &qp->req;

	sroce_gbn_start(&req->gbn, &flight, cause);
	sroce_retransmit_rewind(qp);
	req->stalled = false;
	if (sroce_cause_is_loss(cause))
		sroce_progress_on_loss(
			req, req->una_psn,
			cause == SROCE_CAUSE_RESPONSE ? flight.missing : 1);
	else if (cause == SROCE_CAUSE_TIMEOUT)
		sroce_cwnd_on_timeout(&req->cwnd, &req->rtt, req->next_psn);
	sroce_hello_again(&qp->peer);
	return req->gbn.length;
}

/* With SACKs, a probe does for every cause: its answer shows what is lost. */
static void start_retransmit(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_requester *req = &qp->req;
	u32 psns = 1;

	if (qp->peer.sacks)
		req->probe_due = true;
	else
		psns = go_back(qp, cause);
	/* The timed packet's ACK now waits for the retransmission. */
	sroce_rtt_stop_timing(&req->rtt);
	if (req->timers.attempts >= ATTEMPTS_PER_PATH) {
		sroce_qp_count(qp, path_changes);
		sroce_flow_repath(&qp->flow);
	}
	sroce_timers_on_retransmit(&req->timers);
	trace_sroce_retransmit(qp->port->link.ifindex, qp->id.value,
			       req->una_psn & SROCE_PSN_MASK, psns,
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

/*
 * The ACK has come sooner than min_rtt allows, so it is for the copy before.
 * Dropping that sample would leave only the ACKs that beat a probe, and the RTT
 * would seem too short.
 *
 * If that copy left long ago, it is more likely min_rtt that is wrong. The sample
 * would then include our own wait, and lengthen the next wait without end.
 */
static void on_spurious_retransmit(struct sroce_requester *req, u64 now)
{
	const struct sroce_gbn *gbn = &req->gbn;
	u64 limit = MAX_LATE_RTTS * (u64)sroce_rtt_empty(&req->rtt);

	if (gbn->cause != SROCE_CAUSE_PROBE)
		sroce_cwnd_on_spurious(&req->cwnd, gbn->length);
	if (gbn->prior_sent_at && now - gbn->prior_sent_at < limit)
		sroce_progress_sample_rtt(req, gbn->prior_sent_at, false);
	else if (gbn->sent_at &&
		 (gbn->prior_sent_at || gbn->cause == SROCE_CAUSE_TIMEOUT))
		sroce_rtt_forget_min(&req->rtt);
}

/*
 * No new packet is timed during a recovery, so under steady loss the samples
 * come from retransmissions.
 */
static void on_retransmit_acked(struct sroce_requester *req)
{
	struct sroce_gbn *gbn = &req->gbn;
	u64 now = sroce_now();

	if (req->rtt.min_rtt && gbn->sent_at &&
	    now - gbn->sent_at < sroce_rtt_pto(&req->rtt))
		sroce_timers_end_stretch(&req->timers);
	if (gbn->cause == SROCE_CAUSE_PROBE && gbn->sent_at)
		sroce_timers_on_probe_ack(&req->timers, now - gbn->sent_at,
					  sroce_rtt_pto(&req->rtt));
	if (sroce_gbn_on_first_ack(gbn, req->rtt.min_rtt, now))
		on_spurious_retransmit(req, now);
	else if ((sroce_cause_is_loss(gbn->cause) || !req->rtt.srtt) &&
		 req->timers.attempts == 1)
		sroce_progress_sample_rtt(req, gbn->sent_at, false);
}

void sroce_recovery_on_ack(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_requester *req = &qp->req;

	if (unlikely(req->gbn.state == SROCE_GBN_UNACKED))
		on_retransmit_acked(req);
	sroce_timers_on_ack(&req->timers, &qp->attr.retry);
	sroce_hello_on_ack(&qp->peer);
	sroce_progress_on_ack(req, bytes);
	req->probe_due = false;
}

void sroce_recovery_on_ooo_response(struct sroce_qp *qp, u32 psn)
{
	struct sroce_requester *req = &qp->req;
	struct sroce_gbn *gbn = &req->gbn;
	u64 sent_at = sroce_gbn_is_open(gbn) ? req->rtt.timed_at : gbn->sent_at;

	if (qp->peer.sacks) {
		sroce_scoreboard_on_arrival(&req->scoreboard, req->una_psn,
					    psn + 1, psn + 1);
		return;
	}
	/* The peer answers, so what is missing is lost, and not merely slow. */
	sroce_timers_end_backoff(&req->timers);
	if (!req->rtt.srtt && sent_at)
		sroce_progress_sample_rtt(req, sent_at, false);
	/* A retransmission is not overdue while earlier responses still come. */
	if (!sroce_gbn_is_open(gbn) && sroce_gbn_on_ooo_response(gbn, psn))
		sroce_timers_restart_probe(&req->timers);
}

void sroce_recovery_on_overtaken(struct sroce_qp *qp, u32 psn)
{
	struct sroce_requester *req = &qp->req;

	sroce_ooo_suspect_gap(&req->ooo);
	if (qp->peer.sacks)
		sroce_scoreboard_on_arrival(&req->scoreboard, req->una_psn, psn,
					    psn);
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
	req->probe_due = false;
	sroce_gbn_cancel(&req->gbn);
	sroce_rtt_stop_timing(&req->rtt);
}

/* Whether the gap in the responses is one that has been asked for again. */
static bool gap_is_requested(const struct sroce_requester *req)
{
	u32 end = req->gbn.end_psn;

	return req->gbn.state == SROCE_GBN_UNACKED &&
	       !sroce_psn_before(sroce_ooo_first_psn(&req->ooo, end), end);
}

static void review_go_back_n(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;
	struct sroce_gbn *gbn = &req->gbn;
	bool nak;

	if (!sroce_gbn_is_open(gbn) &&
	    !sroce_psn_before(req->una_psn, gbn->end_psn))
		req->stalled = sroce_gbn_finish(gbn, req->una_psn);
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
	if (nak && sroce_gbn_heeds_nak(gbn, req->rtt.min_rtt, sroce_now()))
		retry_or_fail(qp, SROCE_CAUSE_NAK);
	else if (gbn->state == SROCE_GBN_UNACKED && gbn->overtaken)
		send_probe(qp);
}

static void review_scoreboard(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	/* The peer has only just become known, and its NAK says too little. */
	if (unlikely(!sroce_gbn_is_open(&req->gbn) || req->sequence_nak)) {
		sroce_gbn_cancel(&req->gbn);
		req->sequence_nak = false;
		req->stalled = false;
		req->poll_due = true;
	}
	sroce_ooo_review(&req->ooo, qp->port);
	if (unlikely(req->scoreboard.open))
		/* Paths overtake each other by as much as their queues differ. */
		sroce_scoreboard_review(&req->scoreboard, req->una_psn,
					req->peer_epsn,
					req->lanes ? req->rtt.srtt / 2 : 0,
					sroce_now());
	if (unlikely(req->lanes))
		sroce_multipath_review(req);
}

void sroce_recovery_review(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);
	if (qp->peer.sacks)
		review_scoreboard(qp);
	else
		review_go_back_n(qp);
	if (unlikely(req->scoreboard.open || req->ooo.held.count ||
		     req->arrived))
		sroce_progress_review(req);
}

u64 sroce_recovery_arm(struct sroce_pass *pass, u64 now)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	bool unsent = req->probe_due ||
		      (!sroce_gbn_is_open(&req->gbn) && !req->gbn.sent_at);
	struct sroce_waits waits;
	u64 deadline;

	lockdep_assert_held(&qp->lock);
	if (req->timers.rnr_waiting)
		return req->timers.timeout_at;
	if (req->una_psn == req->next_psn) {
		sroce_timers_restart(&req->timers);
		return 0;
	}
	waits.probe = sroce_rtt_pto(&req->rtt);
	waits.least_timeout = sroce_rtt_least_timeout(&req->rtt);
	waits.polls = qp->peer.sacks;
	deadline = sroce_timers_arm(&req->timers, &qp->attr.retry, &waits, now);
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
