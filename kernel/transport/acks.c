// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a requester makes of ACKs, NAKs, READ responses and silence (IBTA
 * volume 1, 9.7.6 to 9.7.8). Losses are recovered by going back to the oldest
 * unacknowledged PSN; rewind() is the one place that decides so.
 */

#include "../wire/psn.h"
#include "copy.h"
#include "runner.h"

#define INFINITE_RNR_RETRIES 7
/* Softirqs are too easily late for a shorter timeout: 8 ms. */
#define MIN_TIMEOUT_EXPONENT 11
#define ACKS_PER_WINDOW_STEP 4

static struct sroce_work *oldest_work(struct sroce_qp *qp)
{
	return sroce_sq_work(&qp->sq, qp->sq.oldest);
}

/* Continue from the oldest unacknowledged PSN. */
static void send_from_acked(struct sroce_qp *qp)
{
	qp->req.next = qp->req.acked;
	qp->req.reads = 0;
	qp->sq.next = qp->sq.oldest;
}

/* The peer has the oldest work up to @psn. */
static void progress(struct sroce_qp *qp, u32 psn)
{
	struct sroce_requester *req = &qp->req;

	if (req->window < SROCE_MAX_WINDOW) {
		req->window_credit += psn - req->acked;
		req->window = min_t(u32, SROCE_MAX_WINDOW,
				    req->window + req->window_credit /
							  ACKS_PER_WINDOW_STEP);
		req->window_credit %= ACKS_PER_WINDOW_STEP;
	}
	req->acked = psn;
	req->retries_left = qp->attr.retry_cnt;
	req->rnr_retries_left = qp->attr.rnr_retry;
	req->rewound = false;
	req->rnr_waiting = false;
	req->restart_timer = true;
	sroce_batching_acked(&qp->batching, psn);

	if (psn == oldest_work(qp)->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
	/* What was about to be resent may have arrived after all. */
	if (!sroce_psn_before(psn, req->next))
		send_from_acked(qp);
}

/*
 * The peer has executed everything before @psn. Returns false if that includes
 * a READ whose responses have not all come.
 */
static bool acknowledge(struct sroce_qp *qp, u32 psn)
{
	while (sroce_psn_before(qp->req.acked, psn)) {
		struct sroce_work *work = oldest_work(qp);

		if (sroce_work_is_answered(work))
			return false;
		progress(qp, sroce_psn_before(psn, work->end_psn) ?
				     psn :
				     work->end_psn);
	}
	return true;
}

static void rewind(struct sroce_qp *qp, u32 window)
{
	send_from_acked(qp);
	sroce_batching_rewound(&qp->batching);
	qp->req.window = max_t(u32, window, SROCE_MIN_WINDOW);
	qp->req.rewound = true;
	qp->req.restart_timer = true;
}

static void retry(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;
	/* Batching may be to blame, so the first repeat is not counted. */
	bool free = qp->batching.in_flight && !req->rewound;

	if (sroce_batching_lost(&qp->batching, req->acked))
		sroce_qp_count(qp, batching_refused);
	if (!free && !req->retries_left) {
		sroce_qp_fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}
	req->retries_left -= !free;
	rewind(qp, req->window / 2);
}

/* One loss shows in many responses, and is acted on once. */
static void response_missing(struct sroce_qp *qp)
{
	if (qp->req.rewound)
		return;
	sroce_qp_count(qp, implied_nak_seq_err);
	retry(qp);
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

static void receiver_not_ready(struct sroce_qp *qp, u32 code)
{
	struct sroce_requester *req = &qp->req;

	if (req->rnr_waiting) {
		sroce_qp_count(qp, unexpected_responses);
		return;
	}
	sroce_qp_count(qp, rnr_nak_retry_err);
	if (!req->rnr_retries_left) {
		sroce_qp_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	if (qp->attr.rnr_retry != INFINITE_RNR_RETRIES)
		req->rnr_retries_left--;

	rewind(qp, SROCE_MIN_WINDOW);
	/* The peer is there, however long it keeps us waiting. */
	req->retries_left = qp->attr.retry_cnt;
	req->rnr_waiting = true;
	req->deadline = ktime_add_ns(ktime_get(), rnr_delay_ns(code));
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
		return IB_WC_BAD_RESP_ERR;
	}
}

/* A NAK names the request that failed, and acknowledges all before it. */
static void receive_ack(struct sroce_qp *qp, u8 syndrome, u32 psn)
{
	u8 kind = syndrome & SROCE_AETH_KIND;

	if (!acknowledge(qp, kind == SROCE_AETH_ACK ? psn + 1 : psn)) {
		response_missing(qp);
	} else if (kind == SROCE_AETH_RNR) {
		receiver_not_ready(qp, syndrome & SROCE_AETH_VALUE);
	} else if (syndrome == SROCE_NAK_SEQUENCE) {
		sroce_qp_count(qp, packet_seq_err);
		if (!qp->req.rewound)
			retry(qp);
	} else if (kind != SROCE_AETH_ACK) {
		sroce_qp_fail_oldest(qp, nak_status(syndrome));
	}
}

/* Placed by its PSN alone: a replay need not start with a FIRST. */
static enum ib_wc_status place(struct sroce_pass *pass, struct sroce_rx *rx,
			       const struct sroce_packet *pkt,
			       struct sroce_work *work, u32 offset)
{
	bool atomic = pkt->info.operation == SROCE_OP_ATOMIC_ACK;
	struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	u32 left = work->length - offset;
	struct sroce_qp *qp = pass->qp;
	bool placed;

	if (!sroce_work_is_answered(work) ||
	    atomic != (work->verb->kind == SROCE_VERB_ATOMIC) ||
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
	enum ib_wc_status status;
	struct sroce_work *work;
	u32 index;

	if (!acknowledge(qp, psn)) {
		sroce_qp_count(qp, out_of_sequence);
		response_missing(qp);
		return;
	}

	work = oldest_work(qp);
	index = psn - work->first_psn;
	status = place(pass, rx, pkt, work, index << qp->mtu_shift);
	if (sroce_qp_is_paging(qp))
		return;
	if (status != IB_WC_SUCCESS) {
		sroce_qp_fail_oldest(qp, status);
		return;
	}

	if (qp->req.reads &&
	    (psn + 1 == work->end_psn || !((index + 1) % SROCE_READ_PIECE)))
		qp->req.reads--;
	progress(qp, psn + 1);
}

void sroce_acks_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	u32 psn = sroce_psn_expand(pkt->psn, qp->req.acked);

	lockdep_assert_held(&qp->lock);
	/* Past this check, the PSN belongs to work that is in the queue. */
	if (psn - qp->req.acked >= qp->req.sent - qp->req.acked)
		sroce_qp_count(qp, unexpected_responses);
	else if (pkt->info.operation == SROCE_OP_ACK)
		receive_ack(qp, pkt->syndrome, psn);
	else
		receive_response(pass, rx, pkt, psn);
}

void sroce_acks_expire(struct sroce_qp *qp, ktime_t now)
{
	struct sroce_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);
	if (!req->deadline || ktime_before(now, req->deadline))
		return;
	if (req->rnr_waiting) {
		req->rnr_waiting = false;
		req->restart_timer = true;
	} else if (!req->restart_timer) {
		sroce_qp_count(qp, local_ack_timeout_err);
		retry(qp);
	}
}

static u64 timeout_ns(const struct sroce_qp *qp)
{
	u8 exponent = qp->attr.timeout;

	return exponent ? 4096ULL << max_t(u8, exponent, MIN_TIMEOUT_EXPONENT) :
			  0;
}

ktime_t sroce_acks_deadline(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	lockdep_assert_held(&qp->lock);
	if (req->acked == req->sent) {
		req->deadline = 0;
	} else if (!req->rnr_waiting &&
		   (req->restart_timer || !req->deadline)) {
		u64 wait =
			sroce_batching_timeout(&qp->batching, timeout_ns(qp));

		req->deadline = wait ? ktime_add_ns(ktime_get(), wait) : 0;
	}
	req->restart_timer = false;
	return req->deadline;
}
