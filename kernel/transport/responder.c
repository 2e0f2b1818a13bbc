// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Executes a reliable QP's requests (IBTA volume 1, 9.7.4 and 9.9.3). Nothing
 * is sent from here: one ACK after the whole pass answers them all.
 */

#include "../limits.h"
#include "../wire/psn.h"
#include "copy.h"
#include "runner.h"

enum verdict {
	DONE,
	NOT_READY,
	INVALID_REQUEST,
	ACCESS_DENIED,
	RECEIVE_TOO_SHORT,
	RECEIVE_NOT_WRITABLE,
	RECEIVE_MALFORMED,
};

/* How each failure is told to the peer, and to the receive in use. */
static const struct {
	u8 syndrome;
	u8 status;
} failures[] = {
	[INVALID_REQUEST] = { SROCE_NAK_INVALID_REQUEST,
			      IB_WC_REM_INV_REQ_ERR },
	[ACCESS_DENIED] = { SROCE_NAK_REMOTE_ACCESS, IB_WC_LOC_ACCESS_ERR },
	[RECEIVE_TOO_SHORT] = { SROCE_NAK_INVALID_REQUEST, IB_WC_LOC_LEN_ERR },
	[RECEIVE_NOT_WRITABLE] = { SROCE_NAK_REMOTE_OPERATION,
				   IB_WC_LOC_PROT_ERR },
	[RECEIVE_MALFORMED] = { SROCE_NAK_REMOTE_OPERATION,
				IB_WC_LOC_QP_OP_ERR },
};

static void answer(struct sroce_responder *resp, u8 syndrome)
{
	resp->ack_due = true;
	resp->syndrome = syndrome;
}

static void fail(struct sroce_qp *qp, enum verdict verdict)
{
	if (verdict == ACCESS_DENIED)
		sroce_qp_count(qp, remote_access_errors);
	else
		sroce_qp_count(qp, invalid_requests);

	qp->resp.failed = true;
	answer(&qp->resp, failures[verdict].syndrome);
	if (qp->receive.held)
		sroce_receive_fail(qp, failures[verdict].status);
	else
		sroce_qp_event(qp, verdict == ACCESS_DENIED ?
					   IB_EVENT_QP_ACCESS_ERR :
					   IB_EVENT_QP_REQ_ERR);
}

static struct sroce_sge remote_range(const struct sroce_packet *pkt)
{
	return (struct sroce_sge){
		.addr = pkt->addr,
		.length = pkt->length,
		.lkey = pkt->rkey,
	};
}

static void complete_receive(struct sroce_qp *qp,
			     const struct sroce_packet *pkt,
			     enum ib_wc_opcode opcode)
{
	struct sroce_completion done = {
		.cqe.opcode = opcode,
		.cqe.byte_len = qp->resp.offset,
		.cqe.src_qpn = qp->attr.dest_qpn,
	};

	if (pkt->info.traits & SROCE_HAS_IMM) {
		done.cqe.flags = IB_WC_WITH_IMM;
		done.cqe.imm = pkt->imm;
	}
	sroce_receive_complete(qp, &done, pkt->solicited);
}

static enum verdict execute_send(struct sroce_pass *pass, struct sroce_rx *rx,
				 const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_receive *receive = &qp->receive;
	struct sroce_responder *resp = &qp->resp;

	if (pkt->info.traits & SROCE_FIRST && !sroce_receive_take(qp))
		return NOT_READY;
	if (receive->malformed)
		return RECEIVE_MALFORMED;
	if (pkt->payload_len > receive->capacity - resp->offset)
		return RECEIVE_TOO_SHORT;

	sroce_cursor_seek(&pass->cursor, receive->wqe->sge, resp->offset,
			  IB_ACCESS_LOCAL_WRITE);
	if (!sroce_copy_from_packet(pass, rx, pkt->payload_len))
		return RECEIVE_NOT_WRITABLE;
	resp->offset += pkt->payload_len;

	if (pkt->info.traits & SROCE_LAST)
		complete_receive(qp, pkt, IB_WC_RECV);
	return DONE;
}

static enum verdict execute_write(struct sroce_pass *pass, struct sroce_rx *rx,
				  const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	bool last = pkt->info.traits & SROCE_LAST;
	bool imm = pkt->info.traits & SROCE_HAS_IMM;
	u32 len = pkt->payload_len, left;

	if (pkt->info.traits & SROCE_FIRST)
		resp->target = remote_range(pkt);
	left = resp->target.length - resp->offset;
	if (!(qp->attr.access & IB_ACCESS_REMOTE_WRITE) ||
	    resp->target.length > SROCE_MAX_MESSAGE ||
	    (last ? len != left : len >= left))
		return INVALID_REQUEST;
	if (imm && !sroce_receive_take(qp))
		return NOT_READY;

	/* The cursor checks the whole range before the first byte is placed. */
	sroce_cursor_seek(&pass->cursor, &resp->target, resp->offset,
			  IB_ACCESS_REMOTE_WRITE);
	if (!(last ? sroce_copy_end_of_write(pass, rx, len) :
		     sroce_copy_from_packet(pass, rx, len)))
		return ACCESS_DENIED;
	resp->offset += len;

	if (imm)
		complete_receive(qp, pkt, IB_WC_RECV_RDMA_WITH_IMM);
	return DONE;
}

