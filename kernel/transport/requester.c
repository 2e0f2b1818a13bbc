// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a connected QP's requests. What a packet holds follows from its PSN, so
 * a repair and new work are built alike.
 */

#include "../compat/compat.h"
#include "../wire/psn.h"
#include "copy.h"
#include "same_host.h"

/* A window holds at least this many packets that ask for an ACK. */
#define ACKS_PER_WINDOW 4
#define MAX_PACKETS_PER_ACK 64

void sroce_requester_start(struct sroce_qp *qp, u32 psn)
{
	qp->req.acked = psn;
	qp->req.peer_has = psn;
	qp->req.sent = psn;
	qp->batching.last_end = psn;
	sroce_recovery_start(qp);
}

bool sroce_requester_awaits_answer(struct sroce_qp *qp)
{
	return sroce_work_is_answered(sroce_sq_work(&qp->sq, qp->sq.oldest));
}

u32 sroce_requester_missing(struct sroce_qp *qp)
{
	struct sroce_requester *req = &qp->req;
	u32 end;

	if (!sroce_requester_awaits_answer(qp))
		return 1;
	end = sroce_requester_read_end(req, 0);
	return clamp(sroce_early_first(&req->early, end) - req->acked, 1U,
		     end - req->acked);
}

static void describe_answered(struct sroce_packet *pkt,
			      const struct sroce_send_wqe *wqe)
{
	switch (wqe->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
		pkt->compare = wqe->rdma.compare_add;
		pkt->swap_add = wqe->rdma.swap;
		break;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		pkt->swap_add = wqe->rdma.compare_add;
		break;
	case IB_WR_ATOMIC_WRITE:
		pkt->length = SROCE_ATOMIC_LEN;
		pkt->payload_len = SROCE_ATOMIC_LEN;
		break;
	case IB_WR_FLUSH:
		pkt->length = wqe->rdma.flush_length;
		pkt->flush_type = wqe->rdma.flush_type;
		pkt->flush_level = wqe->rdma.flush_level;
		break;
	}
}

/* The one packet that asks for the responses from @psn to @end. */
static bool send_answered(struct sroce_pass *pass, struct sroce_work *work,
			  u32 psn, u32 end, enum sroce_tx_style style)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	struct sroce_qp *qp = pass->qp;
	u32 offset = (psn - work->first_psn) << qp->mtu_shift;
	struct sroce_packet pkt = {
		.opcode = qp->service | work->verb->packet_opcodes[SROCE_ONLY],
		.ack_request = true,
		.qpn = qp->attr.dest_qpn,
		.psn = psn,
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr + offset,
		.rkey = wqe->rdma.rkey,
		.length = min(work->length - offset, (end - psn)
							     << qp->mtu_shift),
	};

	/* The checksum invites the responder to batch (batching.c). */
	if (style == SROCE_TX_BATCHED && end - psn > 1)
		style = SROCE_TX_CHECKSUMMED;
	describe_answered(&pkt, wqe);
	if (!sroce_pass_start_packet(pass, &pkt, style))
		return false;
	if (pkt.payload_len)
		sroce_tx_append(&pass->tx, &wqe->rdma.compare_add,
				pkt.payload_len);

	if (sroce_tx_finish(&pass->tx) || style == SROCE_TX_CHECKSUMMED)
		sroce_batching_sent(&qp->batching, psn, end, pass->tx.packets);
	return true;
}

static u32 packets_per_ack(const struct sroce_qp *qp)
{
	u32 packets =
		(qp->recovery.window.size >> qp->mtu_shift) / ACKS_PER_WINDOW;

	return packets >= MAX_PACKETS_PER_ACK ?
		       MAX_PACKETS_PER_ACK :
		       rounddown_pow_of_two(packets | 1);
}

/*
 * The packets of a SEND or WRITE from @psn to @end, or as many as may go.
 * Returns where it stopped. A key that has gone shows in the work's status.
 */
static u32 send_message(struct sroce_pass *pass, struct sroce_work *work,
			u32 psn, u32 end, enum sroce_tx_style style)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	struct sroce_qp *qp = pass->qp;
	bool reliable = sroce_qp_is_reliable(qp);
	u32 ack_mask = packets_per_ack(qp) - 1;
	struct sroce_packet pkt = {
		.qpn = qp->attr.dest_qpn,
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.length = work->length,
		.imm = wqe->imm,
	};

	sroce_copy_seek_work(pass, work,
			     (psn - work->first_psn) << qp->mtu_shift);
	for (; psn != end; psn++) {
		u32 offset = (psn - work->first_psn) << qp->mtu_shift;
		bool last = psn + 1 == work->end_psn;

		pkt.opcode =
			qp->service |
			work->verb->packet_opcodes[sroce_place(!offset, last)];
		pkt.psn = psn;
		pkt.payload_len = last ? work->length - offset :
					 sroce_qp_mtu(qp);
		/*
		 * What a pause follows must be answered, or it would seem lost.
		 * Not so the window's edge: each such ACK would split it finer.
		 */
		pkt.ack_request = reliable &&
				  (last || !(psn & ack_mask) ||
				   (psn + 1 == end && (qp->recovery.repairing ||
						       qp->same_host)) ||
				   sroce_pass_ends_with(pass, &pkt));
		pkt.solicited = last && work->verb->consumes_receive &&
				wqe->flags & SROCE_SEND_SOLICITED;

		if (!sroce_pass_start_packet(pass, &pkt, style))
			break;
		if (!sroce_copy_from_work(pass, work, offset,
					  pkt.payload_len)) {
			if (!sroce_qp_is_paging(qp))
				work->status = IB_WC_LOC_PROT_ERR;
			break;
		}
		if (sroce_tx_finish(&pass->tx))
			sroce_batching_sent(&qp->batching, psn, psn + 1,
					    pass->tx.packets);
		if (pkt.ack_request && !qp->recovery.timed_at &&
		    !qp->recovery.repairing)
			sroce_recovery_time(qp, psn);
	}
	return psn;
}

