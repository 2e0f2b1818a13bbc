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

enum remedy {
	NOTHING,
	WAIT,
	RESEND_PACKETS,
	RESEND_REQUEST,
	REPEAT_PART,
};

struct diagnosis {
	struct sroce_swqe *swqe;
	struct sroce_psn_range range; /* all of which need the same remedy */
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

static enum remedy diagnose_message(const struct sroce_requester *req,
				    struct diagnosis *d)
{
	d->range.first = sroce_psn_min(
		sroce_psn_max(d->range.first, req->peer_epsn), d->range.end);
	sroce_psn_set_first_gap(&req->scoreboard.held, &d->range);
	if (d->range.first == d->range.end)
		return NOTHING;
	if (must_wait(req, d->range.first) || d->swqe->status != IB_WC_SUCCESS)
		return WAIT;
	return RESEND_PACKETS;
}

static enum remedy diagnose_rd_atomic(const struct sroce_requester *req,
				      struct diagnosis *d)
{
	const struct sroce_rd_atomics *ring = &req->rd_atomics;
	const struct sroce_scoreboard *sb = &req->scoreboard;
	u32 nth = sroce_rd_atomic_find(ring, d->range.first);

	d->request.first = sroce_rd_atomic_first(req, d->swqe, nth);
	d->request.end = sroce_rd_atomic_end(ring, nth);
	d->range.end = sroce_psn_min(d->range.end, d->request.end);
	sroce_psn_set_first_gap(&req->ooo.held, &d->range);
	if (d->range.first == d->range.end)
		return NOTHING;
	if (!sroce_psn_before(d->request.first, req->peer_epsn) &&
	    (nth || !ring->oldest_begun))
		return sroce_psn_set_has(&sb->held, d->request.first) ||
				       must_wait(req, d->request.first) ?
			       WAIT :
			       RESEND_REQUEST;
	if (!sroce_psn_before(d->range.first, sb->answered_psn))
		return WAIT;
	d->range.end = sroce_psn_min(d->range.end, sb->answered_psn);
	return REPEAT_PART;
}

/* Shortens d->range, which is in flight, to the first part that is alike. */
static enum remedy diagnose(struct sroce_qp *qp, struct diagnosis *d)
{
	d->swqe = sroce_sq_find(&qp->sq, d->range.first);
	d->range.end = sroce_psn_min(d->range.end, d->swqe->end_psn);
	return sroce_swqe_is_rd_atomic(d->swqe) ?
		       diagnose_rd_atomic(&qp->req, d) :
		       diagnose_message(&qp->req, d);
}

static bool resend_request(struct sroce_pass *pass, const struct diagnosis *d,
			   enum sroce_tx_style style)
{
	struct sroce_psn_range granted = {
		d->request.first,
		sroce_psn_min(d->request.end, pass->qp->req.next_psn),
	};

	/* Should the peer have had it after all, this form repeats no response. */
	if (d->request.end - d->request.first > 1)
		return sroce_request_metered(pass, d->swqe, d->request, granted,
					     style);
	return sroce_request_rd_atomic(pass, d->swqe, d->request.first,
				       d->request.end, style);
}

/* Shortens d->range to what has been made good. Returns the packets sent. */
static u32 apply_remedy(struct sroce_pass *pass, struct diagnosis *d,
			enum remedy remedy, u8 tries)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_psn_range *range = &d->range;
	enum sroce_batch_kind kind =
		remedy == RESEND_PACKETS ? sroce_message_kind(d->swqe->length) :
					   SROCE_SHORT_PACKETS;
	enum sroce_tx_style style =
		tries ? SROCE_TX_PLAIN :
			sroce_batching_repair_style(&qp->batching, kind);
	u32 burst = DIV_ROUND_UP(qp->req.pacer.burst, qp->req.cwnd.packet);

	if (remedy == RESEND_REQUEST)
		return resend_request(pass, d, style);
	range->end = range->first + min(range->end - range->first, burst);
	if (remedy == REPEAT_PART)
		return sroce_request_rd_atomic(pass, d->swqe, range->first,
					       range->end, style);
	range->end = sroce_request_message(pass, d->swqe, range->first,
					   range->end, style);
	return range->end - range->first;
}

