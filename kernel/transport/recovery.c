// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Repairs, probes, timeouts and RNR waits (IBTA volume 1, 9.7.5 and 9.7.6). */

#include "../wire/psn.h"
#include "runner.h"

#define INFINITE_RNR_RETRIES 7
/* Softirqs are too easily late for a shorter timeout: 8 ms. */
#define MIN_TIMEOUT_EXPONENT 11
#define MAX_PROBE_DOUBLINGS 10
/* The rest of a READ may only be slow, so a probe asks for little of it. */
#define MAX_PROBE_PSNS 4
/* After so many attempts in vain, each takes another path. */
#define ATTEMPTS_PER_PATH 3
/* What was known of the path is stale after this long without traffic. */
#define IDLE_NS NSEC_PER_SEC

/* A hole this near the last repair's end belongs to the same loss. */
#define NEAR_PSNS 2
#define REPAIR_GROWTH 4
/* Chance seldom loses so many in a row. */
#define BURST_LOSS_PSNS 16
#define SURE_OF_PEER 4
#define METERED_RTTS 8
#define PATHS_PER_WINDOW 4

#define AFTER_LOSS_PERCENT 70
#define AFTER_MARK_PERCENT 80
#define AFTER_TIMEOUT_PERCENT 25

static const char *const cause_names[] = {
	[SROCE_CAUSE_NAK] = "nak",	   [SROCE_CAUSE_RESPONSE] = "response",
	[SROCE_CAUSE_STALL] = "stall",	   [SROCE_CAUSE_PROBE] = "probe",
	[SROCE_CAUSE_TIMEOUT] = "timeout", [SROCE_CAUSE_RNR] = "rnr",
};

static void forget_path(struct sroce_qp *qp)
{
	qp->recovery.rtt.least = 0;
	qp->recovery.rtt.risen = 0;
}

static void sample_rtt(struct sroce_recovery *r, u64 sent_at, bool exact)
{
	r->sampled_at = sroce_now();
	r->blind_probes = 0;
	sroce_rtt_sample(&r->rtt, r->sampled_at - sent_at, exact);
}

void sroce_recovery_start(struct sroce_qp *qp)
{
	struct sroce_recovery *r = &qp->recovery;

	*r = (struct sroce_recovery){
		.cut_until = qp->req.acked,
		.peer_keeps = 1,
		.retries_left = qp->attr.retry_cnt,
		.rnr_retries_left = qp->attr.rnr_retry,
	};
	sroce_window_init(&r->window, sroce_qp_mtu(qp) + SROCE_PACKET_OVERHEAD);
}

void sroce_recovery_time(struct sroce_qp *qp, u32 psn)
{
	struct sroce_recovery *r = &qp->recovery;

	r->timed_psn = psn;
	r->timed_at = sroce_now();
	if (r->sampled_at && r->timed_at - r->sampled_at > IDLE_NS) {
		forget_path(qp);
		sroce_window_init(&r->window, r->window.packet);
	}
}

static void cut_window(struct sroce_qp *qp, u32 to_percent)
{
	struct sroce_recovery *r = &qp->recovery;

	if (sroce_psn_before(qp->req.acked, r->cut_until))
		return;
	r->cut_until = qp->req.sent;
	r->uncut_size = r->window.size;
	r->loan = 0;
	sroce_window_cut(&r->window, to_percent);
}

/* A responder knows no RTT to pace itself by, so ask it for less as well. */
void sroce_recovery_responses_marked(struct sroce_qp *qp)
{
	cut_window(qp, AFTER_MARK_PERCENT);
}

