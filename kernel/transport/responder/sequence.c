// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps a connected QP's requests in order: executes the one at the ePSN, queues
 * later ones, and answers duplicates (IBTA volume 1, 9.7.4, 9.8.2 and 9.9.3).
 */

#include "../qp/event.h"
#include "../qp/rq.h"
#include "../qp/run.h"
#include "ack.h"
#include "busy.h"
#include "execute.h"
#include "resources.h"
#include "sack.h"
#include "sequence.h"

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

void sroce_responder_start(struct sroce_qp *qp, u32 psn)
{
	qp->resp.epsn = psn;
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

static void fail_request(struct sroce_qp *qp, enum sroce_verdict verdict)
{
	sroce_ack_queue_fatal(&qp->resp, failures[verdict].syndrome);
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

static void advance_epsn(struct sroce_qp *qp, const struct sroce_packet *pkt,
			 u32 psns)
{
	struct sroce_responder *resp = &qp->resp;

	sroce_ooo_on_in_order(&resp->ooo, resp->epsn);
	sroce_ack_on_executed(resp, pkt);
	resp->rnr_nak_sent = false;
	resp->operation = pkt->info.operation;
	resp->epsn += psns;
	if (!(pkt->info.traits & SROCE_LAST))
		return;
	end_message(resp);
	resp->msn++;
	if (resp->resources.count)
		sroce_resources_age(qp);
}

static void answer_duplicate(struct sroce_qp *qp,
			     const struct sroce_packet *pkt, u32 psn)
{
	sroce_gap_on_duplicate(&qp->resp.ooo.gap, psn, sroce_now());
	sroce_qp_count(qp, duplicate_request);
	if (pkt->info.traits & SROCE_IS_RD_ATOMIC) {
		if (pkt->info.operation == SROCE_OP_READ &&
		    !(qp->attr.access & IB_ACCESS_REMOTE_READ))
			return;
		sroce_ack_on_replay(&qp->resp);
		sroce_resources_replay(qp, pkt, psn);
	} else if (qp->peer.heard) {
		sroce_sack_on_duplicate(&qp->resp);
	} else {
		sroce_ack_on_duplicate(&qp->resp);
	}
}

static void receive_duplicate(struct sroce_qp *qp, struct sroce_rx *rx,
			      const struct sroce_packet *pkt, u32 psn)
{
	__be16 port = sroce_skb_source_port(rx->skb);

	/* The peer is trying other paths, but it is our ACKs that are lost. */
	if (port != qp->resp.peer_port) {
		qp->resp.peer_port = port;
		sroce_qp_count(qp, path_changes);
		sroce_flow_repath(&qp->flow);
	}
	/* It may be the checksum that the peer did not like. */
	qp->batching.response_checksummed = false;
	/* The peer cannot tell yet whether responses are missing. */
	if (!(pkt->info.traits & SROCE_HAS_GRANT))
		answer_duplicate(qp, pkt, psn);
	if (sroce_busy_is_overdue(qp))
		sroce_busy_on_request(&qp->resp, psn);
}

static void receive_early(struct sroce_qp *qp, struct sroce_rx *rx,
			  const struct sroce_packet *pkt, u32 psn)
{
	struct sroce_responder *resp = &qp->resp;

	if (pkt->info.traits & SROCE_HAS_GRANT &&
	    sroce_psn_set_has(&resp->ooo.held, psn))
		return;
	if (qp->peer.heard)
		sroce_sack_on_early(resp, pkt, psn);
	if (!sroce_ooo_add(&resp->ooo, qp->port, rx, psn, psns_of(qp, pkt)) &&
	    qp->peer.heard)
		sroce_sack_on_duplicate(resp);
}

void sroce_responder_review(struct sroce_qp *qp)
{
	struct sroce_responder *resp = &qp->resp;

	lockdep_assert_held(&qp->lock);
	if (sroce_ooo_review(&resp->ooo, qp->port) && !resp->rnr_nak_sent &&
	    !resp->failed && !qp->peer.heard)
		sroce_ack_queue(resp, SROCE_NAK_SEQUENCE);
	if (unlikely(resp->ack_held_until))
		sroce_ack_release_held(resp);
}

/* @pkt has been executed, and its message goes on. */
static void execute_middle_packets(struct sroce_pass *pass, struct sroce_rx *rx,
				   struct sroce_packet pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	u32 size = pkt.info.operation == SROCE_OP_SEND ? qp->receive.capacity :
							 resp->target.length;
	u32 packets = sroce_run_place_middles(
		pass, rx, &pkt, (size - resp->offset) >> qp->mtu_shift);

	resp->offset += packets << qp->mtu_shift;
	resp->epsn += packets;
	sroce_ack_on_executed(resp, &pkt);
}

/* @pkt was a whole WRITE, and has been executed. */
static void execute_like_writes(struct sroce_pass *pass, struct sroce_rx *rx,
				struct sroce_packet pkt)
{
	struct sroce_responder *resp = &pass->qp->resp;
	u32 writes = sroce_run_place_writes(pass, rx, &pkt);

	resp->epsn += writes;
	resp->msn += writes;
	if (resp->resources.count)
		sroce_resources_age(pass->qp);
}

/* Returns why the request is refused, or SROCE_DONE if there is no more to do. */
static enum sroce_verdict accept_request(struct sroce_pass *pass,
					 struct sroce_rx *rx,
					 const struct sroce_packet *pkt)
{
	enum sroce_verdict verdict = sroce_execute(pass, rx, pkt);

	if (sroce_qp_is_paging(pass->qp))
		return SROCE_DONE;
	if (verdict != SROCE_DONE) {
		count_refusal(pass->qp, verdict);
		return verdict;
	}
	advance_epsn(pass->qp, pkt, psns_of(pass->qp, pkt));
	if (!rx->left)
		return SROCE_DONE;
	if (!(pkt->info.traits & SROCE_ONLY))
		execute_middle_packets(pass, rx, *pkt);
	else if (pkt->opcode == (SROCE_SERVICE_RC | SROCE_WRITE_ONLY))
		execute_like_writes(pass, rx, *pkt);
	return SROCE_DONE;
}

static void receive_reliably(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt, u32 psn)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	enum sroce_verdict verdict;

	if (unlikely(qp->peer.multipath) && qp->peer.heard)
		resp->peer_port = sroce_skb_source_port(rx->skb);
	/* A metered READ's further copies are no duplicates if they grant more. */
	if (pkt->info.traits & SROCE_HAS_GRANT &&
	    sroce_resources_grant(qp, pkt, psn,
				  sroce_skb_cb(rx->skb)->checksummed) &&
	    sroce_psn_before(psn, resp->epsn))
		return;
	if (psn != resp->epsn) {
		if (sroce_psn_before(psn, resp->epsn))
			receive_duplicate(qp, rx, pkt, psn);
		else
			receive_early(qp, rx, pkt, psn);
		return;
	}

	sroce_resources_on_request(&resp->resources, psn);
	verdict = accept_request(pass, rx, pkt);
	if (verdict == SROCE_DONE)
		return;
	if (verdict == SROCE_NOT_READY) {
		sroce_ack_queue(resp, SROCE_AETH_RNR | qp->attr.min_rnr_timer);
		resp->rnr_nak_sent = true;
	} else {
		fail_request(qp, verdict);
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
		resp->epsn = psn;
	} else if (psn != resp->epsn || !resp->operation) {
		sroce_qp_count(qp, out_of_sequence);
		end_message(resp);
		return;
	}

	verdict = accept_request(pass, rx, pkt);
	if (verdict == SROCE_DONE)
		return;
	end_message(resp);
	if (verdict == SROCE_RECEIVE_NOT_WRITABLE ||
	    verdict == SROCE_RECEIVE_MALFORMED) {
		sroce_qp_set_state(qp, IB_QPS_ERR);
		sroce_receive_fail(qp, failures[verdict].status);
	}
}

static void on_first_request(struct sroce_qp *qp, __be16 peer_port)
{
	qp->resp.established = true;
	qp->resp.peer_port = peer_port;
	if (qp->state == IB_QPS_RTR)
		sroce_qp_event(qp, IB_EVENT_COMM_EST);
}

bool sroce_responder_loopback(struct sroce_pass *pass,
			      const struct sroce_packet *pkt, u32 psns)
{
	struct sroce_qp *qp = pass->qp;

	lockdep_assert_held(&qp->lock);
	if (unlikely(!qp->resp.established))
		on_first_request(
			qp, htons(pass->peer->pass->qp->flow.path.udp_port));
	if (sroce_execute(pass, NULL, pkt) != SROCE_DONE)
		return false;
	advance_epsn(qp, pkt, psns);
	sroce_ack_done(&qp->resp);
	return true;
}

void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	u32 psn = sroce_psn_expand(pkt->psn, resp->epsn);

	lockdep_assert_held(&qp->lock);
	if (unlikely(!resp->established))
		on_first_request(qp, sroce_skb_source_port(rx->skb));
	if (qp->service == SROCE_SERVICE_UC)
		receive_unreliably(pass, rx, pkt, psn);
	else
		receive_reliably(pass, rx, pkt, psn);
}
