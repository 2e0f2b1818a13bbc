// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets up both sides of a loopback copy, and does what the peer's runner would. */

#include "../../mem/ascending.h"
#include "copy.h"
#include "peer_pass.h"
#include "state.h"

bool sroce_peer_expects(const struct sroce_qp *peer, const struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	lockdep_assert_held(&peer->lock);
	return !peer->dead && sroce_qp_can_receive(peer) &&
	       peer->service == qp->service && peer->type != IB_QPT_XRC_INI &&
	       peer->mtu_shift == qp->mtu_shift &&
	       peer->attr.dest_qpn == qp->id.value &&
	       ipv6_addr_equal(&peer->flow.path.dst, &qp->flow.path.src) &&
	       ipv6_addr_equal(&peer->flow.path.src, &qp->flow.path.dst) &&
	       !((peer->resp.epsn - qp->req.next_psn) & SROCE_PSN_MASK);
}

void sroce_peer_pass_begin(struct sroce_peer_pass *theirs,
			   struct sroce_pass *runner, struct sroce_qp *peer,
			   struct sroce_fault *fault, struct sroce_swqe *swqe,
			   u32 offset, u32 len)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	lockdep_assert_held(&runner->qp->lock);
	lockdep_assert_held(&peer->lock);
	theirs->requester = (struct sroce_loopback_peer){
		.pass = runner,
		.runner = runner,
		.len = len,
		.engine = len > SROCE_ASCENDING_LEN ? sroce_crc_begin() :
						      SROCE_CRC_KERNEL,
	};
	if (wqe->flags & SROCE_SEND_INLINE)
		theirs->requester.inline_data = (const u8 *)wqe->sge + offset;
	sroce_cursor_seek(&runner->cursor, runner->qp->pd, wqe->sge, offset,
			  sroce_swqe_is_rd_atomic(swqe) ?
				  IB_ACCESS_LOCAL_WRITE :
				  SROCE_ACCESS_LOCAL_READ);

	theirs->pass.qp = peer;
	theirs->pass.peer = &theirs->requester;
	sroce_cursor_init(&theirs->pass.cursor, &peer->port->keys,
			  peer->id.value, fault);
}

void sroce_peer_pass_end(struct sroce_peer_pass *theirs)
{
	struct sroce_qp *qp = theirs->requester.runner->qp;
	struct sroce_qp *peer = theirs->pass.qp;

	sroce_crc_end(theirs->requester.engine);
	if (unlikely(theirs->requester.runner->deadline))
		sroce_copy_check_device_time(theirs->requester.runner);
	sroce_copy_flush_mmio(peer);
	sroce_copy_flush_mmio(qp);
	sroce_cursor_release(&theirs->pass.cursor);
	sroce_qp_flush(peer);
	/* The fault holds a pager, and the peer may die before its next pass. */
	if (peer != qp && sroce_qp_is_paging(peer)) {
		sroce_backlog_stall(&peer->backlog, peer->port);
		sroce_schedule_fault(&peer->schedule);
	}
}
