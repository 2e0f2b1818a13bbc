// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives WQEs their PSNs and sends them, after any retransmission. */

#include "../loopback.h"
#include "../qp/hello.h"
#include "../qp/local_ops.h"
#include "../qp/padding.h"
#include "../qp/sq.h"
#include "../qp/state.h"
#include "completer.h"
#include "list.h"
#include "multipath.h"
#include "packets.h"
#include "progress.h"
#include "rd_atomic.h"
#include "recovery.h"
#include "repair.h"
#include "retransmit.h"
#include "send.h"

/* What waits behind a gap is held by its receiver, so that has a limit too. */
#define MAX_CWNDS_IN_FLIGHT 8
#define MAX_IN_FLIGHT (48 * SZ_1M)

/* A metered READ waits for this much room, or it would be granted in crumbs. */
#define GRANTS_PER_CWND 4

void sroce_requester_start(struct sroce_qp *qp, u32 psn)
{
	qp->req.next_psn = psn;
	sroce_completer_start(qp);
	sroce_batching_start(&qp->batching, psn);
	sroce_recovery_start(qp);
}

static struct sroce_swqe *next_swqe(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_swqe *swqe;

	if (qp->sq.next != qp->sq.fetched)
		return sroce_sq_swqe(&qp->sq, qp->sq.next);

	swqe = sroce_sq_fetch(pass);
	if (swqe) {
		sroce_loopback_new_wqe(qp);
		/* Earlier WQEs have all been sent, or have failed part way. */
		swqe->first_psn = qp->req.next_psn;
		swqe->end_psn = qp->req.next_psn;
		if (swqe->verb->kind != SROCE_VERB_LOCAL)
			swqe->end_psn +=
				sroce_psn_count(swqe->length, qp->mtu_shift);
	}
	return swqe;
}

static __always_inline enum sroce_tx_style
new_packet_style(const struct sroce_qp *qp, enum sroce_batch_kind kind)
{
	/* Were each batch to need a probe, no RTT would ever be sampled. */
	return sroce_batching_style(&qp->batching, kind,
				    !sroce_gbn_is_open(&qp->req.gbn) ||
					    qp->req.timers.probes_since_rtt);
}

/* A checksum on the request invites the responder to batch (qp/batching.c). */
static __always_inline enum sroce_tx_style
rd_atomic_style(const struct sroce_qp *qp, u32 psns)
{
	enum sroce_tx_style style = new_packet_style(qp, SROCE_SHORT_PACKETS);

	if (psns == 1)
		return style;
	return new_packet_style(qp, SROCE_INVITED_RESPONSES) ==
			       SROCE_TX_BATCHED ?
		       style | SROCE_TX_CHECKSUM :
		       SROCE_TX_PLAIN;
}

/* For the packets of a message, or the request for a READ of several. */
static enum sroce_tx_style with_padding(const struct sroce_qp *qp,
					enum sroce_tx_style style)
{
	if (style & SROCE_TX_JOINS && sroce_padding_is_wanted(qp))
		return style | SROCE_TX_PADS;
	return style;
}

/* Asks for the responses from next_psn to @end. Returns the new next_psn. */
static __always_inline u32 request_responses(struct sroce_pass *pass,
					     struct sroce_swqe *swqe, u32 end)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 psn = req->next_psn;

	if (req->rd_atomics.count >= qp->attr.max_rd_atomic ||
	    !sroce_request_rd_atomic(pass, swqe, psn, end,
				     rd_atomic_style(qp, end - psn)))
		return psn;
	sroce_rd_atomic_add(&req->rd_atomics, end);
	sroce_request_time(req, psn, true);
	return end;
}

/* Nothing slows other peers' responses, so a READ is asked for a cwnd at a time. */
static noinline u32 request_read_piece(struct sroce_pass *pass,
				       struct sroce_swqe *swqe)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 piece = rounddown_pow_of_two(sroce_cwnd_limit(&req->cwnd) >>
					 qp->mtu_shift);
	u32 psn = req->next_psn, end = psn + min(swqe->end_psn - psn, piece);

	/* With a larger window, it would have been asked for by now. */
	if (req->rd_atomics.count >= qp->attr.max_rd_atomic &&
	    (psn != swqe->first_psn || end != swqe->end_psn))
		sroce_cwnd_held_back(&req->cwnd);
	return request_responses(pass, swqe, end);
}

