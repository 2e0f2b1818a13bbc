// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fills in the requests' headers, and decides which ask for an ACK. */

#include "../../compat/compat.h"
#include "../qp/copy.h"
#include "../qp/operands.h"
#include "../qp/padding.h"
#include "../qp/run.h"
#include "packets.h"

/* A window holds at least this many packets that ask for an ACK. */
#define ACKS_PER_CWND 4
#define MAX_PACKETS_PER_ACK 64

/* What was known of the path is stale after this long without traffic. */
#define IDLE_NS NSEC_PER_SEC

void sroce_request_start_timing(struct sroce_requester *req, u32 psn,
				bool response)
{
	u64 now = sroce_now();

	sroce_rtt_start_timing(&req->rtt, psn, response, now);
	if (req->rtt.sampled_at && now - req->rtt.sampled_at > IDLE_NS) {
		sroce_rtt_forget_min(&req->rtt);
		sroce_cwnd_on_idle(&req->cwnd);
	}
}

/* It takes the PSNs from @psn to @end. Returns whether its batch may go on. */
static __always_inline bool finish_request(struct sroce_pass *pass, u32 psn,
					   u32 end)
{
	struct sroce_batching *batching = &pass->qp->batching;
	struct sroce_tx *tx = &pass->tx;

	sroce_tx_finish(tx);
	if (tx->checksummed)
		sroce_batching_checksummed(batching, end);
	return tx->packets != 2 ||
	       sroce_psn_before(psn, pass->qp->req.next_psn) ||
	       sroce_batching_watch(batching, sroce_batch_kind(tx->stride),
				    psn);
}

static void describe_rd_atomic(struct sroce_packet *pkt,
			       const struct sroce_qp *qp,
			       struct sroce_swqe *swqe, u32 psn, u32 end)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	u32 offset = (psn - swqe->first_psn) << qp->mtu_shift;

	*pkt = (struct sroce_packet){
		.opcode = qp->service | swqe->verb->packet_opcodes[SROCE_ONLY],
		.ack_request = true,
		.qpn = qp->attr.dest_qpn,
		.psn = psn,
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr + offset,
		.rkey = wqe->rdma.rkey,
		.length = min(swqe->length - offset, (end - psn)
							     << qp->mtu_shift),
	};
	sroce_set_operands(pkt, wqe);
}

/* It asks for the responses from @psn to @end. */
static __always_inline void finish_rd_atomic(struct sroce_pass *pass, u32 psn,
					     u32 end)
{
	finish_request(pass, psn, end);
	if (pass->tx.style & SROCE_TX_CHECKSUM)
		sroce_batching_watch(&pass->qp->batching,
				     SROCE_INVITED_RESPONSES, psn + 1);
}

bool sroce_request_rd_atomic(struct sroce_pass *pass, struct sroce_swqe *swqe,
			     u32 psn, u32 end, enum sroce_tx_style style)
{
	struct sroce_packet pkt;

	describe_rd_atomic(&pkt, pass->qp, swqe, psn, end);
	/* This asks for the responses to be padded. */
	if (style & SROCE_TX_PADS)
		pkt.padding = SROCE_PADETH_LEN;
	if (!sroce_pass_start_packet(pass, &pkt, style))
		return false;
	if (pkt.payload_len)
		sroce_tx_append(&pass->tx,
				&sroce_swqe_wqe(swqe)->rdma.compare_add,
				pkt.payload_len);
	finish_rd_atomic(pass, psn, end);
	return true;
}

bool sroce_request_metered(struct sroce_pass *pass, struct sroce_swqe *swqe,
			   struct sroce_psn_range request,
			   struct sroce_psn_range granted,
			   enum sroce_tx_style style)
{
	struct sroce_packet pkt;

	describe_rd_atomic(&pkt, pass->qp, swqe, request.first, request.end);
	pkt.opcode = pass->qp->service == SROCE_SERVICE_RC ?
			     SROCE_RC_METERED_READ :
			     SROCE_XRC_METERED_READ;
	pkt.grant = granted.end - request.first;
	if (!sroce_pass_start_packet(pass, &pkt, style))
		return false;
	finish_rd_atomic(pass, granted.first, granted.end);
	return true;
}

static u32 packets_per_ack(const struct sroce_qp *qp)
{
	u32 packets = sroce_cwnd_part(&qp->req.cwnd, ACKS_PER_CWND) >>
		      qp->mtu_shift;

	return packets >= MAX_PACKETS_PER_ACK ?
		       MAX_PACKETS_PER_ACK :
		       rounddown_pow_of_two(packets | 1);
}

