// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs a request on the peer's responder, as one packet of any length. */

#include "loopback.h"
#include "qp/congestion.h"
#include "qp/cross_link.h"
#include "qp/lock.h"
#include "qp/operands.h"
#include "qp/peer_pass.h"
#include "responder/sequence.h"

/* So many bytes cost as much of a pass's budget as one packet. */
#define BYTES_PER_UNIT SZ_4K

/* NULL while another link's port is closed to us. */
static struct sroce_port *port_of_peer(const struct sroce_qp *qp)
{
	return qp->loopback.peer_port ? sroce_cross_link_peer_port(qp) :
					qp->port;
}

bool sroce_loopback_suits(struct sroce_qp *qp, struct sroce_swqe *swqe)
{
	/* The search comes before any packet, whatever the first WQE is. */
	if (unlikely(qp->loopback.searching))
		return true;
	return sroce_swqe_wqe(swqe)->opcode != IB_WR_RDMA_READ_WITH_INV &&
	       !sroce_congestion_is_limited(qp) && port_of_peer(qp);
}

/* Whether it would take @swqe's next packet as it comes, and answer to us. */
static bool peer_is_ready(const struct sroce_qp *peer,
			  const struct sroce_qp *qp,
			  const struct sroce_swqe *swqe)
{
	/* A READ's bytes count against the limits of the side that has them. */
	if (swqe->verb->kind == SROCE_VERB_READ &&
	    sroce_congestion_is_limited(peer))
		return false;
	return sroce_peer_expects(peer, qp) && !peer->resp.failed &&
	       !sroce_qp_is_paging(peer) && sroce_ooo_is_empty(&peer->resp.ooo);
}

/* The next @len bytes from @offset on. */
static void describe_request(struct sroce_packet *pkt,
			     const struct sroce_qp *qp, struct sroce_swqe *swqe,
			     u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	bool last = offset + len == swqe->length;
	u32 place = sroce_place(!offset, last);

	*pkt = (struct sroce_packet){
		.srqn = wqe->srqn,
		.addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.length = swqe->length,
		.imm = wqe->imm,
		.solicited = last && wqe->flags & SROCE_SEND_SOLICITED,
	};
	if (sroce_swqe_is_rd_atomic(swqe)) {
		place = SROCE_ONLY;
		pkt->addr += offset;
		pkt->length = len;
		sroce_set_operands(pkt, wqe);
	} else {
		pkt->payload_len = len;
	}
	pkt->opcode = qp->service | swqe->verb->packet_opcodes[place];
	pkt->info = sroce_opcodes[pkt->opcode];
}

static bool execute_on_peer(struct sroce_pass *pass, struct sroce_qp *peer,
			    struct sroce_swqe *swqe, u32 offset, u32 len)
{
	struct sroce_qp *qp = pass->qp;
	/*
	 * Within a device, we wait for either side's absent memory. Another link
	 * waits for its own, or a page of its could keep ours from being removed.
	 */
	struct sroce_fault *fault = peer->port == qp->port ? &qp->fault :
							     &peer->fault;
	struct sroce_peer_pass theirs;
	struct sroce_packet pkt;
	bool done;

	describe_request(&pkt, qp, swqe, offset, len);
	sroce_peer_pass_begin(&theirs, pass, peer, fault, swqe, offset, len);
	done = sroce_responder_loopback(&theirs.pass, &pkt,
					sroce_psn_count(len, qp->mtu_shift));
	sroce_peer_pass_end(&theirs);
	if (done && sroce_swqe_is_rd_atomic(swqe))
		sroce_qp_count_copy(peer, qp, len);
	else if (done)
		sroce_qp_count_copy(qp, peer, len);
	return done;
}

static enum sroce_loopback_result search_other_links(struct sroce_pass *pass)
{
	if (sroce_cross_link_search(pass))
		return SROCE_LOOPBACK_AGAIN;
	pass->unfinished = true;
	return SROCE_LOOPBACK_LATER;
}

static struct sroce_qp *find_peer(const struct sroce_qp *qp)
{
	struct sroce_port *port = port_of_peer(qp);

	return port ? sroce_qp_find(port, qp->attr.dest_qpn) : NULL;
}

enum sroce_loopback_result sroce_loopback_execute(struct sroce_pass *pass,
						  struct sroce_swqe *swqe,
						  u32 *psns)
{
	struct sroce_qp *qp = pass->qp, *peer;
	u32 offset = (qp->req.next_psn - swqe->first_psn) << qp->mtu_shift;
	bool done;
	u32 len;

	lockdep_assert_held(&qp->lock);
	if (unlikely(qp->loopback.searching))
		return search_other_links(pass);
	if (qp->req.una_psn != qp->req.next_psn || !sroce_pass_spend(pass))
		return SROCE_LOOPBACK_LATER;
	peer = find_peer(qp);
	if (!peer || qp->loopback.refused)
		return SROCE_LOOPBACK_REFUSED;
	len = min(swqe->length - offset, (pass->budget + 1) * BYTES_PER_UNIT);
	len = min_not_zero(len, qp->loopback.max_len);
	pass->budget -= min(pass->budget, len / BYTES_PER_UNIT);

	/* The peer's runner may be waiting to change a key that we hold. */
	sroce_cursor_release(&pass->cursor);
	if (!sroce_qp_trylock_peer(qp, peer)) {
		pass->unfinished = true;
		return SROCE_LOOPBACK_LATER;
	}
	done = peer_is_ready(peer, qp, swqe) &&
	       execute_on_peer(pass, peer, swqe, offset, len);
	sroce_qp_unlock_peer(qp, peer);

	if (sroce_qp_is_paging(qp))
		return SROCE_LOOPBACK_LATER;
	if (!done && qp->loopback.max_len && len > qp->loopback.max_len)
		return SROCE_LOOPBACK_AGAIN;
	qp->loopback.refused = !done;
	if (!done)
		return SROCE_LOOPBACK_REFUSED;
	/* A QP that is its own peer may just have failed, and flushed it. */
	if (!sroce_qp_can_send(qp))
		return SROCE_LOOPBACK_LATER;
	sroce_count_add(&qp->port->link, same_host_bytes, len);
	*psns = sroce_psn_count(len, qp->mtu_shift);
	return SROCE_LOOPBACK_DONE;
}