/* A peer that sends SACKs takes all of a READ at once, and is told how far to go. */
static noinline u32 grant_read(struct sroce_pass *pass, struct sroce_swqe *swqe,
			       u32 quota)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	bool metering = sroce_rd_atomic_requested_end(req) != req->next_psn;
	struct sroce_psn_range request = { metering ? req->metered_psn :
						      req->next_psn,
					   swqe->end_psn };
	u32 psns = min(DIV_ROUND_UP(quota, req->cwnd.packet),
		       swqe->end_psn - req->next_psn);
	struct sroce_psn_range granted = { req->next_psn,
					   req->next_psn + psns };
	enum sroce_tx_style style = rd_atomic_style(qp, psns);
	bool whole = !metering && granted.end == request.end;

	if (!metering && req->rd_atomics.count >= qp->attr.max_rd_atomic)
		return granted.first;
	if (granted.end != request.end &&
	    sroce_cwnd_limit(&req->cwnd) - sroce_progress_pipe(req) <
		    min(sroce_cwnd_part(&req->cwnd, GRANTS_PER_CWND),
			req->pacer.burst)) {
		sroce_cwnd_held_back(&req->cwnd);
		return granted.first;
	}
	if (!(whole ? sroce_request_rd_atomic(pass, swqe, request.first,
					      request.end,
					      with_padding(qp, style)) :
		      sroce_request_metered(pass, swqe, request, granted,
					    style)))
		return granted.first;
	if (!metering)
		sroce_rd_atomic_add(&req->rd_atomics, request.end);
	req->metered_psn = request.first;
	sroce_request_time(req, granted.first, true);
	return granted.end;
}

/* The PSNs from @from to next_psn are new. */
static void count_in_flight(struct sroce_pass *pass, struct sroce_swqe *swqe,
			    u32 from)
{
	struct sroce_requester *req = &pass->qp->req;
	u32 bytes = sroce_swqe_bytes(swqe, from, req->next_psn,
				     pass->qp->mtu_shift);

	req->in_flight += bytes;
	pass->burst -= bytes;
	/* Their arrival will say as much of the repairs before them. */
	req->poll_due = false;
	if (unlikely(req->lanes))
		sroce_multipath_sent(req, bytes, sroce_swqe_is_rd_atomic(swqe));
}

/* @swqe has just been sent whole, within @quota. Like ones may follow it. */
static noinline void send_list(struct sroce_pass *pass, struct sroce_swqe *swqe,
			       u32 quota)
{
	struct sroce_qp *qp = pass->qp;
	u32 each = swqe->length + SROCE_PACKET_OVERHEAD, bytes;
	s32 room = min_t(s32, quota - each, pass->burst);

	if (room <= 0 || qp->req.arrived || sroce_multipath_is_on(qp) ||
	    qp->req.lanes || qp->loopback.enabled ||
	    qp->batching.trials[sroce_batch_kind(pass->tx.stride)].losses)
		return;
	bytes = each * sroce_request_list(pass, swqe, DIV_ROUND_UP(room, each));
	qp->req.in_flight += bytes;
	pass->burst -= bytes;
}

/* Sends up to @end, and about @quota bytes. Returns whether it may go on. */
static bool send_new_packets(struct sroce_pass *pass, struct sroce_swqe *swqe,
			     u32 end, u32 quota)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 from = req->next_psn;

	if (unlikely(qp->peer.hello_due))
		sroce_hello_send(pass);
	if (sroce_multipath_is_on(qp))
		quota = min(quota, sroce_multipath_begin(pass));
	if (sroce_swqe_is_rd_atomic(swqe)) {
		if (swqe->end_psn - swqe->first_psn == 1)
			end = request_responses(pass, swqe, from + 1);
		else if (qp->peer.sacks)
			end = grant_read(pass, swqe, quota);
		else
			end = request_read_piece(pass, swqe);
	} else {
		enum sroce_tx_style style =
			new_packet_style(qp, sroce_message_kind(swqe->length));

		if (sroce_swqe_bytes(swqe, from, end, qp->mtu_shift) > quota)
			end = from + DIV_ROUND_UP(quota, req->cwnd.packet);
		end = sroce_request_message(pass, swqe, from,
					    sroce_psn_min(end, swqe->end_psn),
					    with_padding(qp, style));
	}
	req->next_psn = end;
	if (end != from)
		sroce_loopback_packet_sent(qp);
	if (end == swqe->end_psn)
		qp->sq.next++;

	if (!sroce_qp_is_reliable(qp)) {
		sroce_completer_on_unreliable(qp, swqe);
	} else if (end != from) {
		count_in_flight(pass, swqe, from);
		if (swqe->end_psn - swqe->first_psn == 1 &&
		    sroce_tx_can_run(&pass->tx))
			send_list(pass, swqe, quota);
	}
	return (end != from || swqe->status != IB_WC_SUCCESS) &&
	       !sroce_qp_is_paging(qp);
}

/* Returns whether it may go on. */
static bool send_new_wqe(struct sroce_pass *pass, struct sroce_swqe *swqe,
			 u32 quota)
{
	struct sroce_qp *qp = pass->qp;
	u32 end = swqe->end_psn, psns;

	if (qp->loopback.enabled && sroce_loopback_suits(qp, swqe)) {
		switch (sroce_loopback_execute(pass, swqe, &psns)) {
		case SROCE_LOOPBACK_DONE:
			qp->req.next_psn += psns;
			sroce_completer_on_loopback(qp, swqe);
			return true;
		case SROCE_LOOPBACK_AGAIN:
			return true;
		case SROCE_LOOPBACK_LATER:
			return false;
		case SROCE_LOOPBACK_REFUSED:
			/* One packet finds out why, and the rest may wait. */
			end = qp->req.next_psn + 1;
		}
	}
	return send_new_packets(pass, swqe, end, quota);
}

