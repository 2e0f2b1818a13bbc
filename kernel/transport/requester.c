// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a connected QP's requests. What a packet holds follows from its PSN, so
 * retransmitting is no more than moving req->next back.
 */

#include "../wire/psn.h"
#include "copy.h"
#include "runner.h"

void sroce_requester_start(struct sroce_qp *qp, u32 psn)
{
	qp->req = (struct sroce_requester){
		.acked = psn,
		.next = psn,
		.sent = psn,
		.assigned = psn,
		.window = SROCE_MAX_WINDOW,
		.retries_left = qp->attr.retry_cnt,
		.rnr_retries_left = qp->attr.rnr_retry,
	};
}

static struct sroce_work *next_work(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_work *work;

	if (qp->sq.next != qp->sq.fetched)
		return sroce_sq_work(&qp->sq, qp->sq.next);

	work = sroce_sq_fetch(pass);
	if (work) {
		work->first_psn = qp->req.assigned;
		if (work->verb->kind != SROCE_VERB_LOCAL)
			qp->req.assigned +=
				sroce_psn_count(work->length, qp->mtu_shift);
		work->end_psn = qp->req.assigned;
	}
	return work;
}

static bool is_retransmission(const struct sroce_requester *req)
{
	return req->next != req->sent;
}

/* A packet that takes @psns has left, or will with its batch. */
static void advance(struct sroce_qp *qp, const struct sroce_work *work,
		    u32 psns)
{
	struct sroce_requester *req = &qp->req;

	if (is_retransmission(req))
		sroce_qp_count(qp, retransmitted_packets);
	req->next += psns;
	if (sroce_psn_before(req->sent, req->next))
		req->sent = req->next;
	if (req->next == work->end_psn)
		qp->sq.next++;

	/* Nobody will acknowledge it. */
	if (qp->service == SROCE_SERVICE_UC) {
		req->acked = req->next;
		if (req->next == work->end_psn)
			sroce_sq_complete(qp, IB_WC_SUCCESS);
	}
}

static enum sroce_tx_style style(const struct sroce_qp *qp)
{
	return sroce_batching_allowed(&qp->batching,
				      is_retransmission(&qp->req)) ?
		       SROCE_TX_BATCHED :
		       SROCE_TX_PLAIN;
}

static void describe_answered(struct sroce_packet *pkt,
			      const struct sroce_send_wqe *wqe)
{
	switch (wqe->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
		pkt->compare = wqe->rdma.compare_add;
		pkt->swap_add = wqe->rdma.swap;
		break;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		pkt->swap_add = wqe->rdma.compare_add;
		break;
	case IB_WR_ATOMIC_WRITE:
		pkt->length = SROCE_ATOMIC_LEN;
		pkt->payload_len = SROCE_ATOMIC_LEN;
		break;
	case IB_WR_FLUSH:
		pkt->length = wqe->rdma.flush_length;
		pkt->flush_type = wqe->rdma.flush_type;
		pkt->flush_level = wqe->rdma.flush_level;
		break;
	}
}

static bool send_answered(struct sroce_pass *pass, struct sroce_work *work)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	struct sroce_qp *qp = pass->qp;
	u32 psn = qp->req.next, index = psn - work->first_psn;
	u32 offset = index << qp->mtu_shift;
	u32 psns = min(work->end_psn - psn,
		       SROCE_READ_PIECE - index % SROCE_READ_PIECE);
	enum sroce_tx_style how = style(qp);
	struct sroce_packet pkt = {
		.opcode = qp->service | work->verb->packet_opcodes[SROCE_ONLY],
		.srqn = wqe->srqn,
		.ack_request = true,
		.qpn = qp->attr.dest_qpn,
		.psn = psn,
		.addr = wqe->rdma.addr + offset,
		.rkey = wqe->rdma.rkey,
		.length = min(work->length - offset, psns << qp->mtu_shift),
	};

	if (qp->req.reads >= qp->attr.max_reads_out)
		return false;
	/* The checksum invites the responder to batch (batching.c). */
	if (how == SROCE_TX_BATCHED && psns > 1)
		how = SROCE_TX_CHECKSUMMED;
	describe_answered(&pkt, wqe);
	if (!sroce_pass_start_packet(pass, &pkt, how))
		return false;
	if (pkt.payload_len)
		sroce_tx_append(&pass->tx, &wqe->rdma.compare_add,
				pkt.payload_len);

	if (sroce_tx_finish(&pass->tx))
		sroce_batching_sent(&qp->batching, psn - 1, psn + psns);
	else if (how == SROCE_TX_CHECKSUMMED)
		sroce_batching_sent(&qp->batching, psn, psn + psns);
	qp->req.reads++;
	advance(qp, work, psns);
	return true;
}

