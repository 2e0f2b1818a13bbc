// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps a connected QP's requests in order, and decides what each is owed (IBTA
 * volume 1, 9.7.4, 9.8.2 and 9.9.3). Nothing is sent from here: one ACK after
 * the whole pass answers them all.
 */

#include "../limits.h"
#include "../wire/psn.h"
#include "copy.h"
#include "same_host.h"

/* How long a peer that goes back may take from one duplicate to the next. */
#define ACK_HOLD_NS NSEC_PER_MSEC

/* How each failure is told to the peer, and to the receive in use. */
static const struct {
	u8 syndrome;
	u8 status;
} failures[] = {
	[SROCE_INVALID_REQUEST] = { SROCE_NAK_INVALID_REQUEST,
				    IB_WC_REM_INV_REQ_ERR },
	[SROCE_ACCESS_DENIED] = { SROCE_NAK_REMOTE_ACCESS,
				  IB_WC_LOC_ACCESS_ERR },
	[SROCE_RECEIVE_TOO_SHORT] = { SROCE_NAK_INVALID_REQUEST,
				      IB_WC_LOC_LEN_ERR },
	[SROCE_RECEIVE_NOT_WRITABLE] = { SROCE_NAK_REMOTE_OPERATION,
					 IB_WC_LOC_PROT_ERR },
	[SROCE_RECEIVE_MALFORMED] = { SROCE_NAK_REMOTE_OPERATION,
				      IB_WC_LOC_QP_OP_ERR },
};

static void answer(struct sroce_responder *resp, u8 syndrome)
{
	resp->ack_due = true;
	resp->syndrome = syndrome;
}

static void count_refusal(struct sroce_qp *qp, enum sroce_verdict verdict)
{
	if (verdict == SROCE_NOT_READY)
		sroce_qp_count(qp, out_of_buffer);
	else if (verdict == SROCE_ACCESS_DENIED)
		sroce_qp_count(qp, remote_access_errors);
	else
		sroce_qp_count(qp, invalid_requests);
}

static void fail(struct sroce_qp *qp, enum sroce_verdict verdict)
{
	qp->resp.failed = true;
	answer(&qp->resp, failures[verdict].syndrome);
	if (!sroce_receive_fail(qp, failures[verdict].status))
		sroce_qp_event(qp, verdict == SROCE_ACCESS_DENIED ?
					   IB_EVENT_QP_ACCESS_ERR :
					   IB_EVENT_QP_REQ_ERR);
}

static void end_message(struct sroce_responder *resp)
{
	resp->operation = SROCE_OP_UNSUPPORTED;
	resp->offset = 0;
}

static u32 psns_of(const struct sroce_qp *qp, const struct sroce_packet *pkt)
{
	return pkt->info.operation == SROCE_OP_READ ?
		       sroce_psn_count(pkt->length, qp->mtu_shift) :
		       1;
}

static void move_past(struct sroce_qp *qp, const struct sroce_packet *pkt,
		      u32 psns)
{
	struct sroce_responder *resp = &qp->resp;
	bool last = pkt->info.traits & SROCE_LAST;

	sroce_gap_filled(&resp->early, resp->expected);
	resp->not_ready = false;
	resp->syndrome = SROCE_ACK_NO_CREDITS;
	resp->operation = pkt->info.operation;
	if (last) {
		end_message(resp);
		resp->msn++;
	}

	resp->expected += psns;
	/* A response acknowledges all that came before. */
	if (pkt->info.traits & SROCE_IS_ANSWERED) {
		resp->ack_due = false;
		resp->ack_held_until = 0;
	} else {
		resp->ack_due |= last || pkt->ack_request;
	}
}

/*
 * An ACK that is older than the last response can reach rxe in the middle of a
 * READ, which then fails if it was asked for twice. But a peer that goes back
 * is about to repeat that READ, whose response makes the ACK needless.
 */
static void acknowledge_duplicate(struct sroce_responder *resp)
{
	/* A NAK that is due acknowledges as much. */
	if (resp->ack_due)
		return;
	if (!sroce_replies_end_at(&resp->replies, resp->expected))
		answer(resp, SROCE_ACK_NO_CREDITS);
	else if (!resp->ack_held_until)
		resp->ack_held_until = sroce_now() + ACK_HOLD_NS;
}

static void receive_duplicate(struct sroce_qp *qp, struct sroce_rx *rx,
			      const struct sroce_packet *pkt, u32 psn)
{
	__be16 port = sroce_run_source_port(rx->skb);

	/* The peer is trying other paths, but it is our answers that are lost. */
	if (port != qp->resp.peer_port) {
		qp->resp.peer_port = port;
		sroce_qp_count(qp, path_changes);
		sroce_flow_repath(&qp->flow);
	}
	sroce_gap_duplicate(&qp->resp.early, psn);
	sroce_qp_count(qp, duplicate_request);
	if (!(pkt->info.traits & SROCE_IS_ANSWERED)) {
		acknowledge_duplicate(&qp->resp);
	} else if (pkt->info.operation != SROCE_OP_READ ||
		   qp->attr.access & IB_ACCESS_REMOTE_READ) {
		qp->resp.ack_held_until = 0;
		sroce_replies_replay(qp, pkt, psn);
	}
}

