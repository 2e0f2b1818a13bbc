// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What it takes to bring in an overdue PSN depends on its WQE:
 *
 *   a SEND or WRITE                  its packet is resent
 *   a request that the peer lacks    the whole request is resent
 *   a response that the peer sent    that part of the request is repeated
 *   a response that it still owes    nothing: it is looked at again later
 *
 * A repair replaces a packet that has left the network, so it needs no room in
 * the window. It is paced like any other.
 */

#include "../qp/sq.h"
#include "../qp/state.h"
#include "multipath.h"
#include "packets.h"
#include "progress.h"
#include "rd_atomic.h"
#include "repair.h"

/* A repair that fails so often is left to the probes, which back off. */
#define MAX_POLLED_TRIES 4

enum repair_action {
	NOTHING,
	WAIT,
	RESEND_PACKETS,
	RESEND_REQUEST,
	REPEAT_PART,
};

struct gap {
	struct sroce_swqe *swqe;
	struct sroce_psn_range range; /* all of which need the same action */
	struct sroce_psn_range request; /* of a READ or an atomic */
};

/* The peer would refuse the request, or may hold it without having said so. */
static bool must_wait(const struct sroce_requester *req, u32 psn)
{
	if (req->scoreboard.not_ready)
		return true;
	return req->scoreboard.truncated &&
	       !sroce_psn_before(psn, sroce_psn_set_end(&req->scoreboard.held,
							req->peer_epsn + 1));
}

static enum repair_action classify_message(const struct sroce_requester *req,
					   struct gap *gap)
{
	gap->range.first =
		sroce_psn_min(sroce_psn_max(gap->range.first, req->peer_epsn),
			      gap->range.end);
	sroce_psn_set_first_gap(&req->scoreboard.held, &gap->range);
	if (gap->range.first == gap->range.end)
		return NOTHING;
	if (must_wait(req, gap->range.first) ||
	    gap->swqe->status != IB_WC_SUCCESS)
		return WAIT;
	return RESEND_PACKETS;
}

static enum repair_action classify_rd_atomic(const struct sroce_requester *req,
					     struct gap *gap)
{
	const struct sroce_rd_atomics *ring = &req->rd_atomics;
	const struct sroce_scoreboard *sb = &req->scoreboard;
	u32 nth = sroce_rd_atomic_find(ring, gap->range.first);

	gap->request.first = sroce_rd_atomic_first(req, gap->swqe, nth);
	gap->request.end = sroce_rd_atomic_end(ring, nth);
	gap->range.end = sroce_psn_min(gap->range.end, gap->request.end);
	sroce_psn_set_first_gap(&req->ooo.held, &gap->range);
	if (gap->range.first == gap->range.end)
		return NOTHING;
	if (!sroce_psn_before(gap->request.first, req->peer_epsn) &&
	    (nth || !ring->oldest_begun))
		return sroce_psn_set_has(&sb->held, gap->request.first) ||
				       must_wait(req, gap->request.first) ?
			       WAIT :
			       RESEND_REQUEST;
	if (!sroce_psn_before(gap->range.first, sb->answered_psn))
		return WAIT;
	gap->range.end = sroce_psn_min(gap->range.end, sb->answered_psn);
	return REPEAT_PART;
}

/* Shortens gap->range, which is in flight, to the first part that is alike. */
static enum repair_action classify_gap(struct sroce_qp *qp, struct gap *gap)
{
	gap->swqe = sroce_sq_find(&qp->sq, gap->range.first);
	gap->range.end = sroce_psn_min(gap->range.end, gap->swqe->end_psn);
	return sroce_swqe_is_rd_atomic(gap->swqe) ?
		       classify_rd_atomic(&qp->req, gap) :
		       classify_message(&qp->req, gap);
}

static bool resend_request(struct sroce_pass *pass, const struct gap *gap,
			   enum sroce_tx_style style)
{
	struct sroce_psn_range granted = {
		gap->request.first,
		sroce_psn_min(gap->request.end, pass->qp->req.next_psn),
	};

	/* Should the peer have had it after all, this form repeats no response. */
	if (gap->request.end - gap->request.first > 1)
		return sroce_request_metered(pass, gap->swqe, gap->request,
					     granted, style);
	return sroce_request_rd_atomic(pass, gap->swqe, gap->request.first,
				       gap->request.end, style);
}

/* Shortens gap->range to what has been made good. Returns the packets sent. */
static u32 send_action(struct sroce_pass *pass, struct gap *gap,
		       enum repair_action action, u8 tries)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_psn_range *range = &gap->range;
	enum sroce_batch_kind kind =
		action == RESEND_PACKETS ?
			sroce_message_kind(gap->swqe->length) :
			SROCE_SHORT_PACKETS;
	enum sroce_tx_style style =
		tries ? SROCE_TX_PLAIN :
			sroce_batching_repair_style(&qp->batching, kind);
	u32 burst = DIV_ROUND_UP(qp->req.pacer.burst, qp->req.cwnd.packet);

	if (action == RESEND_REQUEST)
		return resend_request(pass, gap, style);
	range->end = range->first + min(range->end - range->first, burst);
	if (action == REPEAT_PART)
		return sroce_request_rd_atomic(pass, gap->swqe, range->first,
					       range->end, style);
	range->end = sroce_request_message(pass, gap->swqe, range->first,
					   range->end, style);
	return range->end - range->first;
}

