// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a requester makes of ACKs, NAKs and responses (IBTA volume 1, 9.7.6 to
 * 9.7.8). What they show to be missing is left for recovery.c.
 */

#include "../qp/copy.h"
#include "../qp/hello.h"
#include "../qp/local_ops.h"
#include "../qp/run.h"
#include "../qp/sq.h"
#include "../qp/state.h"
#include "completer.h"
#include "progress.h"
#include "rd_atomic.h"
#include "recovery.h"

void sroce_completer_start(struct sroce_qp *qp)
{
	qp->req.una_psn = qp->req.next_psn;
	qp->req.peer_epsn = qp->req.next_psn;
}

void sroce_completer_on_unreliable(struct sroce_qp *qp,
				   const struct sroce_swqe *swqe)
{
	qp->req.una_psn = qp->req.next_psn;
	if (qp->req.una_psn == swqe->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
}

static void on_una_moved(struct sroce_qp *qp, u32 bytes)
{
	u32 refusals = sroce_batching_acked(&qp->batching, qp->req.una_psn);

	if (unlikely(refusals))
		sroce_count_add(&qp->port->link, batching_refused, refusals);
	sroce_recovery_on_ack(qp, bytes);
}

void sroce_completer_on_loopback(struct sroce_qp *qp,
				 const struct sroce_swqe *swqe)
{
	struct sroce_requester *req = &qp->req;

	req->peer_epsn = req->next_psn;
	req->una_psn = req->next_psn;
	on_una_moved(qp, 0);
	if (req->una_psn == swqe->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
}

/* Moves una_psn to @psn, within the oldest WQE. Returns the bytes freed. */
static u32 advance_una(struct sroce_qp *qp, struct sroce_swqe *swqe, u32 psn)
{
	u32 bytes = sroce_swqe_bytes(swqe, qp->req.una_psn, psn, qp->mtu_shift);

	sroce_ooo_on_in_order(&qp->req.ooo, qp->req.una_psn);
	qp->req.una_psn = psn;
	qp->req.in_flight -= bytes;
	if (psn == swqe->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
	return bytes;
}

/*
 * Most WQEs of a list need no completion. Moves una_psn past such messages, as
 * long as another acknowledged message follows. Returns the bytes freed.
 */
static u32 skip_unsignaled(struct sroce_qp *qp, struct sroce_swqe **oldest)
{
	struct sroce_requester *req = &qp->req;
	struct sroce_swqe *swqe = *oldest;
	u32 payload = 0, bytes;

	if (qp->sq.signal_all || req->una_psn != swqe->first_psn)
		return 0;
	while (!(sroce_swqe_wqe(swqe)->flags & SROCE_SEND_SIGNALED) &&
	       sroce_psn_before(swqe->end_psn, req->peer_epsn)) {
		struct sroce_swqe *next =
			sroce_sq_swqe(&qp->sq, qp->sq.oldest + 1);

		if (next->verb->kind != SROCE_VERB_MESSAGE)
			break;
		payload += swqe->length;
		qp->sq.oldest++;
		swqe = next;
	}
	if (swqe == *oldest)
		return 0;

	bytes = payload +
		(swqe->first_psn - req->una_psn) * SROCE_PACKET_OVERHEAD;
	sroce_ooo_on_in_order(&req->ooo, req->una_psn);
	req->una_psn = swqe->first_psn;
	req->in_flight -= bytes;
	sroce_ring_set_tail(&qp->sq.ring, qp->sq.oldest);
	*oldest = swqe;
	return bytes;
}

/*
 * Moves una_psn past what the peer has executed, as far as the first missing
 * response. The caller has just moved it past @bytes itself.
 */
static void complete_acked(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_requester *req = &qp->req;

	while (req->una_psn != req->peer_epsn) {
		struct sroce_swqe *swqe = sroce_sq_oldest(&qp->sq);

		if (sroce_swqe_is_rd_atomic(swqe))
			break;
		bytes += skip_unsignaled(qp, &swqe);
		bytes += advance_una(
			qp, swqe, sroce_psn_min(req->peer_epsn, swqe->end_psn));
	}
	if (bytes)
		on_una_moved(qp, bytes);
}

/* The peer has executed everything before @psn. */
static void raise_peer_epsn(struct sroce_requester *req, u32 psn)
{
	psn = sroce_psn_min(psn, req->next_psn);
	if (!sroce_psn_before(req->peer_epsn, psn))
		return;
	req->peer_epsn = psn;
	req->sequence_nak = false;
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
		return IB_WC_REM_INV_RD_REQ_ERR;
	}
}

/* A NAK names the request that failed, and acknowledges all before it. */
static void receive_ack(struct sroce_qp *qp, u8 syndrome, u32 psn)
{
	struct sroce_requester *req = &qp->req;
	u8 kind = syndrome & SROCE_AETH_KIND;

	if (kind == SROCE_AETH_ACK)
		psn++;
	raise_peer_epsn(req, psn);
	complete_acked(qp, 0);

	if (syndrome == SROCE_NAK_SEQUENCE) {
		sroce_qp_count(qp, packet_seq_err);
		req->sequence_nak |= psn == req->peer_epsn;
	} else if (kind == SROCE_AETH_NAK) {
		req->fatal_nak = nak_status(syndrome);
		req->fatal_nak_psn = psn;
	}
	if (sroce_psn_before(req->una_psn, psn))
		sroce_recovery_on_overtaken(qp, psn);
	else if (kind == SROCE_AETH_RNR && req->una_psn == psn)
		sroce_recovery_on_rnr_nak(qp, syndrome & SROCE_AETH_VALUE);
}

/*
 * A fatal NAK may overtake the responses before it, so it waits for them. It
 * must not be dropped: the peer has failed, and will not send it again.
 */
static void apply_fatal_nak(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;

	if (sroce_psn_before(req->una_psn, req->fatal_nak_psn))
		return;
	if (req->una_psn == req->fatal_nak_psn && sroce_qp_can_send(qp))
		sroce_qp_fail_oldest(qp, req->fatal_nak);
	req->fatal_nak = 0;
}

/* Placed by its PSN alone: a replay need not start with a FIRST. */
static enum ib_wc_status place_response(struct sroce_pass *pass,
					struct sroce_rx *rx,
					const struct sroce_packet *pkt,
					struct sroce_swqe *swqe, u32 offset)
{
	bool atomic = pkt->info.operation == SROCE_OP_ATOMIC_ACK;
	bool wants_value = swqe->verb->kind == SROCE_VERB_ATOMIC;
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	u32 left = swqe->length - offset;
	struct sroce_qp *qp = pass->qp;
	bool placed;

	if (!sroce_swqe_is_rd_atomic(swqe) || atomic != wants_value ||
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
	struct sroce_requester *req = &qp->req;
	enum ib_wc_status status;
	struct sroce_swqe *swqe;
	u32 end;

	if (psn != req->una_psn) {
		raise_peer_epsn(req, psn);
		complete_acked(qp, 0);
	}
	if (psn != req->una_psn) {
		/* An ACK has claimed it, so it answers no READ. */
		if (sroce_psn_before(psn, req->una_psn)) {
			sroce_qp_count(qp, unexpected_responses);
			return;
		}
		if (!sroce_ooo_add(&req->ooo, qp->port, rx, psn, 1))
			sroce_progress_on_duplicates(qp, 1);
		sroce_recovery_on_ooo_response(qp, psn);
		return;
	}

	swqe = sroce_sq_oldest(&qp->sq);
	status = place_response(pass, rx, pkt, swqe,
				(psn - swqe->first_psn) << qp->mtu_shift);
	if (sroce_qp_is_paging(qp))
		return;
	if (status != IB_WC_SUCCESS) {
		sroce_qp_fail_oldest(qp, status);
		return;
	}

	/* Any of its responses shows that the peer has had the whole request. */
	end = sroce_rd_atomic_end(&req->rd_atomics, 0);
	raise_peer_epsn(req, end);
	if (++psn != end && rx->left) {
		struct sroce_packet last = *pkt;

		psn += sroce_run_place_middles(
			pass, rx, &last,
			sroce_psn_min(end, req->next_psn) - psn);
	}
	if (sroce_skb_cb(rx->skb)->checksummed) {
		sroce_batching_responded(&qp->batching, req->una_psn, psn);
		sroce_gbn_on_checksummed_response(&req->gbn);
	}
	req->rd_atomics.oldest_begun = true;
	if (psn == end)
		sroce_rd_atomic_retire(&req->rd_atomics);
	complete_acked(qp, advance_una(qp, swqe, psn));
}

/* Some syndromes are reserved, and only a packet of its own carries a NAK. */
static bool syndrome_is_valid(const struct sroce_packet *pkt)
{
	u8 kind;

	if (!(pkt->info.traits & SROCE_HAS_AETH))
		return true;
	kind = pkt->syndrome & SROCE_AETH_KIND;
	if (likely(kind == SROCE_AETH_ACK))
		return true;
	return pkt->info.operation == SROCE_OP_ACK &&
	       (kind == SROCE_AETH_RNR ||
		(kind == SROCE_AETH_NAK &&
		 pkt->syndrome <= SROCE_NAK_INVALID_RD_REQUEST));
}

void sroce_completer_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	u32 psn = sroce_psn_expand(pkt->psn, qp->req.una_psn);
	bool ack = pkt->info.operation == SROCE_OP_ACK;

	lockdep_assert_held(&qp->lock);
	if (!syndrome_is_valid(pkt)) {
		sroce_qp_count(qp, malformed_packets);
		return;
	}
	/* Past this check, the PSN belongs to a WQE that is in the queue. */
	if (psn - qp->req.una_psn >= qp->req.next_psn - qp->req.una_psn) {
		sroce_qp_count(qp, unexpected_responses);
		if (!ack) {
			sroce_gap_on_duplicate(&qp->req.ooo.gap, psn,
					       sroce_now());
			sroce_progress_on_duplicates(qp, 1);
		}
	} else if (ack) {
		receive_ack(qp, pkt->syndrome, psn);
	} else {
		receive_response(pass, rx, pkt, psn);
	}
	if (unlikely(qp->req.fatal_nak))
		apply_fatal_nak(qp);
}

/* Replaces the PSNs that the peer is known to hold. */
static void read_sack_ranges(struct sroce_requester *req, struct sroce_rx *rx,
			     const struct sroce_sack *sack, u32 epsn)
{
	struct sroce_scoreboard *sb = &req->scoreboard;
	struct sroce_psn_range range = { .end = epsn };
	u8 bytes[SROCE_SACK_RANGE_LEN];
	u32 psns = 0, i;

	sroce_psn_set_clear(&sb->held);
	for (i = 0; i < sack->ranges; i++) {
		sroce_reader_copy(&rx->reader, bytes, sizeof(bytes));
		range = sroce_sack_range_parse(bytes, range.end);
		if (range.first == range.end ||
		    sroce_psn_before(req->next_psn, range.end))
			break;
		sroce_psn_set_add(&sb->held, range.first, range.end);
		psns += range.end - range.first;
	}
	sb->truncated = sack->flags & SROCE_SACK_TRUNCATED ||
			sb->held.psns != psns;
	sb->not_ready = sack->flags & SROCE_SACK_NOT_READY;
	sb->serial = sack->serial;
}

/* Each says all that the peer knows, so only the newest counts. */
void sroce_completer_receive_sack(struct sroce_qp *qp, struct sroce_rx *rx,
				  const struct sroce_packet *pkt)
{
	struct sroce_requester *req = &qp->req;
	u32 epsn = sroce_psn_expand(pkt->psn, req->una_psn);
	u8 bytes[SROCE_SACK_LEN];
	struct sroce_sack sack;

	lockdep_assert_held(&qp->lock);
	sroce_rx_read_start(rx, pkt, bytes, sizeof(bytes));
	if (!sroce_sack_parse(&sack, bytes, pkt->payload_len)) {
		sroce_qp_count(qp, malformed_packets);
		return;
	}
	if (!sroce_qp_can_send(qp) || sroce_psn_before(epsn, req->una_psn) ||
	    sroce_psn_before(sroce_rd_atomic_requested_end(req), epsn)) {
		sroce_qp_count(qp, unexpected_responses);
		return;
	}
	sroce_hello_answered(&qp->peer);
	if (req->scoreboard.open &&
	    (s32)(sack.serial - req->scoreboard.serial) <= 0)
		return;
	read_sack_ranges(req, rx, &sack, epsn);
	raise_peer_epsn(req, epsn);
	complete_acked(qp, 0);
	sroce_progress_on_sack(qp, &sack);
	if (unlikely(req->fatal_nak))
		apply_fatal_nak(qp);
}
