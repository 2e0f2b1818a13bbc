// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rules that need a QP's state. The network may lose, copy and delay any
 * packet, so a rule here holds for every packet that a correct peer could have
 * sent at any earlier time. Each function returns the rule that is broken.
 */

#include <linux/jhash.h>

#include "../vnet/host.h"
#include "qp.h"

static const char *check_payload_len(const struct nic_qp *qp,
				     const struct nic_packet *pkt)
{
	if (!nic_packet_is(pkt, NIC_HAS_PAYLOAD))
		return NULL;
	if (pkt->payload_len > qp->connection.mtu)
		return "a payload is at most the MTU";
	if (!nic_packet_is(pkt, NIC_ENDS) &&
	    pkt->payload_len != qp->connection.mtu)
		return "first and middle packets are full";
	if (!nic_packet_is(pkt, NIC_STARTS) && !pkt->payload_len)
		return "a last packet is not empty";
	return NULL;
}

static const char *check_write_len(const struct nic_packet *pkt, u32 left)
{
	if (nic_packet_is(pkt, NIC_ENDS) ? pkt->payload_len != left :
					   pkt->payload_len >= left)
		return "a WRITE is as long as its RETH says";
	return NULL;
}

static const char *check_expected(struct nic_qp *qp,
				  const struct nic_packet *pkt)
{
	const struct nic_responder *resp = &qp->resp;
	bool starts = nic_packet_is(pkt, NIC_STARTS);

	if (starts && resp->operation)
		return "a message ends before the next starts";
	if (!starts && !nic_packet_is(pkt, resp->operation))
		return "a packet continues the message that has started";
	if (!starts && nic_packet_is(pkt, NIC_IS_WRITE))
		return check_write_len(pkt, resp->dma_length - resp->received);
	/* The requester cannot yet have had the oldest one's last response. */
	if (nic_packet_is(pkt, NIC_IS_READ | NIC_IS_ATOMIC) &&
	    vnet.now < nic_next_resource(qp)->free_at)
		return "no more READs and atomics are outstanding than agreed";
	return NULL;
}

/* AckReq may differ in a duplicate, and so may data that a program changes. */
static u32 digest_of(const struct nic_packet *pkt)
{
	u64 fields[] = { pkt->opcode,  pkt->payload_len,
			 pkt->rkey,    pkt->swap_add,
			 pkt->compare, be32_to_cpu(pkt->immediate) };

	return jhash(fields, sizeof(fields), 0);
}

void nic_rules_remember(struct nic_qp *qp, const struct nic_packet *pkt)
{
	u32 mtu = qp->connection.mtu, digest = digest_of(pkt), psns = 1;

	if (pkt->opcode == NIC_READ_REQUEST)
		psns = nic_psns(qp, pkt->dma_length);
	for (u32 i = 0; i < psns; i++)
		qp->history[(pkt->psn + i) % NIC_HISTORY] =
			(struct nic_executed){
				.va = pkt->va + i * mtu,
				.dma_length = pkt->dma_length - i * mtu,
				.digest = digest,
			};
}

static const char *check_duplicate(const struct nic_qp *qp,
				   const struct nic_packet *pkt)
{
	const struct nic_executed *was = &qp->history[pkt->psn % NIC_HISTORY];

	if (pkt->psn < nic_first_psn(qp->connection.rq_psn))
		return "no request is before the first PSN";
	if (qp->resp.expected_psn - pkt->psn > NIC_HISTORY)
		return NULL;
	if (was->digest != digest_of(pkt))
		return "a duplicate is the same as its original";
	if (pkt->opcode == NIC_READ_REQUEST) {
		if (pkt->va != was->va || pkt->dma_length > was->dma_length)
			return "a duplicate READ lies within its original";
		return NULL;
	}
	if (pkt->va != was->va || pkt->dma_length != was->dma_length)
		return "a duplicate is the same as its original";
	return NULL;
}

static const char *check_request(struct nic_qp *qp,
				 const struct nic_packet *pkt)
{
	const char *rule = NULL;

	if (nic_packet_is(pkt, NIC_IS_WRITE) && nic_packet_is(pkt, NIC_STARTS))
		rule = check_write_len(pkt, pkt->dma_length);
	if (rule || pkt->psn > qp->resp.expected_psn)
		return rule;
	if (pkt->psn < qp->resp.expected_psn)
		return check_duplicate(qp, pkt);
	/* A QP that has failed sends no more responses, and frees nothing. */
	return qp->failed ? NULL : check_expected(qp, pkt);
}

/* Finds the WQE that has this PSN, unless it is too old to be in the ring. */
static bool find_wqe(const struct nic_requester *req, u64 psn, u32 *index)
{
	u32 low = req->posted - min(req->posted, NIC_RING), high = req->posted;

	if (low == high || psn < req->sq[low % NIC_RING].first_psn)
		return false;
	while (high - low > 1) {
		u32 middle = (low + high) / 2;

		if (psn < req->sq[middle % NIC_RING].first_psn)
			high = middle;
		else
			low = middle;
	}
	*index = low;
	return true;
}

