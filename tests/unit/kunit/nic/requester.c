// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends the send queue, and takes the responses. It has no window, drops any
 * response that is out of order, and always goes back to the oldest PSN that is
 * unacknowledged (IBTA 9.7.5 and 9.7.6).
 */

#include "qp.h"

/* Besides at its end, a long message asks for an ACK so often. */
#define ACKREQ_INTERVAL 64
#define ACK_TIMEOUT_UNIT_NS 4096ULL
#define RNR_RETRY_FOR_EVER 7

static struct nic_wqe *wqe_at(struct nic_qp *qp, u32 index)
{
	return &qp->req.sq[index % NIC_RING];
}

static bool is_rd_atomic(const struct nic_wqe *wqe)
{
	return wqe->wr.opcode == IB_WR_RDMA_READ || nic_wr_is_atomic(&wqe->wr);
}

static u32 offset_of(const struct nic_qp *qp, const struct nic_wqe *wqe,
		     u64 psn)
{
	return (psn - wqe->first_psn) * qp->connection.mtu;
}

static void complete_oldest(struct nic_qp *qp, enum ib_wc_status status)
{
	const struct nic_send_wr *wr = &wqe_at(qp, qp->req.completed++)->wr;
	struct nic_wc wc = {
		.wr_id = wr->wr_id,
		.status = status,
		.byte_len = wr->length,
	};

	nic_complete(qp, &wc);
}

void nic_requester_flush(struct nic_qp *qp)
{
	vnet_event_cancel(&qp->req.ack_timer);
	vnet_event_cancel(&qp->req.rnr_timer);
	while (qp->req.completed != qp->req.posted)
		complete_oldest(qp, IB_WC_WR_FLUSH_ERR);
}

static void fail_oldest(struct nic_qp *qp, enum ib_wc_status status)
{
	complete_oldest(qp, status);
	nic_qp_fail(qp);
}

void nic_post_send(struct nic_qp *qp, const struct nic_send_wr *wr)
{
	struct nic_requester *req = &qp->req;

	KUNIT_ASSERT_LT(vnet.test, req->posted - req->completed, NIC_MAX_WR);
	*wqe_at(qp, req->posted++) = (struct nic_wqe){
		.wr = *wr,
		.first_psn = req->posted_psn,
		.end_psn = req->posted_psn + nic_psns(qp, wr->length),
	};
	req->posted_psn += nic_psns(qp, wr->length);
	if (qp->failed)
		nic_requester_flush(qp);
	nic_wake(qp->nic);
}

/* The timer runs only while the responder owes an answer. */
static void start_ack_timer(struct nic_qp *qp)
{
	u8 timeout = qp->connection.timeout;

	if (timeout && qp->req.unacked_psn < qp->req.awaited_psn)
		vnet_event_queue(&qp->req.ack_timer,
				 ACK_TIMEOUT_UNIT_NS << timeout);
}

static bool may_start(struct nic_qp *qp, const struct nic_wqe *wqe)
{
	u32 outstanding = 0;

	if (!wqe->wr.fenced && !is_rd_atomic(wqe))
		return true;
	for (u32 i = qp->req.completed; i != qp->req.next; i++)
		outstanding += is_rd_atomic(wqe_at(qp, i));
	return outstanding <
	       (wqe->wr.fenced ? 1 : qp->connection.max_rd_atomic);
}

/* SENDs' and WRITEs' opcodes come in the same order. */
static u8 data_opcode(enum ib_wr_opcode opcode, bool first, bool last)
{
	bool immediate = opcode == IB_WR_SEND_WITH_IMM ||
			 opcode == IB_WR_RDMA_WRITE_WITH_IMM;
	bool send = opcode == IB_WR_SEND || opcode == IB_WR_SEND_WITH_IMM;
	u8 base = send ? NIC_SEND_FIRST : NIC_WRITE_FIRST;

	if (!last)
		return base + (first ? NIC_SEND_FIRST : NIC_SEND_MIDDLE);
	return base + (first ? NIC_SEND_ONLY : NIC_SEND_LAST) + immediate;
}

static void fill_data(struct nic_qp *qp, const struct nic_wqe *wqe,
		      struct nic_packet *pkt)
{
	u32 offset = offset_of(qp, wqe, pkt->psn);
	bool last = pkt->psn + 1 == wqe->end_psn;

