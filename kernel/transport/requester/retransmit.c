// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Walks the send queue a second time, within cwnd. */

#include "../qp/sq.h"
#include "../qp/state.h"
#include "packets.h"
#include "rd_atomic.h"
#include "retransmit.h"

/* Resends some of one WQE's PSNs from @psn on. Returns where it stopped. */
static u32 resend_wqe(struct sroce_pass *pass, struct sroce_swqe *swqe, u32 psn,
		      u32 limit)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	enum sroce_tx_style style = qp->batching.mode == SROCE_BATCHING_ON ?
					    SROCE_TX_BATCHED :
					    SROCE_TX_PLAIN;
	u32 end, packets;

	if (sroce_swqe_is_rd_atomic(swqe)) {
		end = sroce_rd_atomic_end(&req->rd_atomics,
					  sroce_rd_atomic_find(&req->rd_atomics,
							       psn));
		/* Only a request that the peer has had may be repeated in part. */
		if (psn == req->una_psn && !req->gbn.whole_read &&
		    sroce_psn_before(psn, req->peer_epsn))
			end = sroce_psn_min(end, req->gbn.end_psn);
		if (style == SROCE_TX_BATCHED)
			style |= SROCE_TX_CHECKSUM;
		packets = sroce_request_rd_atomic(pass, swqe, psn, end, style);
	} else {
		end = sroce_request_message(pass, swqe, psn,
					    sroce_psn_min(swqe->end_psn, limit),
					    style);
		packets = end - psn;
	}
	if (!packets)
		return psn;

	sroce_qp_count_retransmissions(qp, packets);
	sroce_batching_resent(&qp->batching, req->una_psn, end);
	sroce_gbn_on_sent(&req->gbn, end, sroce_now());
	return end;
}

bool sroce_retransmit_range(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 cwnd_end =
		req->una_psn + sroce_cwnd_limit(&req->cwnd) / req->cwnd.packet;

	/* What was about to be resent may have arrived after all. */
	if (!sroce_psn_before(req->una_psn, req->resend_psn))
		sroce_retransmit_rewind(qp);
	while (sroce_psn_before(req->resend_psn, req->gbn.end_psn)) {
		struct sroce_swqe *swqe =
			sroce_sq_swqe(&qp->sq, req->resend_index);
		u32 limit = sroce_psn_min(req->gbn.end_psn, cwnd_end);
		u32 from = req->resend_psn;

		if (from == swqe->end_psn) {
			req->resend_index++;
			continue;
		}
		if (!sroce_psn_before(from, cwnd_end))
			return false;
		if (swqe->status == IB_WC_SUCCESS)
			req->resend_psn = resend_wqe(pass, swqe, from, limit);
		if (swqe->status != IB_WC_SUCCESS &&
		    req->resend_index == qp->sq.oldest)
			sroce_qp_fail_oldest(qp, swqe->status);
		if (req->resend_psn == from || swqe->status != IB_WC_SUCCESS ||
		    sroce_qp_is_paging(qp))
			return false;
	}
	return true;
}

/* Returns false if it has to wait. */
static bool resend_newest(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	const struct sroce_rd_atomics *ring = &qp->req.rd_atomics;
	u32 end = qp->req.next_psn, psn = end - 1;
	struct sroce_swqe *swqe = sroce_sq_find(&qp->sq, psn);

	if (swqe->status != IB_WC_SUCCESS)
		return true;
	if (sroce_swqe_is_rd_atomic(swqe)) {
		psn = sroce_rd_atomic_first(&qp->req, swqe, ring->count - 1);
		if (!sroce_request_rd_atomic(pass, swqe, psn, end,
					     SROCE_TX_PLAIN))
			return false;
	} else if (sroce_request_message(pass, swqe, psn, end,
					 SROCE_TX_PLAIN) != end) {
		return false;
	}
	sroce_batching_repaired(&qp->batching,
				(struct sroce_psn_range){ psn, end });
	sroce_qp_count_retransmissions(qp, 1);
	return true;
}

void sroce_retransmit_newest(struct sroce_pass *pass)
{
	struct sroce_requester *req = &pass->qp->req;

	/* If the peer has got further, it is responses that are missing or slow. */
	if (req->una_psn == req->next_psn || req->una_psn != req->peer_epsn ||
	    resend_newest(pass))
		req->stalled = false;
}