static u32 repair_length(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_recovery *r = &qp->recovery;
	bool guessing = cause == SROCE_CAUSE_PROBE && !qp->req.early.suspected;
	u32 all = qp->req.sent - qp->req.acked;

	if (cause == SROCE_CAUSE_RESPONSE)
		return sroce_requester_missing(qp);
	if (cause == SROCE_CAUSE_TIMEOUT && !r->peer_keeps)
		return all;
	if (r->attempts || !r->length || qp->req.acked - r->end > NEAR_PSNS ||
	    cause == SROCE_CAUSE_RNR ||
	    (cause == SROCE_CAUSE_PROBE && r->cause != SROCE_CAUSE_PROBE))
		return min(sroce_requester_missing(qp),
			   guessing ? MAX_PROBE_PSNS : all);
	if (!r->peer_keeps && cause != SROCE_CAUSE_PROBE)
		return all;
	/* That length may have counted responses, which says nothing of these. */
	if (cause == SROCE_CAUSE_STALL &&
	    (r->cause == SROCE_CAUSE_PROBE || r->cause == SROCE_CAUSE_RESPONSE))
		r->length = 1;
	return clamp(r->length * REPAIR_GROWTH, sroce_requester_missing(qp),
		     all);
}

/*
 * No ACK moves while a repair is under way, but the path must not stand idle:
 * lend what it holds. And where repairs set the pace, the RTT never stops the
 * window's growth, so keep that near what the path holds too.
 */
static void fit_to_path(struct sroce_recovery *r)
{
	struct sroce_window *window = &r->window;
	u32 held;

	if (!r->rtt.smoothed)
		return;
	sroce_meter_add(&r->delivered, sroce_now(),
			METERED_RTTS * (u64)r->rtt.smoothed, 0);
	held = min_t(u64, sroce_bytes_in(r->rtt.least, r->delivered.last_rate),
		     window->size);
	if (held && window->size > max_t(u32, PATHS_PER_WINDOW * held,
					 SROCE_FIRST_WINDOW))
		window->size -= window->size / 16;
	r->loan = min3(r->loan + held + held / 4, 2 * window->size,
		       SROCE_MAX_WINDOW - window->size);
}

/* Loss is congestion if a queue has built up, or if much went at once. */
static void judge_loss(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_recovery *r = &qp->recovery;

	r->uncut_size = 0;
	if (cause == SROCE_CAUSE_TIMEOUT) {
		r->loan = 0;
		sroce_window_cut(&r->window, AFTER_TIMEOUT_PERCENT);
	} else if (cause <= SROCE_CAUSE_STALL) {
		/* A READ's lost request is one packet, however many it names. */
		bool burst = r->length >= BURST_LOSS_PSNS &&
			     (cause == SROCE_CAUSE_RESPONSE ||
			      !sroce_requester_awaits_answer(qp));

		if (burst || sroce_window_sees_queue(&r->window, &r->rtt))
			cut_window(qp, AFTER_LOSS_PERCENT);
		else if (r->peer_keeps)
			fit_to_path(r);
		r->window.starting = false;
	}
}

static void repair(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_recovery *r = &qp->recovery;

	r->first_started_at = r->attempts == 1 &&
					      r->cause <= SROCE_CAUSE_STALL ?
				      r->started_at :
				      0;
	r->behind = qp->req.sent;
	r->length = repair_length(qp, cause);
	r->repairing = true;
	r->answered = false;
	r->overtaken = false;
	r->cause = cause;
	r->next = qp->req.acked;
	r->end = r->next + r->length;
	r->work = qp->sq.oldest;
	r->started_at = 0;
	/* Its ACK now waits for the repair. */
	r->timed_at = 0;
	r->restart_probe = true;
	if (cause == SROCE_CAUSE_NAK && !r->testing_peer &&
	    !sroce_requester_awaits_answer(qp)) {
		r->testing_peer = true;
		r->kept_until = qp->req.sent;
	}
	judge_loss(qp, cause);

	if (r->attempts >= ATTEMPTS_PER_PATH) {
		sroce_qp_count(qp, path_changes);
		sroce_flow_repath(&qp->flow);
	}
	if (r->attempts < U8_MAX)
		r->attempts++;
	trace_sroce_retransmit(qp->port->link.ifindex, qp->id.value,
			       r->next & SROCE_PSN_MASK, r->length,
			       r->window.size, cause_names[cause]);
}

/* A repair that may use up one of the QP's retries. */
static void retry(struct sroce_qp *qp, enum sroce_cause cause)
{
	struct sroce_recovery *r = &qp->recovery;
	bool batched = sroce_batching_in_flight(&qp->batching, qp->req.acked);
	/* A gap may be only reordering, and any loss may be batching's fault. */
	bool free = cause == SROCE_CAUSE_TIMEOUT ? batched && !r->attempts :
						   batched || !r->attempts;

	if (!free && !r->retries_left) {
		sroce_qp_fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}
	r->retries_left -= !free;
	r->restart_timeout |= !free || !r->attempts;
	repair(qp, cause);
}

