// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a requester makes of ACKs, NAKs and responses (IBTA volume 1, 9.7.6 to
 * 9.7.8). What they show to be missing is left for recovery.c.
 */

#include "../wire/psn.h"
#include "copy.h"
#include "runner.h"

static struct sroce_work *oldest_work(struct sroce_qp *qp)
{
	return sroce_sq_work(&qp->sq, qp->sq.oldest);
}

/* The oldest work is settled up to @psn. Returns the bytes freed. */
static u32 settle(struct sroce_qp *qp, struct sroce_work *work, u32 psn)
{
	u32 bytes = sroce_work_bytes(work, qp->req.acked, psn, qp->mtu_shift);

	sroce_gap_filled(&qp->req.early, qp->req.acked);
	qp->req.acked = psn;
	qp->req.in_flight -= bytes;
	if (psn == work->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
	return bytes;
}

/*
 * Settles what the peer has executed, as far as the first missing response.
 * The caller has just settled @bytes itself.
 */
static void catch_up(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_requester *req = &qp->req;

	while (req->acked != req->peer_has) {
		struct sroce_work *work = oldest_work(qp);

		if (sroce_work_is_answered(work))
			break;
		bytes += settle(qp, work,
				sroce_psn_before(req->peer_has, work->end_psn) ?
					req->peer_has :
					work->end_psn);
	}
	if (bytes) {
		sroce_batching_acked(&qp->batching, req->acked);
		sroce_recovery_progress(qp, bytes);
	}
}

/* The peer has executed everything before @psn. */
static void learn(struct sroce_requester *req, u32 psn)
{
	if (!sroce_psn_before(req->peer_has, psn))
		return;
	req->peer_has = psn;
	req->peer_lacks = false;
}

static enum ib_wc_status nak_status(u8 syndrome)
{
	switch (syndrome) {
	case SROCE_NAK_INVALID_REQUEST:
		return IB_WC_REM_INV_REQ_ERR;
	case SROCE_NAK_REMOTE_ACCESS:
		return IB_WC_REM_ACCESS_ERR;
	case SROCE_NAK_REMOTE_OPERATION:
		return IB_WC_REM_OP_ERR;
	default:
		return IB_WC_REM_INV_RD_REQ_ERR;
	}
}

/* A NAK names the request that failed, and acknowledges all before it. */
static void receive_ack(struct sroce_qp *qp, u8 syndrome, u32 psn)
{
	struct sroce_requester *req = &qp->req;
	u8 kind = syndrome & SROCE_AETH_KIND;

	if (kind == SROCE_AETH_ACK)
		psn++;
	learn(req, psn);
	catch_up(qp, 0);

	if (syndrome == SROCE_NAK_SEQUENCE) {
		sroce_qp_count(qp, packet_seq_err);
		req->peer_lacks |= psn == req->peer_has;
	} else if (kind == SROCE_AETH_NAK) {
		req->refusal = nak_status(syndrome);
		req->refused_psn = psn;
	}
	if (sroce_psn_before(req->acked, psn))
		sroce_gap_suspect(&req->early);
	else if (kind == SROCE_AETH_RNR && req->acked == psn)
		sroce_recovery_rnr(qp, syndrome & SROCE_AETH_VALUE);
}

/* The peer has ended, so it will not say this a second time. */
static void follow_refusal(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	if (sroce_psn_before(req->acked, req->refused_psn))
		return;
	if (req->acked == req->refused_psn && sroce_qp_can_send(qp))
		sroce_qp_fail_oldest(qp, req->refusal);
	req->refusal = 0;
}

/* Placed by its PSN alone: a replay need not start with a FIRST. */
static enum ib_wc_status place(struct sroce_pass *pass, struct sroce_rx *rx,
			       const struct sroce_packet *pkt,
			       struct sroce_work *work, u32 offset)
{
	bool atomic = pkt->info.operation == SROCE_OP_ATOMIC_ACK;
	bool wants_value = work->verb->kind == SROCE_VERB_ATOMIC;
	struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	u32 left = work->length - offset;
	struct sroce_qp *qp = pass->qp;
	bool placed;

	if (!sroce_work_is_answered(work) || atomic != wants_value ||
	    (!atomic && pkt->payload_len != min(left, sroce_qp_mtu(qp))))
		return IB_WC_BAD_RESP_ERR;

	sroce_cursor_seek(&pass->cursor, qp->pd, wqe->sge, offset,
			  IB_ACCESS_LOCAL_WRITE);
	placed = atomic ? sroce_copy_from_buffer(pass, &pkt->original,
						 SROCE_ATOMIC_LEN) :
			  sroce_copy_from_packet(pass, rx, pkt->payload_len);
	if (placed && unlikely(wqe->opcode == IB_WR_RDMA_READ_WITH_INV) &&
	    pkt->payload_len == left)
		placed = wqe->count &&
			 sroce_local_invalidate(pass, wqe->sge[0].lkey, false);
	return placed ? IB_WC_SUCCESS : IB_WC_LOC_PROT_ERR;
}

static void receive_response(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt, u32 psn)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	enum ib_wc_status status;
	struct sroce_work *work;

	if (psn != req->acked) {
		learn(req, psn);
		catch_up(qp, 0);
	}
	if (psn != req->acked) {
		/* An ACK has claimed it, so it answers no READ. */
		if (sroce_psn_before(psn, req->acked)) {
			sroce_qp_count(qp, unexpected_responses);
			return;
		}
		sroce_early_keep(&req->early, qp->port, rx, psn, 1);
		sroce_recovery_early_response(qp, psn);
		return;
	}

	work = oldest_work(qp);
	status = place(pass, rx, pkt, work,
		       (psn - work->first_psn) << qp->mtu_shift);
	if (sroce_qp_is_paging(qp))
		return;
	if (status != IB_WC_SUCCESS) {
		sroce_qp_fail_oldest(qp, status);
		return;
	}

	/* Any of its responses shows that the peer has had the whole request. */
	learn(req, sroce_requester_read_end(req, 0));
	if (++psn != sroce_requester_read_end(req, 0) && rx->left) {
		struct sroce_packet last = *pkt;

		psn += sroce_copy_train(pass, rx, &last,
					sroce_requester_read_end(req, 0) - psn);
	}
	if (psn == sroce_requester_read_end(req, 0)) {
		req->oldest_read++;
		req->reads--;
	}
	catch_up(qp, settle(qp, work, psn));
}

