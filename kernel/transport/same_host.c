// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requester's side of the shortcut. execute.c is the responder's. */

#include "../wire/psn.h"
#include "copy.h"
#include "same_host.h"

/* So many bytes cost as much of a pass's budget as one packet. */
#define BYTES_PER_UNIT SZ_4K

bool sroce_same_host_suits(struct sroce_qp *qp, struct sroce_work *work)
{
	return (work->verb->kind == SROCE_VERB_MESSAGE ||
		sroce_work_wqe(work)->opcode == IB_WR_RDMA_READ) &&
	       !sroce_congestion_is_limited(qp);
}

/* Whether it would take our next packet as it comes, and answer to us. */
static bool is_ready_for(const struct sroce_qp *peer, const struct sroce_qp *qp)
{
	lockdep_assert_held(&peer->lock);
	return !peer->dead && sroce_qp_can_receive(peer) &&
	       !peer->resp.failed && !sroce_qp_is_paging(peer) &&
	       peer->service == qp->service && peer->type != IB_QPT_XRC_INI &&
	       peer->mtu_shift == qp->mtu_shift &&
	       peer->attr.dest_qpn == qp->id.value &&
	       ipv6_addr_equal(&peer->flow.path.dst, &qp->flow.path.src) &&
	       ipv6_addr_equal(&peer->flow.path.src, &qp->flow.path.dst) &&
	       !((peer->resp.expected - qp->req.sent) & SROCE_PSN_MASK) &&
	       !sroce_early_any(&peer->resp.early);
}

/* The next @len bytes from @offset on, as one packet of any length. */
static void describe(struct sroce_packet *pkt, const struct sroce_qp *qp,
		     struct sroce_work *work, u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	bool last = offset + len == work->length;
	u32 place = sroce_place(!offset, last);

	*pkt = (struct sroce_packet){
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.length = work->length,
		.imm = wqe->imm,
		.solicited = last && wqe->flags & SROCE_SEND_SOLICITED,
	};
	if (sroce_work_is_answered(work)) {
		place = SROCE_ONLY;
		pkt->addr += offset;
		pkt->length = len;
	} else {
		pkt->payload_len = len;
	}
	pkt->opcode = qp->service | work->verb->packet_opcodes[place];
	pkt->info = sroce_opcodes[pkt->opcode];
}

static bool execute(struct sroce_pass *pass, struct sroce_qp *peer,
		    struct sroce_work *work, u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_work_wqe(work);
	struct sroce_visitor visitor = { .pass = pass };
	struct sroce_qp *qp = pass->qp;
	struct sroce_packet pkt;
	struct sroce_pass host;
	bool done;

	if (wqe->flags & SROCE_SEND_INLINE)
		visitor.inline_data = (const u8 *)wqe->sge + offset;
	sroce_cursor_seek(&pass->cursor, qp->pd, wqe->sge, offset,
			  sroce_work_is_answered(work) ?
				  IB_ACCESS_LOCAL_WRITE :
				  SROCE_ACCESS_LOCAL_READ);
	describe(&pkt, qp, work, offset, len);

	host.qp = peer;
	host.visitor = &visitor;
	/* Whichever side's memory is absent, it is we who wait for it. */
	sroce_cursor_init(&host.cursor, &qp->port->keys, peer->id.value,
			  &qp->fault);
	visitor.engine = len >= SZ_1K ? sroce_copy_begin() : SROCE_CRC_KERNEL;
	done = sroce_responder_serve(&host, &pkt,
				     sroce_psn_count(len, qp->mtu_shift));
	sroce_crc_end(visitor.engine);

	sroce_copy_settle(peer);
	sroce_copy_settle(qp);
	sroce_cursor_release(&host.cursor);
	sroce_qp_flush(peer);
	return done;
}

static void advance(struct sroce_qp *qp, struct sroce_work *work, u32 len)
{
	struct sroce_requester *req = &qp->req;

	sroce_count_add(&qp->port->link, same_host_bytes, len);
	req->sent += sroce_psn_count(len, qp->mtu_shift);
	req->peer_has = req->sent;
	req->acked = req->sent;
	sroce_batching_acked(&qp->batching, req->acked);
	sroce_recovery_progress(qp, 0);
	if (req->sent == work->end_psn)
		sroce_sq_complete(qp, IB_WC_SUCCESS);
}

enum sroce_shortcut sroce_same_host_send(struct sroce_pass *pass,
					 struct sroce_work *work)
{
	struct sroce_qp *qp = pass->qp, *peer;
	u32 offset = (qp->req.sent - work->first_psn) << qp->mtu_shift;
	struct sroce_id *id;
	bool done;
	u32 len;

	lockdep_assert_held(&qp->lock);
	if (qp->req.acked != qp->req.sent || !sroce_pass_spend(pass))
		return SROCE_SHORTCUT_LATER;
	id = sroce_id_find(&qp->port->qps, qp->attr.dest_qpn);
	if (!id || qp->req.detour)
		return SROCE_SHORTCUT_CLOSED;
	len = min(work->length - offset, (pass->budget + 1) * BYTES_PER_UNIT);
	pass->budget -= min(pass->budget, len / BYTES_PER_UNIT);

	peer = container_of(id, struct sroce_qp, id);
	/* The peer's runner may be waiting to change a key that we hold. */
	sroce_cursor_release(&pass->cursor);
	if (!sroce_runner_enter_peer(qp, peer)) {
		pass->unfinished = true;
		return SROCE_SHORTCUT_LATER;
	}
	done = is_ready_for(peer, qp) && execute(pass, peer, work, offset, len);
	sroce_runner_leave_peer(qp, peer);

	if (sroce_qp_is_paging(qp))
		return SROCE_SHORTCUT_LATER;
	qp->req.detour = !done;
	if (!done)
		return SROCE_SHORTCUT_CLOSED;
	/* A QP that is its own peer may just have failed, and flushed it. */
	if (sroce_qp_can_send(qp))
		advance(qp, work, len);
	return SROCE_SHORTCUT_TAKEN;
}
