// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends what the responder owes, lowest PSN first. So an ACK or a NAK waits for
 * the responses to all READs and atomics before it (IBTA 9.7.5).
 */

#include "qp.h"

struct nic_reply nic_reply_to(const struct nic_qp *qp,
			      const struct nic_packet *pkt)
{
	return (struct nic_reply){
		.first_psn = pkt->psn,
		.next_psn = pkt->psn,
		.end_psn = pkt->psn + nic_psns(qp, pkt->dma_length),
		.va = pkt->va,
		.length = pkt->dma_length,
	};
}

static struct nic_resource *find_resource(struct nic_qp *qp, u64 psn)
{
	for (u32 i = 0; i < qp->connection.max_dest_rd_atomic; i++) {
		struct nic_resource *resource = &qp->resp.resources[i];

		if (resource->reply.first_psn <= psn &&
		    psn < resource->reply.end_psn)
			return resource;
	}
	return NULL;
}

/* A duplicate takes the place of any earlier one of the same request. */
void nic_reply_repeat(struct nic_qp *qp, const struct nic_packet *pkt)
{
	struct nic_resource *resource = find_resource(qp, pkt->psn);
	struct nic_reply repeat = nic_reply_to(qp, pkt);

	/* The network may hold a copy back until its resource has been reused. */
	if (!resource)
		return;
	if (repeat.end_psn < resource->reply.end_psn &&
	    qp->nic->quirks.refuses_partial_repeats)
		qp->nic->counters.refused_repeats++;
	else
		resource->repeat = repeat;
}

static bool is_pending(const struct nic_reply *reply)
{
	return reply->next_psn < reply->end_psn;
}

/* Memory is read as each response leaves, so the key must still hold. */
static bool is_revoked(const struct nic_qp *qp, const struct nic_reply *reply)
{
	return reply->length && qp->revoked;
}

/* A duplicate may be only a late copy, so it gets no NAK if it fails. */
static bool is_repeating(const struct nic_qp *qp,
			 const struct nic_resource *resource)
{
	return is_pending(&resource->repeat) &&
	       !is_revoked(qp, &resource->repeat);
}

static struct nic_resource *oldest_pending(struct nic_qp *qp)
{
	u32 count = qp->connection.max_dest_rd_atomic;

	for (u32 i = 0; i < count; i++) {
		struct nic_resource *resource =
			&qp->resp.resources[(qp->resp.resources_taken + i) %
					    count];

		if (is_pending(&resource->reply) || is_repeating(qp, resource))
			return resource;
	}
	return NULL;
}

/* The codes stand for 0, 1, 2, 3, 4, 6, 8, 12... receives, rounded down. */
static u8 ack_syndrome(const struct nic_qp *qp)
{
	u32 credits = qp->resp.posted - qp->resp.consumed, log;

	if (credits < 2)
		return NIC_ACK | credits;
	log = ilog2(credits);
	return NIC_ACK | (2 * log + (credits >> (log - 1) & 1));
}

static void fill_nak(struct nic_qp *qp, u8 syndrome, u64 psn,
		     struct nic_packet *pkt)
{
	pkt->opcode = NIC_ACKNOWLEDGE;
	pkt->psn = psn;
	pkt->syndrome = syndrome;
	pkt->msn = qp->resp.msn;
	if (syndrome > NIC_NAK_PSN_SEQUENCE)
		nic_qp_fail(qp);
}

static void fill_read_response(struct nic_qp *qp, const struct nic_reply *reply,
			       struct nic_packet *pkt)
{
	u32 offset = (pkt->psn - reply->first_psn) * qp->connection.mtu;
	bool first = !offset;

	if (pkt->psn + 1 == reply->end_psn)
		pkt->opcode = first ? NIC_READ_RESPONSE_ONLY :
				      NIC_READ_RESPONSE_LAST;
	else
		pkt->opcode = first ? NIC_READ_RESPONSE_FIRST :
				      NIC_READ_RESPONSE_MIDDLE;
	pkt->payload = qp->memory + reply->va + offset;
	pkt->payload_len = min(reply->length - offset, qp->connection.mtu);
}

static void fill_response(struct nic_qp *qp, struct nic_resource *resource,
			  struct nic_packet *pkt)
{
	bool repeats = is_repeating(qp, resource);
	struct nic_reply *reply = repeats ? &resource->repeat :
					    &resource->reply;

	if (is_revoked(qp, reply)) {
		fill_nak(qp, NIC_NAK_REMOTE_ACCESS, reply->next_psn, pkt);
		return;
	}
	qp->nic->counters.retransmitted_packets += repeats;
	pkt->psn = reply->next_psn++;
	/* What a repeat is the first to send is not sent again. */
	if (pkt->psn == resource->reply.next_psn)
		resource->reply.next_psn++;
	pkt->syndrome = ack_syndrome(qp);
	pkt->msn = resource->msn;
	pkt->original = resource->original;
	if (resource->atomic)
		pkt->opcode = NIC_ATOMIC_ACKNOWLEDGE;
	else
		fill_read_response(qp, reply, pkt);
	if (reply->next_psn == resource->reply.end_psn)
		resource->free_at =
			min(resource->free_at, vnet.now + nic_least_rtt(qp));
}

static bool next_acknowledge(struct nic_qp *qp, struct nic_packet *pkt)
{
	struct nic_responder *resp = &qp->resp;

	if (resp->nak_owed) {
		fill_nak(qp, resp->nak_owed, resp->expected_psn, pkt);
	} else if (resp->ack_owed &&
		   !timerqueue_node_queued(&resp->ack_delay.node)) {
		pkt->opcode = NIC_ACKNOWLEDGE;
		pkt->psn = resp->expected_psn - 1;
		pkt->syndrome = ack_syndrome(qp);
		pkt->msn = resp->msn;
	} else {
		return false;
	}
	resp->nak_owed = 0;
	resp->ack_owed = false;
	return true;
}

bool nic_reply_next(struct nic_qp *qp, struct nic_packet *pkt)
{
	struct nic_resource *resource = oldest_pending(qp);

	if (!resource)
		return next_acknowledge(qp, pkt);
	if (!nic_dcqcn_allows(qp))
		return false;
	fill_response(qp, resource, pkt);
	return true;
}