/* A key that an earlier WQE uses is needed until that WQE is complete. */
static bool is_fenced(const struct sroce_qp *qp, struct sroce_swqe *swqe)
{
	if (!(sroce_swqe_wqe(swqe)->flags & SROCE_SEND_FENCE))
		return false;
	if (swqe->verb->kind == SROCE_VERB_LOCAL)
		return qp->sq.next != qp->sq.oldest;
	return qp->req.rd_atomics.count && qp->req.next_psn == swqe->first_psn;
}

static bool execute_local_wqe(struct sroce_pass *pass, struct sroce_swqe *swqe)
{
	struct sroce_send_queue *sq = &pass->qp->sq;

	if (!sroce_pass_spend(pass))
		return false;
	swqe->status = sroce_local_execute(pass, swqe);
	swqe->done = swqe->status == IB_WC_SUCCESS;
	if (swqe->done && sq->next++ == sq->oldest)
		sroce_sq_complete(pass->qp, IB_WC_SUCCESS);
	return true;
}

/* The bytes of new packets that the window and its pacer allow. */
static u32 window_quota(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;
	u32 quota = sroce_cwnd_validate(&req->cwnd, sroce_progress_pipe(req));

	if (unlikely(req->arrived) &&
	    req->in_flight >= min_t(u32, MAX_CWNDS_IN_FLIGHT * req->cwnd.size,
				    MAX_IN_FLIGHT))
		return 0;
	if (likely(pass->burst > 0) || !quota)
		return min_t(u32, quota, req->pacer.burst);
	pass->burst_spent = true;
	/* A larger window would be paced faster. */
	if (quota <= sroce_progress_pipe(req))
		sroce_cwnd_held_back(&req->cwnd);
	return 0;
}

static void send_new_wqes(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;

	while (sroce_qp_can_send(qp)) {
		u32 quota = window_quota(pass);
		struct sroce_swqe *swqe = quota ? next_swqe(pass) : NULL;

		if (!swqe)
			return;
		if (swqe->status != IB_WC_SUCCESS) {
			/* Completions keep their order, errors included. */
			if (qp->sq.next == qp->sq.oldest)
				sroce_qp_fail_oldest(qp, swqe->status);
			return;
		}
		if (is_fenced(qp, swqe) ||
		    !(swqe->verb->kind == SROCE_VERB_LOCAL ?
			      execute_local_wqe(pass, swqe) :
			      send_new_wqe(pass, swqe, quota)))
			return;
	}
}

/* Returns whether new packets may follow. */
static bool send_retransmissions(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;

	if (unlikely(qp->req.scoreboard.open || qp->req.probe_due))
		return sroce_repair_send(pass);
	if (unlikely(qp->req.stalled))
		sroce_retransmit_newest(pass);
	if (likely(sroce_gbn_is_open(&qp->req.gbn)))
		return !sroce_qp_is_paging(qp);
	if (qp->peer.hello_due)
		sroce_hello_send(pass);
	return sroce_retransmit_range(pass);
}

static bool is_paced(const struct sroce_qp *qp)
{
	const struct sroce_requester *req = &qp->req;

	/* A full local queue sets the pace itself, and its turns are equal. */
	if (unlikely(qp->flow.turn.held))
		return false;
	/* The window does not limit repairs, so the pacer has to. */
	return sroce_pacer_is_needed(&req->cwnd, &req->rtt) ||
	       (unlikely(req->scoreboard.repair_count) && req->rtt.srtt);
}

void sroce_requester_send(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;
	u64 now = is_paced(pass->qp) ? sroce_now() : 0;
	s32 burst;

	lockdep_assert_held(&pass->qp->lock);
	if (req->timers.rnr_waiting)
		return;
	burst = now ? sroce_pacer_begin(&req->pacer, &req->cwnd, &req->rtt,
					now) :
		      sroce_pacer_skip(&req->pacer);
	pass->burst = burst;
	if (!send_retransmissions(pass))
		goto out;
	send_new_wqes(pass);
	/* No new packet is about to follow the repairs, and show if they are lost. */
	if (unlikely(req->poll_due) && pass->qp->peer.sacks &&
	    !pass->burst_spent && (!req->cwnd.limiting || req->rtt.draining) &&
	    sroce_qp_can_send(pass->qp))
		sroce_repair_send_poll(pass);
out:
	if (now && pass->burst != burst)
		sroce_pacer_sent(&req->pacer, burst - pass->burst, now);
}