static u32 earlier(u32 a, u32 b)
{
	return sroce_psn_before(a, b) ? a : b;
}

static u32 end_of_read_at(const struct sroce_requester *req, u32 psn)
{
	u32 nth = 0;

	while (nth + 1 < req->reads &&
	       !sroce_psn_before(psn, sroce_requester_read_end(req, nth)))
		nth++;
	return sroce_requester_read_end(req, nth);
}

/* Resends some of one work's PSNs from @psn on. Returns where it stopped. */
static u32 resend(struct sroce_pass *pass, struct sroce_work *work, u32 psn,
		  u32 limit)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_recovery *r = &qp->recovery;
	enum sroce_tx_style style = qp->batching.mode == SROCE_BATCHING_ON ?
					    SROCE_TX_BATCHED :
					    SROCE_TX_PLAIN;
	u32 end, packets;

	if (sroce_work_is_answered(work)) {
		end = end_of_read_at(&qp->req, psn);
		/* Only a request that the peer has had may be repeated in part. */
		if (psn == qp->req.acked &&
		    sroce_psn_before(psn, qp->req.peer_has))
			end = earlier(end, r->end);
		packets = send_answered(pass, work, psn, end, style);
		end = packets ? end : psn;
	} else {
		end = send_message(pass, work, psn,
				   earlier(work->end_psn, limit), style);
		packets = end - psn;
	}
	if (!packets)
		return psn;

	sroce_count_add(&qp->port->link, retransmitted_packets, packets);
	r->retransmissions += packets;
	if (sroce_batching_resent(&qp->batching, qp->req.acked, end))
		sroce_qp_count(qp, batching_refused);
	if (sroce_psn_before(r->end, end))
		r->end = end;
	if (!r->started_at)
		r->started_at = sroce_now();
	return end;
}

/* Returns whether all of the repair has left. */
static bool send_repair(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_recovery *r = &qp->recovery;
	u32 window_end = qp->req.acked + r->window.size / r->window.packet;

	/* What was about to be resent may have arrived after all. */
	if (!sroce_psn_before(qp->req.acked, r->next)) {
		r->next = qp->req.acked;
		r->work = qp->sq.oldest;
	}
	while (sroce_psn_before(r->next, r->end)) {
		struct sroce_work *work = sroce_sq_work(&qp->sq, r->work);
		u32 from = r->next;

		if (from == work->end_psn) {
			r->work++;
			continue;
		}
		if (!sroce_psn_before(from, window_end))
			return false;
		if (work->status == IB_WC_SUCCESS)
			r->next = resend(pass, work, from,
					 earlier(r->end, window_end));
		if (work->status != IB_WC_SUCCESS && r->work == qp->sq.oldest)
			sroce_qp_fail_oldest(qp, work->status);
		if (r->next == from || work->status != IB_WC_SUCCESS ||
		    sroce_qp_is_paging(qp))
			return false;
	}
	return true;
}

/*
 * A lost READ request holds up all behind it, so it does not wait for the gaps
 * in front of it to be repaired. Should it be lost again, a probe finds that.
 */
static void resend_lacking_request(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	u32 psn = qp->req.peer_has, index = qp->sq.oldest;
	struct sroce_work *work = sroce_sq_work(&qp->sq, index);

	while (!sroce_psn_before(psn, work->end_psn) &&
	       index + 1 != qp->sq.fetched)
		work = sroce_sq_work(&qp->sq, ++index);
	if (!sroce_work_is_answered(work) ||
	    !send_answered(pass, work, psn, end_of_read_at(&qp->req, psn),
			   SROCE_TX_PLAIN))
		return;
	qp->req.peer_lacks = false;
	/* Its responses would seem to have taken all this time. */
	qp->recovery.timed_at = 0;
	qp->batching.watching = false;
	sroce_qp_count(qp, retransmitted_packets);
	qp->recovery.retransmissions++;
}