/* The NIC's requests, and so their responses, all run to the READ's end. */
static const char *check_read_response(const struct nic_qp *qp,
				       const struct nic_wqe *wqe,
				       const struct nic_packet *pkt)
{
	u32 offset = (pkt->psn - wqe->first_psn) * qp->connection.mtu;

	if (wqe->wr.opcode != IB_WR_RDMA_READ)
		return "a READ response answers a READ";
	if (nic_packet_is(pkt, NIC_STARTS) ? pkt->psn > wqe->asked_psn :
					     !offset)
		return "responses start where a request did";
	if (nic_packet_is(pkt, NIC_ENDS) != (pkt->psn + 1 == wqe->end_psn))
		return "responses end where the READ does";
	if (pkt->payload_len !=
	    min(wqe->wr.length - offset, qp->connection.mtu))
		return "responses are as long as the READ";
	return NULL;
}

/* Code 0 is the longest. */
static u8 rank_rnr_timer(u8 code)
{
	return (code - 1) & NIC_SYNDROME_VALUE;
}

/* As sroce's busy responders do, it may put off the repeat of part of a READ. */
static const char *check_rnr_nak(const struct nic_qp *qp,
				 const struct nic_wqe *wqe,
				 const struct nic_packet *pkt)
{
	if (rank_rnr_timer(pkt->syndrome) <
	    rank_rnr_timer(qp->connection.peer_rnr_timer))
		return "an RNR NAK has at least its QP's timer";
	if (wqe->wr.opcode == IB_WR_RDMA_READ && pkt->psn > wqe->asked_psn)
		return "a responder expects no PSN inside a READ";
	return NULL;
}

static const char *check_sequence_nak(const struct nic_qp *qp,
				      const struct nic_wqe *wqe,
				      const struct nic_packet *pkt)
{
	const struct vnet_faults *faults =
		&qp->connection.peer->uplink->shape.faults;
	bool read = wqe->wr.opcode == IB_WR_RDMA_READ;

	if (read && pkt->psn != wqe->first_psn)
		return "a responder expects no PSN inside a READ";
	if ((read ? wqe->end_psn : pkt->psn + 1) == qp->req.sent_psn)
		return "a sequence NAK follows a later request";
	if (pkt->psn == qp->req.nak_psn && !faults->duplication &&
	    !faults->reordering)
		return "a gap gets one sequence NAK";
	return NULL;
}

/*
 * A response to a duplicate may have the MSN of then or of now, and a READ may
 * count from its first response or its last. So there are only bounds, except
 * in a sequence NAK.
 */
static const char *check_msn(const struct nic_qp *qp, u32 index,
			     const struct nic_packet *pkt)
{
	const struct nic_wqe *wqe = &qp->req.sq[index % NIC_RING];
	bool done = nic_syndrome_type(pkt) == NIC_ACK &&
		    pkt->psn + 1 == wqe->end_psn &&
		    wqe->wr.opcode != IB_WR_RDMA_READ;
	u32 least = index + done;
	u32 beyond = (pkt->msn - qp->connection.peer_msn - least) & NIC_24_BITS;
	u32 most_beyond = pkt->syndrome == NIC_NAK_PSN_SEQUENCE ?
				  0 :
				  qp->req.sent - least;

	if (nic_packet_is(pkt, NIC_HAS_AETH) && beyond > most_beyond)
		return "the MSN counts the messages that are done";
	return NULL;
}

static const char *check_answer(const struct nic_qp *qp,
				const struct nic_wqe *wqe,
				const struct nic_packet *pkt)
{
	if (nic_packet_is(pkt, NIC_IS_READ))
		return check_read_response(qp, wqe, pkt);
	if (nic_packet_is(pkt, NIC_IS_ATOMIC) && !nic_wr_is_atomic(&wqe->wr))
		return "an atomic's response answers an atomic";
	if (nic_syndrome_type(pkt) == NIC_RNR_NAK)
		return check_rnr_nak(qp, wqe, pkt);
	if (pkt->syndrome == NIC_NAK_PSN_SEQUENCE)
		return check_sequence_nak(qp, wqe, pkt);
	if (nic_syndrome_type(pkt) == NIC_ACK &&
	    wqe->wr.opcode == IB_WR_RDMA_READ && pkt->psn + 1 != wqe->end_psn)
		return "an ACK names no PSN inside a READ";
	return NULL;
}

static const char *check_response(const struct nic_qp *qp,
				  const struct nic_packet *pkt)
{
	/* An ACK of the PSN before the first only gives credits. */
	bool plain_ack = pkt->opcode == NIC_ACKNOWLEDGE &&
			 nic_syndrome_type(pkt) == NIC_ACK;
	u32 index;

	if (pkt->psn >= qp->req.sent_psn ||
	    pkt->psn + plain_ack < nic_first_psn(qp->connection.sq_psn))
		return "a response has a PSN that was sent";
	if (!find_wqe(&qp->req, pkt->psn, &index))
		return NULL;
	return check_answer(qp, &qp->req.sq[index % NIC_RING], pkt) ?:
		       check_msn(qp, index, pkt);
}

const char *nic_rules_check(struct nic_qp *qp, const struct nic_packet *pkt)
{
	const char *rule = check_payload_len(qp, pkt);

	if (rule || pkt->opcode == NIC_CNP)
		return rule;
	return nic_packet_is(pkt, NIC_IS_RESPONSE) ? check_response(qp, pkt) :
						     check_request(qp, pkt);
}