	pkt->opcode = data_opcode(wqe->wr.opcode, !offset, last);
	pkt->ack_request = last || !(pkt->psn % ACKREQ_INTERVAL);
	pkt->immediate = wqe->wr.immediate;
	pkt->payload = qp->memory + wqe->wr.addr + offset;
	pkt->payload_len = min(wqe->wr.length - offset, qp->connection.mtu);
}

/* A repeat asks for everything from the first missing response on. */
static void fill_read(struct nic_qp *qp, struct nic_wqe *wqe,
		      struct nic_packet *pkt)
{
	u32 offset = offset_of(qp, wqe, pkt->psn);

	pkt->opcode = NIC_READ_REQUEST;
	pkt->va += offset;
	pkt->dma_length -= offset;
	wqe->asked_psn = pkt->psn;
}

static void fill_atomic(const struct nic_send_wr *wr, struct nic_packet *pkt)
{
	bool swaps = wr->opcode == IB_WR_ATOMIC_CMP_AND_SWP;

	pkt->opcode = swaps ? NIC_COMPARE_SWAP : NIC_FETCH_ADD;
	pkt->swap_add = swaps ? wr->swap : wr->compare_add;
	pkt->compare = swaps ? wr->compare_add : 0;
}

static void fill_request(struct nic_qp *qp, struct nic_wqe *wqe,
			 struct nic_packet *pkt)
{
	pkt->psn = qp->req.next_psn;
	pkt->ack_request = true;
	pkt->va = wqe->wr.remote_addr;
	pkt->rkey = wqe->wr.rkey;
	pkt->dma_length = wqe->wr.length;
	if (wqe->wr.opcode == IB_WR_RDMA_READ)
		fill_read(qp, wqe, pkt);
	else if (nic_wr_is_atomic(&wqe->wr))
		fill_atomic(&wqe->wr, pkt);
	else
		fill_data(qp, wqe, pkt);
}

static bool waits_for_receive(struct nic_qp *qp)
{
	return timerqueue_node_queued(&qp->req.rnr_timer.node);
}

bool nic_requester_next(struct nic_qp *qp, struct nic_packet *pkt)
{
	struct nic_requester *req = &qp->req;
	struct nic_wqe *wqe = wqe_at(qp, req->next);

	if (req->next == req->posted || waits_for_receive(qp) ||
	    !may_start(qp, wqe) || !nic_dcqcn_allows(qp))
		return false;
	fill_request(qp, wqe, pkt);
	qp->nic->counters.retransmitted_packets += pkt->psn < req->sent_psn;
	req->next_psn = is_rd_atomic(wqe) ? wqe->end_psn : pkt->psn + 1;
	req->next += req->next_psn == wqe->end_psn;
	req->sent_psn = max(req->sent_psn, req->next_psn);
	req->sent = max(req->sent, req->next);
	if (pkt->ack_request) {
		req->awaited_psn = req->next_psn;
		start_ack_timer(qp);
	}
	return true;
}

static void go_back(struct nic_qp *qp)
{
	struct nic_requester *req = &qp->req;

	req->next = req->completed;
	req->next_psn = req->unacked_psn;
	req->awaited_psn = 0;
	vnet_event_cancel(&req->ack_timer);
	nic_wake(qp->nic);
}

static void ack_timeout(struct vnet_event *event)
{
	struct nic_qp *qp = container_of(event, struct nic_qp, req.ack_timer);

	qp->nic->counters.local_ack_timeout_err++;
	if (!qp->req.retries_left) {
		fail_oldest(qp, IB_WC_RETRY_EXC_ERR);
		return;
	}
	qp->req.retries_left--;
	qp->req.went_back = false;
	go_back(qp);
}

/*
 * All that was sent behind a gap shows it again, so only the first sign counts.
 * The last retry is left to succeed or time out.
 */
static void retry_gap(struct nic_qp *qp, u64 *counter)
{
	struct nic_requester *req = &qp->req;

	if (req->went_back || !req->retries_left || waits_for_receive(qp))
		return;
	(*counter)++;
	req->retries_left--;
	req->went_back = true;
	go_back(qp);
}

/* The codes give 10, 20, 30, 40, 60, 80, 120... us, and 0 is the longest. */
static u64 rnr_delay_ns(u8 code)
{
	u32 step = code ?: 32;

	if (step == 1)
		return 10 * NSEC_PER_USEC;
	return (u64)(step % 2 ? 30 : 20) * NSEC_PER_USEC << (step / 2 - 1);
}