/* Some syndromes are reserved, and only a packet of its own carries a NAK. */
static bool syndrome_is_valid(const struct sroce_packet *pkt)
{
	u8 kind;

	if (!(pkt->info.traits & SROCE_HAS_AETH))
		return true;
	kind = pkt->syndrome & SROCE_AETH_KIND;
	if (likely(kind == SROCE_AETH_ACK))
		return true;
	return pkt->info.operation == SROCE_OP_ACK &&
	       (kind == SROCE_AETH_RNR ||
		(kind == SROCE_AETH_NAK &&
		 pkt->syndrome <= SROCE_NAK_INVALID_RD_REQUEST));
}

void sroce_acks_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	u32 psn = sroce_psn_expand(pkt->psn, qp->req.acked);
	bool ack = pkt->info.operation == SROCE_OP_ACK;

	lockdep_assert_held(&qp->lock);
	if (!syndrome_is_valid(pkt)) {
		sroce_qp_count(qp, malformed_packets);
		return;
	}
	/* Past this check, the PSN belongs to work that is in the queue. */
	if (psn - qp->req.acked >= qp->req.sent - qp->req.acked) {
		sroce_qp_count(qp, unexpected_responses);
		if (!ack)
			sroce_gap_duplicate(&qp->req.early, psn);
	} else if (ack) {
		receive_ack(qp, pkt->syndrome, psn);
	} else {
		receive_response(pass, rx, pkt, psn);
	}
	if (unlikely(qp->req.refusal))
		follow_refusal(qp);
}