/* An answer that is sooner than any could be is the original packet's. */
static void repair_answered(struct sroce_qp *qp)
{
	struct sroce_recovery *r = &qp->recovery;
	u64 now = sroce_now();

	r->answered = true;
	if (!r->started_at || now - r->started_at < r->rtt.least / 4 * 3) {
		r->repairing = false;
		r->length = 0;
		r->testing_peer = false;
		r->window.size = max(r->window.size, r->uncut_size);
		/* Or the RTT would be learnt only from answers that beat a probe. */
		if (r->first_started_at)
			sample_rtt(r, r->first_started_at, false);
	} else if (r->cause <= SROCE_CAUSE_STALL && r->attempts == 1) {
		sample_rtt(r, r->started_at, false);
	}
}

void sroce_recovery_progress(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_recovery *r = &qp->recovery;
	u32 acked = qp->req.acked;

	if (r->timed_at && sroce_psn_before(r->timed_psn, acked)) {
		sample_rtt(r, r->timed_at, true);
		r->timed_at = 0;
	}
	if (unlikely(r->repairing) && !r->answered)
		repair_answered(qp);
	/* Keeps it near enough to be compared. */
	if (!sroce_psn_before(acked, r->cut_until))
		r->cut_until = acked;
	r->loan -= min(r->loan, bytes);
	r->delivered.bytes += bytes;
	if (r->window_full)
		sroce_window_grow(&r->window, &r->rtt, bytes);

	r->retries_left = qp->attr.retry_cnt;
	r->rnr_retries_left = qp->attr.rnr_retry;
	r->attempts = 0;
	r->rnr_waiting = false;
	r->restart_timeout = true;
	r->restart_probe = true;
}

/* A repair is not overdue while what was asked for before it is still coming. */
void sroce_recovery_early_response(struct sroce_qp *qp, u32 psn)
{
	struct sroce_recovery *r = &qp->recovery;

	if (!r->repairing)
		return;
	if (sroce_psn_before(psn, r->behind))
		r->restart_probe = true;
	else
		r->overtaken = r->started_at && !r->answered;
}

/* Whether the gap in the responses is one that has been asked for again. */
static bool is_being_repaired(struct sroce_qp *qp)
{
	struct sroce_recovery *r = &qp->recovery;

	return r->repairing && !r->answered &&
	       !sroce_psn_before(sroce_early_first(&qp->req.early, r->end),
				 r->end);
}

/* Returns whether the ACK has stopped at the repair's end, short of all. */
static bool end_repair(struct sroce_qp *qp)
{
	struct sroce_recovery *r = &qp->recovery;
	bool jumped = qp->req.acked != r->end;

	r->repairing = false;
	if (r->testing_peer &&
	    (jumped || !sroce_psn_before(r->end, r->kept_until))) {
		r->testing_peer = false;
		r->peer_keeps = clamp(r->peer_keeps + (jumped ? 1 : -1), 0,
				      SURE_OF_PEER);
	}
	/* Responses come one by one, so they never jump. */
	return !jumped && qp->req.acked != qp->req.sent &&
	       !sroce_requester_awaits_answer(qp);
}

void sroce_recovery_review(struct sroce_qp *qp)
{
	struct sroce_recovery *r = &qp->recovery;
	struct sroce_requester *req = &qp->req;
	bool stalled = false, naked;

	lockdep_assert_held(&qp->lock);
	if (r->repairing && !sroce_psn_before(req->acked, r->end))
		stalled = end_repair(qp);
	naked = req->peer_lacks && req->acked == req->peer_has;
	if (naked)
		req->peer_lacks = false;

	/* What is being resent is not resent again, unless it is overdue. */
	if (sroce_gap_due(&req->early, qp->port) && !is_being_repaired(qp)) {
		sroce_qp_count(qp, implied_nak_seq_err);
		retry(qp, SROCE_CAUSE_RESPONSE);
	} else if (naked && !r->repairing && !r->rnr_waiting) {
		retry(qp, SROCE_CAUSE_NAK);
	} else if (stalled && !r->rnr_waiting) {
		repair(qp, SROCE_CAUSE_STALL);
	} else if (r->repairing && r->overtaken && !r->answered &&
		   !r->rnr_waiting) {
		sroce_qp_count(qp, probes);
		repair(qp, SROCE_CAUSE_PROBE);
	}
}

