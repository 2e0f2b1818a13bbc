// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives WQEs their PSNs and sends them, after any retransmission. */

#include "../loopback.h"
#include "../qp/local_ops.h"
#include "../qp/sq.h"
#include "../qp/state.h"
#include "completer.h"
#include "packets.h"
#include "rd_atomic.h"
#include "recovery.h"
#include "retransmit.h"
#include "send.h"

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

static enum sroce_tx_style new_packet_style(const struct sroce_qp *qp,
					    enum sroce_batch_kind kind)
{
	return sroce_batching_style(&qp->batching, kind,
				    !sroce_gbn_is_open(&qp->req.gbn));
}

/* A checksum on the request invites the responder to batch (qp/batching.c). */
static enum sroce_tx_style rd_atomic_style(const struct sroce_qp *qp, u32 psns)
{
	enum sroce_tx_style style = new_packet_style(qp, SROCE_SHORT_PACKETS);

	if (psns == 1)
		return style;
	return new_packet_style(qp, SROCE_INVITED_RESPONSES) ==
			       SROCE_TX_BATCHED ?
		       style | SROCE_TX_CHECKSUM :
		       SROCE_TX_PLAIN;
}

/* Nothing slows a READ's responses down, so it is asked for a cwnd at a time. */
static u32 send_new_rd_atomic(struct sroce_pass *pass, struct sroce_swqe *swqe)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 piece = rounddown_pow_of_two(req->cwnd.size >> qp->mtu_shift);
	u32 psn = req->next_psn, end = psn + min(swqe->end_psn - psn, piece);

	if (req->rd_atomics.count >= qp->attr.max_rd_atomic) {
		/* With a larger window, it would have been asked for by now. */
		if (psn != swqe->first_psn || end != swqe->end_psn)
			sroce_cwnd_held_back(&req->cwnd);
		return psn;
	}
	if (!sroce_request_rd_atomic(pass, swqe, psn, end,
				     rd_atomic_style(qp, end - psn)))
		return psn;
	sroce_rd_atomic_add(&req->rd_atomics, end);
	sroce_request_time(req, psn);
	return end;
}

/* Sends up to @end, and about @quota bytes. Returns whether it may go on. */
static bool send_new_packets(struct sroce_pass *pass, struct sroce_swqe *swqe,
			     u32 end, u32 quota)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 from = req->next_psn;

	if (sroce_swqe_is_rd_atomic(swqe)) {
		end = send_new_rd_atomic(pass, swqe);
	} else {
		enum sroce_tx_style style =
			new_packet_style(qp, sroce_message_kind(swqe->length));

		if (sroce_swqe_bytes(swqe, from, end, qp->mtu_shift) > quota)
			end = from + DIV_ROUND_UP(quota, req->cwnd.packet);
		end = sroce_request_message(pass, swqe, from,
					    sroce_psn_min(end, swqe->end_psn),
					    style);
	}
	req->next_psn = end;
	if (end != from)
		sroce_loopback_packet_sent(qp);
	if (end == swqe->end_psn)
		qp->sq.next++;

	if (sroce_qp_is_reliable(qp))
		req->in_flight +=
			sroce_swqe_bytes(swqe, from, end, qp->mtu_shift);
	else
		sroce_completer_on_unreliable(qp, swqe);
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

void sroce_requester_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);
	if (req->timers.rnr_waiting)
		return;
	if (unlikely(req->sequence_nak) && req->gbn.peer_buffers &&
	    req->peer_epsn != req->una_psn)
		sroce_retransmit_rd_atomic(pass);
	if (unlikely(!sroce_gbn_is_open(&req->gbn)) &&
	    (!sroce_retransmit_range(pass) ||
	     sroce_gbn_holds_new_packets(&req->gbn)))
		return;

	while (sroce_qp_can_send(qp)) {
		u32 quota = sroce_cwnd_validate(&req->cwnd, req->in_flight);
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
