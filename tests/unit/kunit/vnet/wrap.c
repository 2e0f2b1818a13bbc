// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Knows where the transport keeps each counter. A new one belongs here. */

#include "transport/qp/sq.h"
#include "wrap.h"

u32 wrap_choose_psn(void)
{
	u32 wrap = ONE_OF(BIT(24), BIT(31), 0);

	return wrap - 1 - vnet_random(WRAP_MAX_PACKETS);
}

static u32 last_indices(void)
{
	return U32_MAX - vnet_random(WRAP_MAX_MESSAGES);
}

static u32 move_ring(struct sroce_ring *ring)
{
	u32 index = last_indices();

	sroce_ring_set_head(ring, index);
	sroce_ring_set_tail(ring, index);
	return index;
}

void wrap_approach(struct endpoint *end)
{
	struct sroce_qp *qp = end->qp;

	sroce_qp_lock(qp);
	move_ring(&qp->sq.ring);
	sroce_sq_reset(&qp->sq);
	qp->rq.tail = move_ring(&qp->rq.ring);
	end->cq.head = move_ring(&end->cq.ring);

	qp->req.rd_atomics.oldest = last_indices();
	qp->resp.resources.end = last_indices();
	qp->resp.resources.unsent = qp->resp.resources.end;
	qp->resp.sack.serial = U32_MAX - 1;
	qp->req.scoreboard.serial = U32_MAX - 1;
	qp->resp.sack.duplicates = U16_MAX - 1;
	qp->req.scoreboard.duplicates = U16_MAX - 1;
	qp->req.scoreboard.repairs_sent = last_indices();
	qp->resp.msn = ONE_OF(BIT(24), 0);
	qp->resp.msn += last_indices();
	qp->flow.ip_id = U16_MAX - vnet_random(WRAP_MAX_PACKETS);
	sroce_qp_unlock_and_run(qp);
}

void wrap_leap(struct endpoint *from, struct endpoint *to, u32 psn)
{
	from->qp->req.una_psn = psn;
	from->qp->req.peer_epsn = psn;
	from->qp->req.next_psn = psn;
	to->qp->resp.epsn = psn;
}