static bool may_read(const struct sroce_qp *qp, const struct sroce_packet *pkt)
{
	return qp->attr.access & IB_ACCESS_REMOTE_READ &&
	       pkt->length <= SROCE_MAX_MESSAGE;
}

static enum verdict execute_read(struct sroce_pass *pass, struct sroce_rx *rx,
				 const struct sroce_packet *pkt)
{
	struct sroce_sge source = remote_range(pkt);
	struct sroce_qp *qp = pass->qp;

	if (!may_read(qp, pkt))
		return INVALID_REQUEST;
	if (!sroce_cursor_check(&pass->cursor, &source, 1,
				IB_ACCESS_REMOTE_READ))
		return ACCESS_DENIED;
	if (!sroce_replies_add(qp, &source, qp->resp.expected,
			       sroce_run(rx->skb)->checksummed))
		return INVALID_REQUEST;
	return DONE;
}

/* A message's packets come in order, and all but its last are full. */
static bool continues_message(const struct sroce_qp *qp,
			      const struct sroce_packet *pkt)
{
	u16 traits = pkt->info.traits;

	if (qp->resp.operation !=
	    (traits & SROCE_FIRST ? SROCE_OP_UNSUPPORTED : pkt->info.operation))
		return false;
	return traits & SROCE_LAST ? pkt->payload_len <= sroce_qp_mtu(qp) :
				     pkt->payload_len == sroce_qp_mtu(qp);
}

static enum verdict execute(struct sroce_pass *pass, struct sroce_rx *rx,
			    const struct sroce_packet *pkt)
{
	if (!continues_message(pass->qp, pkt))
		return INVALID_REQUEST;

	switch (pkt->info.operation) {
	case SROCE_OP_SEND:
		return execute_send(pass, rx, pkt);
	case SROCE_OP_WRITE:
		return execute_write(pass, rx, pkt);
	case SROCE_OP_READ:
		return execute_read(pass, rx, pkt);
	default:
		return INVALID_REQUEST;
	}
}

static void move_past(struct sroce_qp *qp, const struct sroce_packet *pkt)
{
	struct sroce_responder *resp = &qp->resp;
	bool last = pkt->info.traits & SROCE_LAST;

	resp->gap_reported = false;
	resp->syndrome = SROCE_ACK_NO_CREDITS;
	resp->operation = last ? SROCE_OP_UNSUPPORTED : pkt->info.operation;
	if (last) {
		resp->offset = 0;
		resp->msn++;
	}

	if (pkt->info.operation == SROCE_OP_READ) {
		resp->expected += sroce_psn_count(pkt->length, qp->mtu_shift);
		/* Its responses acknowledge all that came before. */
		resp->ack_due = false;
	} else {
		resp->expected++;
		resp->ack_due |= last || pkt->ack_request;
	}
}

static void receive_duplicate(struct sroce_qp *qp,
			      const struct sroce_packet *pkt, u32 psn)
{
	sroce_qp_count(qp, duplicate_request);
	if (pkt->info.operation != SROCE_OP_READ) {
		/* A NAK that is due acknowledges as much. */
		if (!qp->resp.ack_due)
			answer(&qp->resp, SROCE_ACK_NO_CREDITS);
	} else if (may_read(qp, pkt)) {
		struct sroce_sge source = remote_range(pkt);

		sroce_replies_replay(qp, &source, psn);
	}
}

static void receive_early(struct sroce_qp *qp)
{
	sroce_qp_count(qp, out_of_sequence);
	if (!qp->resp.gap_reported)
		answer(&qp->resp, SROCE_NAK_SEQUENCE);
	qp->resp.gap_reported = true;
}

void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	u32 psn = sroce_psn_expand(pkt->psn, resp->expected);
	enum verdict verdict;

	lockdep_assert_held(&qp->lock);
	if (unlikely(!resp->established)) {
		resp->established = true;
		if (qp->state == IB_QPS_RTR)
			sroce_qp_event(qp, IB_EVENT_COMM_EST);
	}
	if (psn != resp->expected) {
		if (sroce_psn_before(psn, resp->expected))
			receive_duplicate(qp, pkt, psn);
		else
			receive_early(qp);
		return;
	}

	verdict = execute(pass, rx, pkt);
	if (verdict == DONE) {
		move_past(qp, pkt);
	} else if (verdict == NOT_READY) {
		sroce_qp_count(qp, out_of_buffer);
		answer(resp, SROCE_AETH_RNR | qp->attr.min_rnr_timer);
		resp->gap_reported = true;
	} else {
		fail(qp, verdict);
	}
}