/*
 * The AckReq policy. Besides a message's last packet and every few PSNs, it is
 * set on the last packet before the sender stops to wait: for the pacer, for a
 * retransmission's ACK, or to go back to loopback. Unacknowledged, those
 * packets would seem lost. So it is on the last before a change of path.
 *
 * The last packet that fits cwnd is the exception. Its ACK would free an odd
 * piece of the window, whose own last packet would do the same, until the
 * window was sent in crumbs.
 */
static bool wants_ack(const struct sroce_pass *pass,
		      const struct sroce_packet *pkt, u32 end, u32 ack_mask)
{
	const struct sroce_qp *qp = pass->qp;

	return !(pkt->psn & ack_mask) ||
	       (pkt->psn + 1 == end &&
		(sroce_psn_before(pkt->psn, qp->req.next_psn) ||
		 qp->loopback.enabled || qp->req.lanes)) ||
	       sroce_pass_ends_with(pass, pkt);
}

static noinline void pad_request(struct sroce_pass *pass,
				 struct sroce_packet *pkt,
				 const struct sroce_swqe *swqe, bool last)
{
	const struct sroce_send_queue *sq = &pass->qp->sq;

	sroce_pad_packet(
		pass, pkt,
		pass->qp->service | swqe->verb->packet_opcodes[SROCE_FIRST],
		swqe->length,
		!last || sq->fetched - sq->next > 1 || sroce_sq_pending(sq));
}

/* Those after @pkt, but for the last before @end. Returns how many. */
static u32 request_middles(struct sroce_pass *pass,
			   const struct sroce_packet *pkt, u32 end,
			   u32 ack_interval)
{
	u32 first = pkt->psn + 1;
	u32 sent = sroce_run_send_middles(pass, pkt, end - first - 1,
					  ack_interval);
	u32 to_ack = -first & (ack_interval - 1);

	sroce_batching_checksummed(&pass->qp->batching, first + sent);
	if (ack_interval && to_ack < sent)
		sroce_request_time(&pass->qp->req, first + to_ack, false);
	return sent;
}

u32 sroce_request_message(struct sroce_pass *pass, struct sroce_swqe *swqe,
			  u32 psn, u32 end, enum sroce_tx_style style)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	struct sroce_qp *qp = pass->qp;
	bool reliable = sroce_qp_is_reliable(qp);
	u32 ack_mask = packets_per_ack(qp) - 1;
	struct sroce_packet pkt = {
		.qpn = qp->attr.dest_qpn,
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.length = swqe->length,
		.imm = wqe->imm,
	};

	sroce_copy_seek_swqe(pass, swqe,
			     (psn - swqe->first_psn) << qp->mtu_shift);
	for (; psn != end; psn++) {
		u32 offset = (psn - swqe->first_psn) << qp->mtu_shift;
		bool last = psn + 1 == swqe->end_psn;

		pkt.opcode =
			qp->service |
			swqe->verb->packet_opcodes[sroce_place(!offset, last)];
		pkt.psn = psn;
		pkt.payload_len = last ? swqe->length - offset :
					 sroce_qp_mtu(qp);
		pkt.ack_request =
			reliable &&
			(last || wants_ack(pass, &pkt, end, ack_mask));
		pkt.solicited = last && swqe->verb->consumes_receive &&
				wqe->flags & SROCE_SEND_SOLICITED;
		pkt.padding = 0;
		if (style & SROCE_TX_PADS)
			pad_request(pass, &pkt, swqe, last);

		if (!sroce_pass_start_packet(pass, &pkt, style))
			break;
		if (!sroce_copy_from_swqe(pass, swqe, offset,
					  pkt.payload_len)) {
			if (!sroce_qp_is_paging(qp))
				swqe->status = IB_WC_LOC_PROT_ERR;
			break;
		}
		if (!finish_request(pass, psn, psn + 1))
			style = SROCE_TX_PLAIN;
		if (pkt.ack_request)
			sroce_request_time(&qp->req, psn, false);
		if (offset && end - psn > 2 && style & SROCE_TX_JOINS &&
		    sroce_tx_can_run(&pass->tx))
			psn += request_middles(pass, &pkt, end,
					       reliable ? ack_mask + 1 : 0);
	}
	return psn;
}