static struct sroce_work *next_work(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_work *work;

	if (qp->sq.next != qp->sq.fetched)
		return sroce_sq_work(&qp->sq, qp->sq.next);

	work = sroce_sq_fetch(pass);
	if (work) {
		/* Earlier work has all been sent, or has failed short of its end. */
		work->first_psn = qp->req.sent;
		work->end_psn = qp->req.sent;
		if (work->verb->kind != SROCE_VERB_LOCAL)
			work->end_psn +=
				sroce_psn_count(work->length, qp->mtu_shift);
	}
	return work;
}

/* Nothing slows a READ's responses down, so it is asked for by the window. */
static u32 ask(struct sroce_pass *pass, struct sroce_work *work,
	       enum sroce_tx_style style)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 piece =
		rounddown_pow_of_two(qp->recovery.window.size >> qp->mtu_shift);
	u32 end = req->sent + min(work->end_psn - req->sent, piece);

	if (req->reads >= qp->attr.max_reads_out ||
	    !send_answered(pass, work, req->sent, end, style))
		return req->sent;
	req->read_ends[(req->oldest_read + req->reads++) & req->read_mask] =
		end;
	if (!qp->recovery.timed_at && !qp->recovery.repairing)
		sroce_recovery_time(qp, req->sent);
	return end;
}

/* Sends what the window has room for. Returns whether it may go on. */
static bool send_new(struct sroce_pass *pass, struct sroce_work *work)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_requester *req = &qp->req;
	u32 room = sroce_recovery_limit(&qp->recovery) - req->in_flight;
	enum sroce_tx_style style =
		sroce_batching_allowed(&qp->batching, qp->recovery.repairing) ?
			SROCE_TX_BATCHED :
			SROCE_TX_PLAIN;
	u32 from = req->sent, end = work->end_psn;

	if (qp->same_host && sroce_same_host_suits(qp, work)) {
		enum sroce_shortcut way = sroce_same_host_send(pass, work);

		if (way != SROCE_SHORTCUT_CLOSED)
			return way == SROCE_SHORTCUT_TAKEN;
		/* One packet finds out why, and the rest may wait for that. */
		end = from + 1;
	}

	if (sroce_work_is_answered(work)) {
		req->sent = ask(pass, work, style);
	} else {
		if (sroce_work_bytes(work, from, end, qp->mtu_shift) > room)
			end = from +
			      DIV_ROUND_UP(room, qp->recovery.window.packet);
		req->sent = send_message(pass, work, from,
					 earlier(end, work->end_psn), style);
	}
	req->detour &= req->sent == from;
	if (req->sent == work->end_psn)
		qp->sq.next++;

	if (sroce_qp_is_reliable(qp)) {
		req->in_flight +=
			sroce_work_bytes(work, from, req->sent, qp->mtu_shift);
	} else {
		req->acked = req->sent;
		if (req->sent == work->end_psn)
			sroce_sq_complete(qp, IB_WC_SUCCESS);
	}
	return (req->sent != from || work->status != IB_WC_SUCCESS) &&
	       !sroce_qp_is_paging(qp);
}

/* A key that earlier work uses is needed until that work is complete. */
static bool fenced(const struct sroce_qp *qp, struct sroce_work *work)
{
	if (!(sroce_work_wqe(work)->flags & SROCE_SEND_FENCE))
		return false;
	if (work->verb->kind == SROCE_VERB_LOCAL)
		return qp->sq.next != qp->sq.oldest;
	return qp->req.reads && qp->req.sent == work->first_psn;
}

static bool run_local(struct sroce_pass *pass, struct sroce_work *work)
{
	struct sroce_send_queue *sq = &pass->qp->sq;

	if (!sroce_pass_spend(pass))
		return false;
	work->status = sroce_local_execute(pass, work);
	work->done = work->status == IB_WC_SUCCESS;
	if (work->done && sq->next++ == sq->oldest)
		sroce_sq_complete(pass->qp, IB_WC_SUCCESS);
	return true;
}

/* Whatever stops this brings the runner back when it has changed. */
void sroce_requester_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_recovery *r = &qp->recovery;
	struct sroce_work *work;

	lockdep_assert_held(&qp->lock);
	if (r->rnr_waiting)
		return;
	if (unlikely(qp->req.peer_lacks) && r->peer_keeps &&
	    qp->req.peer_has != qp->req.acked)
		resend_lacking_request(pass);
	/* New packets are wasted on a peer that will throw them away. */
	if (unlikely(r->repairing) &&
	    (!send_repair(pass) ||
	     (!r->peer_keeps && r->cause == SROCE_CAUSE_NAK && r->length == 1)))
		return;

	while (sroce_qp_can_send(qp)) {
		r->window_full = qp->req.in_flight >= sroce_recovery_limit(r);
		work = r->window_full ? NULL : next_work(pass);
		if (!work)
			return;
		if (work->status != IB_WC_SUCCESS) {
			/* Completions keep their order, errors included. */
			if (qp->sq.next == qp->sq.oldest)
				sroce_qp_fail_oldest(qp, work->status);
			return;
		}
		if (fenced(qp, work) || !(work->verb->kind == SROCE_VERB_LOCAL ?
						  run_local(pass, work) :
						  send_new(pass, work)))
			return;
	}
}
