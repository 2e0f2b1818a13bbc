// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a responder's packets in the order of their PSNs: responses, and once
 * those have left, the SACK, ACK or NAK that is due. Only responses wait for a
 * turn.
 */

#include "../qp/copy.h"
#include "../qp/event.h"
#include "../qp/padding.h"
#include "../qp/rq.h"
#include "../qp/run.h"
#include "ack.h"
#include "busy.h"
#include "resources.h"
#include "respond.h"
#include "sack.h"

/* The key was revoked after the request was accepted. */
static void fail_revoked_read(struct sroce_qp *qp, struct sroce_resp_res *res)
{
	struct sroce_responder *resp = &qp->resp;
	u32 psn = sroce_res_first_never_sent(res);

	sroce_qp_count(qp, remote_access_errors);
	/* A copy that the network made must not end a healthy connection. */
	if (psn != res->request_end && !res->partial) {
		if (!resp->failed)
			sroce_qp_event(qp, IB_EVENT_QP_ACCESS_ERR);
		sroce_ack_fail_read(resp, res, psn);
		sroce_resources_drop_later(&resp->resources);
	}
	res->next_psn = res->end_psn;
}

/* The requester has judged its window, and we judge this end of the path. */
static bool pads_response(const struct sroce_qp *qp,
			  const struct sroce_resp_res *res)
{
	return res->padded && res->batched && !res->replayed &&
	       sroce_padding_is_wanted(qp);
}

static void pad_response(struct sroce_pass *pass, struct sroce_packet *pkt,
			 const struct sroce_resp_res *res, bool last)
{
	const struct sroce_resp_resources *all = &pass->qp->resp.resources;

	sroce_pad_packet(pass, pkt, SROCE_READ_RESPONSE_FIRST,
			 res->source.length,
			 !last || all->end - all->unsent > 1);
}

/* Returns whether all of it before @end has been sent. */
static bool send_response(struct sroce_pass *pass, struct sroce_resp_res *res,
			  u32 end)
{
	static const u8 opcodes[] =
		SROCE_OPCODE_SEQUENCE(READ_RESPONSE, LAST, ONLY);
	struct sroce_qp *qp = pass->qp;
	struct sroce_packet pkt = {
		.qpn = qp->attr.dest_qpn,
		.syndrome = SROCE_ACK_NO_CREDITS,
		.msn = res->msn,
		.original = res->original,
	};
	bool atomic = res->operation == SROCE_OP_COMPARE_SWAP ||
		      res->operation == SROCE_OP_FETCH_ADD;
	bool pads = pads_response(qp, res);

	if (sroce_qp_is_paging(qp))
		return !sroce_psn_before(res->next_psn, end);
	/* An SRQ that has gone leaves no PD, which no key matches. */
	if (qp->type == IB_QPT_XRC_TGT)
		sroce_receive_select_srq(qp, res->srqn);

	sroce_cursor_seek(&pass->cursor, qp->pd, &res->source,
			  (res->next_psn - res->first_psn) << qp->mtu_shift,
			  IB_ACCESS_REMOTE_READ);
	while (sroce_psn_before(res->next_psn, end)) {
		u32 offset = (res->next_psn - res->first_psn) << qp->mtu_shift;
		bool last = res->next_psn + 1 == res->end_psn;

		pkt.opcode = qp->service |
			     (atomic ? SROCE_ATOMIC_ACKNOWLEDGE :
				       opcodes[sroce_place(!offset, last)]);
		pkt.psn = res->next_psn;
		pkt.payload_len = last ? res->source.length - offset :
					 sroce_qp_mtu(qp);
		if (pads)
			pad_response(pass, &pkt, res, last);
		if (!sroce_pass_start_packet(pass, &pkt,
					     res->batched ? SROCE_TX_BATCHED :
							    SROCE_TX_PLAIN))
			return false;
		if (!sroce_copy_to_packet(pass, pkt.payload_len)) {
			if (sroce_qp_is_paging(qp))
				return false;
			fail_revoked_read(qp, res);
			break;
		}
		if (sroce_tx_finish(&pass->tx) && !res->joined)
			res->joined = res->batch_kind ==
				      sroce_batch_kind(pass->tx.stride);
		/* The peer may have had a replayed packet, and be waiting as before. */
		if (!sroce_psn_before(res->next_psn, res->reached_psn))
			sroce_busy_end(&qp->resp);
		res->next_psn++;
		if (res->replayed)
			sroce_qp_count_retransmissions(qp, 1);
		else if (offset && res->next_psn != end)
			res->next_psn += sroce_run_send_middles(
				pass, &pkt, end - res->next_psn - 1, 0);
	}
	return true;
}

/* Returns whether all that are granted have been sent. */
static bool send_responses(struct sroce_pass *pass)
{
	struct sroce_resp_resources *resources = &pass->qp->resp.resources;
	struct sroce_resp_res *res;

	while (unlikely(resources->partial_count)) {
		res = &sroce_partial_replay(resources)->res;
		if (!send_response(pass, res, res->end_psn))
			return false;
		sroce_partial_replay_free(resources);
	}
	for (; resources->unsent != resources->end; resources->unsent++) {
		res = sroce_resources_at(resources, resources->unsent);
		if (!send_response(pass, res,
				   sroce_res_granted_end(resources, res)))
			return false;
		if (!sroce_res_is_sent(res))
			break;
	}
	return true;
}

static bool send_acknowledge(struct sroce_pass *pass, struct sroce_packet *pkt)
{
	pkt->opcode = pass->qp->service | SROCE_ACKNOWLEDGE;
	pkt->qpn = pass->qp->attr.dest_qpn;
	if (!sroce_pass_start_control(pass, pkt))
		return false;
	sroce_tx_finish(&pass->tx);
	return true;
}

static void send_ack(struct sroce_pass *pass)
{
	struct sroce_responder *resp = &pass->qp->resp;
	struct sroce_packet ack = {};

	sroce_ack_describe(resp, &ack);
	if (!send_acknowledge(pass, &ack))
		return;
	sroce_ack_done(resp);
	sroce_busy_end(resp);
	if (resp->failed)
		sroce_qp_set_state(pass->qp, IB_QPS_ERR);
}

static noinline void stay_busy(struct sroce_pass *pass)
{
	struct sroce_responder *resp = &pass->qp->resp;
	struct sroce_packet nak = {};

	sroce_busy_begin(resp);
	if (!resp->busy_nak_due)
		return;
	sroce_busy_take_nak(pass->qp, &nak);
	if (send_acknowledge(pass, &nak))
		sroce_qp_count(pass->qp, busy_rnr_naks);
}

void sroce_responder_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	bool all_sent;

	lockdep_assert_held(&qp->lock);
	if (unlikely(qp->peer.multipath) && qp->peer.heard &&
	    qp->resp.established)
		sroce_pass_use_port(pass, ntohs(qp->resp.peer_port));
	all_sent = send_responses(pass);
	if (all_sent && unlikely(sroce_sack_is_due(qp)))
		sroce_sack_send(pass);
	if (all_sent && qp->resp.ack_due)
		send_ack(pass);
	/* During a page fault, sroce_rx_refuse() sees whether requests wait. */
	if (!all_sent || (sroce_qp_is_paging(qp) && qp->resp.busy_since))
		stay_busy(pass);
	else
		sroce_busy_end(&qp->resp);
}