static void count_loss(struct sroce_qp *qp, const struct sroce_repair *overdue,
		       const struct diagnosis *d, enum remedy remedy)
{
	struct sroce_requester *req = &qp->req;

	if (remedy == REPEAT_PART)
		sroce_qp_count(qp, implied_nak_seq_err);
	else
		sroce_qp_count(qp, packet_seq_err);
	sroce_scoreboard_on_repair(&req->scoreboard);
	sroce_progress_on_loss(
		req, overdue->tries ? overdue->sent.psn : d->range.first,
		remedy == RESEND_REQUEST ? 1 : d->range.end - d->range.first);
	/* The timeout leaves room for one repair, and not for repairs without end. */
	if (!overdue->tries && d->range.first == req->una_psn &&
	    !req->timers.attempts)
		sroce_timers_restart(&req->timers);
	sroce_timers_restart_probe(&req->timers);
	trace_sroce_retransmit(qp->port->link.ifindex, qp->id.value,
			       d->range.first & SROCE_PSN_MASK,
			       d->range.end - d->range.first, req->cwnd.size,
			       remedy == REPEAT_PART ? "response" : "sack");
}

/* Returns whether any of d->range has been made good. */
static bool send_repair(struct sroce_pass *pass, struct diagnosis *d,
			enum remedy remedy, u8 tries)
{
	struct sroce_qp *qp = pass->qp;
	u32 packets;

	sroce_multipath_before_repair(pass, d->range);
	sroce_batching_repaired(&qp->batching, d->range);
	packets = apply_remedy(pass, d, remedy, tries);
	if (d->swqe->status != IB_WC_SUCCESS &&
	    d->swqe == sroce_sq_oldest(&qp->sq))
		sroce_qp_fail_oldest(qp, d->swqe->status);
	if (!packets)
		return false;
	sroce_qp_count_retransmissions(qp, packets);
	pass->burst -= sroce_swqe_bytes(d->swqe, d->range.first, d->range.end,
					qp->mtu_shift);
	qp->req.poll_due |= tries < MAX_POLLED_TRIES;
	return true;
}

/* The timed packet's answer would seem to have taken all that time. */
static void stop_timing_in(struct sroce_rtt *rtt, struct sroce_psn_range range)
{
	if (rtt->timed_psn - range.first < range.end - range.first)
		sroce_rtt_stop_timing(rtt);
}

/* Deals with the first part of what is overdue. Returns whether it could. */
static bool repair_overdue(struct sroce_pass *pass,
			   const struct sroce_repair *overdue)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	struct diagnosis d = { .range = overdue->range };
	enum remedy remedy = NOTHING;

	d.range.first = sroce_psn_max(d.range.first, req->una_psn);
	if (sroce_psn_before(d.range.first, d.range.end))
		remedy = diagnose(qp, &d);
	if (remedy > WAIT) {
		pass->burst_spent = pass->burst <= 0;
		if (pass->burst_spent ||
		    !send_repair(pass, &d, remedy, overdue->tries))
			return false;
		count_loss(qp, overdue, &d, remedy);
	}
	sroce_scoreboard_judged(&req->scoreboard, d.range.end);
	if (remedy == NOTHING)
		return true;
	stop_timing_in(&req->rtt, d.range);
	sroce_scoreboard_watch(&req->scoreboard, d.range, req->next_psn,
			       min(overdue->tries + (remedy != WAIT),
				   MAX_POLLED_TRIES));
	return true;
}

/* It resends the oldest PSN whatever is known of it, and counts as no loss. */
static bool send_probe(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;
	struct diagnosis d = { .range = { req->una_psn, req->una_psn + 1 } };
	enum remedy remedy;

	if (req->una_psn != req->next_psn) {
		sroce_scoreboard_on_probe(&req->scoreboard, req->una_psn,
					  req->next_psn);
		remedy = diagnose(pass->qp, &d);
		if (d.swqe->status != IB_WC_SUCCESS) {
			sroce_qp_fail_oldest(pass->qp, d.swqe->status);
			return false;
		}
		if (!send_repair(pass, &d,
				 remedy == WAIT ? REPEAT_PART : remedy, 1))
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
