// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Executes requests in the order of their PSNs, and keeps nothing that comes
 * early (IBTA 9.7.4). It notes what it owes, and reply.c sends that.
 */

#include "qp.h"

/* Requests that come within this time share one ACK. */
#define ACK_DELAY_NS 4000

static void complete_receive(struct nic_qp *qp, struct nic_wc *wc)
{
	wc->wr_id = qp->resp.rq[qp->resp.consumed++ % NIC_MAX_WR].wr_id;
	nic_complete(qp, wc);
}

void nic_responder_flush(struct nic_qp *qp)
{
	struct nic_wc wc = { .status = IB_WC_WR_FLUSH_ERR };

	while (qp->resp.consumed != qp->resp.posted)
		complete_receive(qp, &wc);
}

void nic_post_receive(struct nic_qp *qp, const struct nic_recv_wr *wr)
{
	struct nic_responder *resp = &qp->resp;

	KUNIT_ASSERT_LT(vnet.test, resp->posted - resp->consumed, NIC_MAX_WR);
	resp->rq[resp->posted++ % NIC_MAX_WR] = *wr;
	if (qp->failed)
		nic_responder_flush(qp);
}

/* The key of an empty range is not checked. */
static bool may_access(const struct nic_qp *qp, u32 rkey, u64 va, u32 length)
{
	return !length || (rkey == qp->rkey && !qp->revoked && va <= qp->size &&
			   length <= qp->size - va);
}

/* These four return the syndrome of a NAK, or 0 if they have executed it. */
static u8 execute_send(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;
	const struct nic_recv_wr *wr = &resp->rq[resp->consumed % NIC_MAX_WR];

	if (pkt->payload_len > wr->length - resp->received) {
		struct nic_wc wc = { .status = IB_WC_LOC_LEN_ERR };

		complete_receive(qp, &wc);
		return NIC_NAK_INVALID_REQUEST;
	}
	memcpy(qp->memory + wr->addr + resp->received, pkt->payload,
	       pkt->payload_len);
	return 0;
}

static u8 execute_write(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	if (nic_packet_is(pkt, NIC_HAS_RETH)) {
		resp->va = pkt->va;
		resp->rkey = pkt->rkey;
		resp->dma_length = pkt->dma_length;
	}
	if (!may_access(qp, resp->rkey, resp->va, resp->dma_length))
		return NIC_NAK_REMOTE_ACCESS;
	if (pkt->payload_len)
		memcpy(qp->memory + resp->va + resp->received, pkt->payload,
		       pkt->payload_len);
	return 0;
}

static struct nic_resource *take_resource(struct nic_qp *qp,
					  const struct nic_packet *pkt)
{
	struct nic_resource *resource = nic_next_resource(qp);

	qp->resp.resources_taken++;
	*resource = (struct nic_resource){
		.atomic = nic_packet_is(pkt, NIC_IS_ATOMIC),
		.msn = qp->resp.msn + 1,
		.reply = nic_reply_to(qp, pkt),
		.free_at = U64_MAX,
	};
	/* Its response acknowledges all that came before. */
	qp->resp.ack_owed = false;
	return resource;
}

static u8 execute_read(struct nic_qp *qp, const struct nic_packet *pkt)
{
	if (!may_access(qp, pkt->rkey, pkt->va, pkt->dma_length))
		return NIC_NAK_REMOTE_ACCESS;
	take_resource(qp, pkt);
	return 0;
}

static u8 execute_atomic(struct nic_qp *qp, const struct nic_packet *pkt)
{
	u64 *word;

	if (!may_access(qp, pkt->rkey, pkt->va, sizeof(*word)))
		return NIC_NAK_REMOTE_ACCESS;
	word = (u64 *)(qp->memory + pkt->va);
	take_resource(qp, pkt)->original = *word;
	if (pkt->opcode == NIC_FETCH_ADD)
		*word += pkt->swap_add;
	else if (*word == pkt->compare)
		*word = pkt->swap_add;
	return 0;
}