static void take_rnr_nak(struct nic_qp *qp, u8 timer)
{
	struct nic_requester *req = &qp->req;

	if (waits_for_receive(qp))
		return;
	qp->nic->counters.rnr_nak_retry_err++;
	if (!req->rnr_retries_left) {
		fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	req->rnr_retries_left -= qp->connection.rnr_retry != RNR_RETRY_FOR_EVER;
	req->retries_left = qp->connection.retry_cnt;
	req->went_back = false;
	go_back(qp);
	vnet_event_queue(&req->rnr_timer, rnr_delay_ns(timer));
}

static void rnr_timeout(struct vnet_event *event)
{
	nic_wake(container_of(event, struct nic_qp, req.rnr_timer)->nic);
}

/* @psn is within the oldest WQE, or is its end. */
static void advance(struct nic_qp *qp, u64 psn)
{
	struct nic_requester *req = &qp->req;

	req->unacked_psn = psn;
	if (psn == wqe_at(qp, req->completed)->end_psn)
		complete_oldest(qp, IB_WC_SUCCESS);
	if (req->next_psn <= psn) {
		req->next_psn = psn;
		req->next = req->completed;
	}
	req->retries_left = qp->connection.retry_cnt;
	req->rnr_retries_left = qp->connection.rnr_retry;
	req->went_back = false;
	vnet_event_cancel(&req->ack_timer);
	start_ack_timer(qp);
}

/* Returns false if a READ or an atomic before @end_psn lacks a response. */
static bool acknowledge(struct nic_qp *qp, u64 end_psn)
{
	while (qp->req.unacked_psn < end_psn) {
		const struct nic_wqe *wqe = wqe_at(qp, qp->req.completed);

		if (is_rd_atomic(wqe))
			return false;
		advance(qp, min(end_psn, wqe->end_psn));
	}
	return true;
}

static void place_response(struct nic_qp *qp, const struct nic_packet *pkt)
{
	const struct nic_wqe *wqe = wqe_at(qp, qp->req.completed);
	u8 *to = qp->memory + wqe->wr.addr + offset_of(qp, wqe, pkt->psn);

	if (pkt->opcode == NIC_ATOMIC_ACKNOWLEDGE)
		memcpy(to, &pkt->original, sizeof(pkt->original));
	else
		memcpy(to, pkt->payload, pkt->payload_len);
	advance(qp, pkt->psn + 1);
}

static enum ib_wc_status status_of(u8 syndrome)
{
	switch (syndrome) {
	case NIC_NAK_INVALID_REQUEST:
		return IB_WC_REM_INV_REQ_ERR;
	case NIC_NAK_REMOTE_ACCESS:
		return IB_WC_REM_ACCESS_ERR;
	default:
		return IB_WC_REM_OP_ERR;
	}
}

void nic_requester_receive(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_counters *counters = &qp->nic->counters;
	u8 type = nic_syndrome_type(pkt);
	bool plain_ack = pkt->opcode == NIC_ACKNOWLEDGE && type == NIC_ACK;
	bool in_order;

	if (type != NIC_ACK)
		qp->req.nak_psn =
			pkt->syndrome == NIC_NAK_PSN_SEQUENCE ? pkt->psn : 0;
	if (pkt->psn < qp->req.unacked_psn)
		return;
	/* Any response acknowledges all that is before it. */
	in_order = acknowledge(qp, pkt->psn + plain_ack);
	counters->out_of_sequence += !in_order &&
				     pkt->opcode != NIC_ACKNOWLEDGE;
	/* After a fatal NAK, it is no use asking for what is missing. */
	if (pkt->syndrome > NIC_NAK_PSN_SEQUENCE)
		fail_oldest(qp, status_of(pkt->syndrome));
	else if (!in_order)
		retry_gap(qp, &counters->implied_nak_seq_err);
	else if (type == NIC_NAK)
		retry_gap(qp, &counters->packet_seq_err);
	else if (type == NIC_RNR_NAK)
		take_rnr_nak(qp, pkt->syndrome & NIC_SYNDROME_VALUE);
	else if (!plain_ack)
		place_response(qp, pkt);
}

void nic_requester_init(struct nic_qp *qp)
{
	vnet_event_init(&qp->req.ack_timer, ack_timeout);
	vnet_event_init(&qp->req.rnr_timer, rnr_timeout);
}