static void count_loss(struct sroce_qp *qp, const struct sroce_repair *overdue,
		       const struct gap *gap, enum repair_action action)
{
	struct sroce_requester *req = &qp->req;

	if (action == REPEAT_PART)
		sroce_qp_count(qp, implied_nak_seq_err);
	else
		sroce_qp_count(qp, packet_seq_err);
	sroce_scoreboard_on_repair(&req->scoreboard);
	sroce_progress_on_loss(
		req, overdue->tries ? overdue->sent.psn : gap->range.first,
		action == RESEND_REQUEST ? 1 :
					   gap->range.end - gap->range.first);
	/* The timeout leaves room for one repair, and not for repairs without end. */
	if (!overdue->tries && gap->range.first == req->una_psn &&
	    !req->timers.attempts)
		sroce_timers_restart(&req->timers);
	sroce_timers_restart_probe(&req->timers);
	trace_sroce_retransmit(qp->port->link.ifindex, qp->id.value,
			       gap->range.first & SROCE_PSN_MASK,
			       gap->range.end - gap->range.first,
			       req->cwnd.size,
			       action == REPEAT_PART ? "response" : "sack");
}

/* Returns whether any of gap->range has been made good. */
static bool send_repair(struct sroce_pass *pass, struct gap *gap,
			enum repair_action action, u8 tries)
{
	struct sroce_qp *qp = pass->qp;
	u32 packets;

	sroce_multipath_before_repair(pass, gap->range);
	sroce_batching_repaired(&qp->batching, gap->range);
	packets = send_action(pass, gap, action, tries);
	if (gap->swqe->status != IB_WC_SUCCESS &&
	    gap->swqe == sroce_sq_oldest(&qp->sq))
		sroce_qp_fail_oldest(qp, gap->swqe->status);
	if (!packets)
		return false;
	sroce_qp_count_retransmissions(qp, packets);
	pass->burst -= sroce_swqe_bytes(gap->swqe, gap->range.first,
					gap->range.end, qp->mtu_shift);
	qp->req.poll_due |= tries < MAX_POLLED_TRIES;
	return true;
}

/* Deals with the first part of what is overdue. Returns whether it could. */
static bool repair_overdue(struct sroce_pass *pass,
			   const struct sroce_repair *overdue)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	struct gap gap = { .range = overdue->range };
	enum repair_action action = NOTHING;

	gap.range.first = sroce_psn_max(gap.range.first, req->una_psn);
	if (sroce_psn_before(gap.range.first, gap.range.end))
		action = classify_gap(qp, &gap);
	if (action > WAIT) {
		pass->burst_spent = pass->burst <= 0;
		if (pass->burst_spent ||
		    !send_repair(pass, &gap, action, overdue->tries))
			return false;
		count_loss(qp, overdue, &gap, action);
	}
	sroce_scoreboard_judged(&req->scoreboard, gap.range.end);
	if (action == NOTHING)
		return true;
	/* The timed packet's answer would seem to have taken all that time. */
	if (sroce_psn_in_range(req->rtt.timed_psn, gap.range))
		sroce_rtt_stop_timing(&req->rtt);
	sroce_scoreboard_watch(&req->scoreboard, gap.range, req->next_psn,
			       min(overdue->tries + (action != WAIT),
				   MAX_POLLED_TRIES));
	return true;
}

/* It resends the oldest PSN whatever is known of it, and counts as no loss. */
static bool send_probe(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;
	struct gap gap = { .range = { req->una_psn, req->una_psn + 1 } };
	enum repair_action action;

	if (req->una_psn != req->next_psn) {
		sroce_scoreboard_on_probe(&req->scoreboard, req->una_psn,
					  req->next_psn);
		action = classify_gap(pass->qp, &gap);
		if (gap.swqe->status != IB_WC_SUCCESS) {
			sroce_qp_fail_oldest(pass->qp, gap.swqe->status);
			return false;
		}
		if (!send_repair(pass, &gap,
				 action == WAIT ? REPEAT_PART : action, 1))
			return false;
		sroce_repair_send_poll(pass);
	}
	req->probe_due = false;
	return true;
}

bool sroce_repair_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_repair overdue;

	lockdep_assert_held(&qp->lock);
	if (qp->req.probe_due && !send_probe(pass))
		return false;
	while (sroce_qp_can_send(qp) && !sroce_qp_is_paging(qp)) {
		if (!sroce_scoreboard_next_overdue(&qp->req.scoreboard,
						   &overdue))
			return true;
		if (!sroce_pass_spend(pass) || !repair_overdue(pass, &overdue))
			break;
	}
	return false;
}

void sroce_repair_send_poll(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_poll poll = {
		.next_psn = qp->req.next_psn,
		.repairs = qp->req.scoreboard.repairs_sent,
		.sent_at = sroce_now(),
	};
	struct sroce_packet pkt = {
		.opcode = SROCE_POLL,
		.qpn = qp->attr.dest_qpn,
		.payload_len = SROCE_POLL_LEN,
	};

	if (!sroce_pass_start_control(pass, &pkt))
		return;
	sroce_poll_build(&poll, pass->tx.end);
	sroce_tx_appended(&pass->tx, SROCE_POLL_LEN);
	sroce_tx_finish(&pass->tx);
	qp->req.poll_due = false;
	sroce_qp_count(qp, polls_sent);
}