static bool needs_receive(const struct nic_packet *pkt)
{
	return nic_packet_is(pkt, NIC_IS_SEND | NIC_HAS_IMMDT);
}

static u8 execute(struct nic_qp *qp, const struct nic_packet *pkt)
{
	if (needs_receive(pkt) && qp->resp.consumed == qp->resp.posted)
		return NIC_RNR_NAK | qp->connection.min_rnr_timer;
	if (nic_packet_is(pkt, NIC_IS_SEND))
		return execute_send(qp, pkt);
	if (nic_packet_is(pkt, NIC_IS_WRITE))
		return execute_write(qp, pkt);
	if (nic_packet_is(pkt, NIC_IS_READ))
		return execute_read(qp, pkt);
	return execute_atomic(qp, pkt);
}

static void end_message(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_wc wc = {
		.opcode = nic_packet_is(pkt, NIC_IS_SEND) ?
				  IB_WC_RECV :
				  IB_WC_RECV_RDMA_WITH_IMM,
		.byte_len = qp->resp.received,
		.with_immediate = nic_packet_is(pkt, NIC_HAS_IMMDT),
		.immediate = pkt->immediate,
	};

	if (needs_receive(pkt))
		complete_receive(qp, &wc);
	qp->resp.operation = 0;
	qp->resp.received = 0;
	qp->resp.msn++;
}

/* A requester that does not ask for an ACK has no right to one. */
static void owe_ack_if_asked(struct nic_qp *qp, const struct nic_packet *pkt)
{
	if (!pkt->ack_request || qp->resp.ack_owed ||
	    !nic_packet_is(pkt, NIC_IS_SEND | NIC_IS_WRITE))
		return;
	qp->resp.ack_owed = true;
	vnet_event_queue(&qp->resp.ack_delay, ACK_DELAY_NS);
}

static void take_expected(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	resp->nak_owed = execute(qp, pkt);
	resp->nak_given = resp->nak_owed;
	if (resp->nak_owed)
		return;
	nic_rules_remember(qp, pkt);
	resp->expected_psn += pkt->opcode == NIC_READ_REQUEST ?
				      nic_psns(qp, pkt->dma_length) :
				      1;
	resp->operation = nic_traits(pkt->opcode) &
			  (NIC_IS_SEND | NIC_IS_WRITE);
	resp->received += pkt->payload_len;
	if (nic_packet_is(pkt, NIC_ENDS))
		end_message(qp, pkt);
	owe_ack_if_asked(qp, pkt);
}

/* After one NAK of any kind, it is silent until the expected PSN comes. */
static void drop_early(struct nic_qp *qp)
{
	qp->nic->counters.out_of_sequence++;
	if (!qp->resp.nak_given)
		qp->resp.nak_owed = NIC_NAK_PSN_SEQUENCE;
	qp->resp.nak_given = true;
}

void nic_responder_receive(struct nic_qp *qp, const struct nic_packet *pkt)
{
	/* A fatal NAK only waits for the responses before it. */
	if (qp->resp.nak_owed > NIC_NAK_PSN_SEQUENCE)
		return;
	if (pkt->psn == qp->resp.expected_psn)
		take_expected(qp, pkt);
	else if (pkt->psn > qp->resp.expected_psn)
		drop_early(qp);
	else if (nic_packet_is(pkt, NIC_IS_READ | NIC_IS_ATOMIC))
		nic_reply_repeat(qp, pkt);
	else
		owe_ack_if_asked(qp, pkt);
}

static void ack_is_due(struct vnet_event *event)
{
	nic_wake(container_of(event, struct nic_qp, resp.ack_delay)->nic);
}

void nic_responder_init(struct nic_qp *qp)
{
	vnet_event_init(&qp->resp.ack_delay, ack_is_due);
}