void sroce_responder_review(struct sroce_qp *qp)
{
	struct sroce_responder *resp = &qp->resp;

	lockdep_assert_held(&qp->lock);
	if (sroce_gap_due(&resp->early, qp->port) && !resp->not_ready &&
	    !resp->failed)
		answer(resp, SROCE_NAK_SEQUENCE);
	if (unlikely(resp->ack_held_until) &&
	    sroce_now() >= resp->ack_held_until) {
		resp->ack_held_until = 0;
		if (!resp->ack_due)
			answer(resp, SROCE_ACK_NO_CREDITS);
	}
}

/* @pkt has been executed, and its message goes on. */
static void take_train(struct sroce_pass *pass, struct sroce_rx *rx,
		       struct sroce_packet pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	u32 size = pkt.info.operation == SROCE_OP_SEND ? qp->receive.capacity :
							 resp->target.length;
	u32 packets = sroce_copy_train(pass, rx, &pkt,
				       (size - resp->offset) >> qp->mtu_shift);

	resp->offset += packets << qp->mtu_shift;
	resp->expected += packets;
	resp->ack_due |= pkt.ack_request;
}

/* Returns why the request is refused, or SROCE_DONE if there is no more to do. */
static enum sroce_verdict take(struct sroce_pass *pass, struct sroce_rx *rx,
			       const struct sroce_packet *pkt)
{
	enum sroce_verdict verdict = sroce_execute(pass, rx, pkt);

	if (sroce_qp_is_paging(pass->qp))
		return SROCE_DONE;
	if (verdict != SROCE_DONE) {
		count_refusal(pass->qp, verdict);
		return verdict;
	}
	move_past(pass->qp, pkt, psns_of(pass->qp, pkt));
	if (!(pkt->info.traits & (SROCE_FIRST | SROCE_LAST)) && rx->left)
		take_train(pass, rx, *pkt);
	return SROCE_DONE;
}

static void receive_reliably(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt, u32 psn)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	enum sroce_verdict verdict;

	if (psn != resp->expected) {
		if (sroce_psn_before(psn, resp->expected))
			receive_duplicate(qp, rx, pkt, psn);
		else
			sroce_early_keep(&resp->early, qp->port, rx, psn,
					 psns_of(qp, pkt));
		return;
	}

	verdict = take(pass, rx, pkt);
	if (verdict == SROCE_DONE)
		return;
	if (verdict == SROCE_NOT_READY) {
		answer(resp, SROCE_AETH_RNR | qp->attr.min_rnr_timer);
		resp->not_ready = true;
	} else {
		fail(qp, verdict);
	}
}

/*
 * A message that loses a packet or is refused is dropped in silence, and its
 * receive goes to the next. Only a receive that is itself at fault is an error.
 */
static void receive_unreliably(struct sroce_pass *pass, struct sroce_rx *rx,
			       const struct sroce_packet *pkt, u32 psn)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	enum sroce_verdict verdict;

	if (pkt->info.traits & SROCE_FIRST) {
		end_message(resp);
		resp->expected = psn;
	} else if (psn != resp->expected || !resp->operation) {
		sroce_qp_count(qp, out_of_sequence);
		end_message(resp);
		return;
	}

	verdict = take(pass, rx, pkt);
	if (verdict == SROCE_DONE)
		return;
	end_message(resp);
	if (verdict >= SROCE_RECEIVE_NOT_WRITABLE) {
		sroce_qp_set_state(qp, IB_QPS_ERR);
		sroce_receive_fail(qp, failures[verdict].status);
	}
}

static void establish(struct sroce_qp *qp, __be16 peer_port)
{
	qp->resp.established = true;
	qp->resp.peer_port = peer_port;
	if (qp->state == IB_QPS_RTR)
		sroce_qp_event(qp, IB_EVENT_COMM_EST);
}

bool sroce_responder_serve(struct sroce_pass *pass,
			   const struct sroce_packet *pkt, u32 psns)
{
	struct sroce_qp *qp = pass->qp;

	lockdep_assert_held(&qp->lock);
	if (unlikely(!qp->resp.established))
		establish(qp,
			  htons(pass->visitor->pass->qp->flow.path.udp_port));
	if (sroce_execute(pass, NULL, pkt) != SROCE_DONE)
		return false;
	move_past(qp, pkt, psns);
	qp->resp.ack_due = false;
	return true;
}

void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	u32 psn = sroce_psn_expand(pkt->psn, resp->expected);

	lockdep_assert_held(&qp->lock);
	if (unlikely(!resp->established))
		establish(qp, sroce_run_source_port(rx->skb));
	if (qp->service == SROCE_SERVICE_UC)
		receive_unreliably(pass, rx, pkt, psn);
	else
		receive_reliably(pass, rx, pkt, psn);
}