static bool window_open(const struct sroce_requester *req)
{
	return req->next - req->acked < req->window;
}

/* Sends as much of a SEND or WRITE as may go. Returns whether that was all. */
static bool send_message(struct sroce_pass *pass, struct sroce_work *work)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	struct sroce_packet pkt = {
		.qpn = qp->attr.dest_qpn,
		.addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.length = work->length,
		.srqn = wqe->srqn,
		.imm = wqe->imm,
	};
	bool last;

	do {
		u32 offset = (req->next - work->first_psn) << qp->mtu_shift;

		last = req->next + 1 == work->end_psn;
		pkt.opcode =
			qp->service |
			work->verb->packet_opcodes[sroce_place(!offset, last)];
		pkt.psn = req->next;
		pkt.payload_len = last ? work->length - offset :
					 sroce_qp_mtu(qp);
		pkt.ack_request = sroce_qp_is_reliable(qp) &&
				  (last || !(pkt.psn % SROCE_MIN_WINDOW));
		pkt.solicited = last && work->verb->consumes_receive &&
				wqe->flags & SROCE_SEND_SOLICITED;

		if (!sroce_pass_start_packet(pass, &pkt, style(qp)))
			return false;
		if (!sroce_copy_from_work(pass, work, offset,
					  pkt.payload_len)) {
			if (sroce_qp_is_paging(qp))
				return false;
			work->status = IB_WC_LOC_PROT_ERR;
			return true;
		}
		if (sroce_tx_finish(&pass->tx))
			sroce_batching_sent(&qp->batching, pkt.psn - 1,
					    pkt.psn + 1);
		advance(qp, work, 1);
	} while (!last && window_open(req));
	return last;
}

/* A key that earlier work uses is needed until that work is complete. */
static bool fenced(const struct sroce_qp *qp, struct sroce_work *work)
{
	if (!(sroce_work_wqe(work)->flags & SROCE_SEND_FENCE))
		return false;
	if (work->verb->kind == SROCE_VERB_LOCAL)
		return qp->sq.next != qp->sq.oldest;
	return qp->req.reads && qp->req.next == work->first_psn;
}

static void run_local(struct sroce_pass *pass, struct sroce_work *work)
{
	struct sroce_send_queue *sq = &pass->qp->sq;

	if (!work->done)
		work->status = sroce_local_execute(pass, work);
	work->done = work->status == IB_WC_SUCCESS;
	if (work->done && sq->next++ == sq->oldest)
		sroce_sq_complete(pass->qp, IB_WC_SUCCESS);
}

/* Whatever stops this loop brings the runner back when it has changed. */
void sroce_requester_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_work *work;

	lockdep_assert_held(&qp->lock);
	if (qp->req.rnr_waiting)
		return;

	while (sroce_qp_can_send(qp) && window_open(&qp->req) &&
	       (work = next_work(pass))) {
		if (work->status != IB_WC_SUCCESS) {
			/* Completions keep their order, errors included. */
			if (qp->sq.next == qp->sq.oldest)
				sroce_qp_fail_oldest(qp, work->status);
			return;
		}
		if (fenced(qp, work))
			return;
		if (work->verb->kind == SROCE_VERB_LOCAL) {
			if (!sroce_pass_spend(pass))
				return;
			run_local(pass, work);
		} else if (!(sroce_work_is_answered(work) ?
				     send_answered(pass, work) :
				     send_message(pass, work))) {
			return;
		}
	}
}