/* The codes run 10, 20, 30, 40, 60, 80, 120 us..., and 0 follows 31. */
static u64 rnr_delay_ns(u32 code)
{
	u64 step = 10 * NSEC_PER_USEC;

	if (code == 1)
		return step;
	code = code ?: 32;
	return (code % 2 ? 3 : 2) * step << (code / 2 - 1);
}

void sroce_recovery_rnr(struct sroce_qp *qp, u32 delay_code)
{
	struct sroce_recovery *r = &qp->recovery;

	if (r->rnr_waiting) {
		sroce_qp_count(qp, unexpected_responses);
		return;
	}
	sroce_qp_count(qp, rnr_nak_retry_err);
	if (!r->rnr_retries_left) {
		sroce_qp_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	if (qp->attr.rnr_retry != INFINITE_RNR_RETRIES)
		r->rnr_retries_left--;

	/* The peer is there, however long it keeps us waiting. */
	r->retries_left = qp->attr.retry_cnt;
	r->attempts = 0;
	r->repairing = false;
	r->timed_at = 0;
	r->rnr_waiting = true;
	r->timeout_at = sroce_now() + rnr_delay_ns(delay_code);
}

void sroce_recovery_expire(struct sroce_qp *qp, u64 now)
{
	struct sroce_recovery *r = &qp->recovery;
	bool timed_out = r->timeout_at && now >= r->timeout_at;

	lockdep_assert_held(&qp->lock);
	if (qp->req.acked == qp->req.sent)
		return;
	if (r->rnr_waiting) {
		if (!timed_out)
			return;
		r->rnr_waiting = false;
		r->restart_timeout = true;
		repair(qp, SROCE_CAUSE_RNR);
	} else if (timed_out && !r->restart_timeout) {
		sroce_qp_count(qp, local_ack_timeout_err);
		forget_path(qp);
		retry(qp, SROCE_CAUSE_TIMEOUT);
	} else if (r->probe_at && now >= r->probe_at && !r->restart_probe) {
		sroce_qp_count(qp, probes);
		r->blind_probes += r->blind_probes <= MAX_PROBE_DOUBLINGS;
		repair(qp, SROCE_CAUSE_PROBE);
	}
}

/*
 * A probe spoils the measurement of the RTT. So the wait stays long until there
 * is a new one, or an RTT that has leapt would never be learnt (RFC 6298, 5).
 */
static u64 wait_for_probe(const struct sroce_recovery *r)
{
	int tries = max(r->attempts, r->blind_probes);

	return sroce_rtt_patience(&r->rtt)
	       << clamp(tries - 1, 0, MAX_PROBE_DOUBLINGS);
}

u64 sroce_recovery_deadline(struct sroce_qp *qp, u64 now)
{
	struct sroce_recovery *r = &qp->recovery;
	u8 exponent = qp->attr.timeout;

	lockdep_assert_held(&qp->lock);
	if (r->rnr_waiting)
		return r->timeout_at;
	if (qp->req.acked == qp->req.sent) {
		r->restart_timeout = true;
		r->restart_probe = true;
		return 0;
	}

	if (r->restart_timeout || !r->timeout_at)
		r->timeout_at =
			exponent ?
				now + (4096ULL << max_t(u8, exponent,
							MIN_TIMEOUT_EXPONENT)) :
				0;
	if (r->restart_probe || !r->probe_at)
		r->probe_at = now + wait_for_probe(r);
	r->restart_timeout = false;
	/* A repair that is waiting for its turn is not overdue. */
	r->restart_probe = r->repairing && !r->started_at;
	return min_not_zero(r->timeout_at, r->probe_at);
}
