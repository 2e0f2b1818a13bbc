// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A ring is read here, once for each WQE, and nowhere else. */

#include "../../compat/compat.h"
#include "../../limits.h"
#include "copy.h"
#include "event.h"
#include "rq.h"

static size_t recv_wqe_size(u32 max_sge)
{
	return struct_size_t(struct sroce_recv_wqe, sge, max_sge);
}

int sroce_rq_init(struct sroce_recv_queue *rq, u32 max_wr, u32 max_sge)
{
	spin_lock_init(&rq->post_lock);
	rq->max_sge = max(max_sge, 1U);
	return sroce_ring_init(&rq->ring, max_wr, recv_wqe_size(rq->max_sge));
}

void sroce_rq_destroy(struct sroce_recv_queue *rq)
{
	sroce_ring_destroy(&rq->ring);
}

static void move_recv_wqes(struct sroce_recv_queue *rq, struct sroce_ring *ring,
			   u32 count)
{
	u32 index;

	for (index = rq->tail; index != rq->tail + count; index++)
		memcpy(sroce_ring_entry(ring, index),
		       sroce_ring_entry(&rq->ring, index), ring->stride);
	sroce_ring_set_tail(ring, rq->tail);
	sroce_ring_set_head(ring, index);
	swap(rq->ring, *ring);
}

int sroce_srq_change(struct sroce_srq *srq, struct sroce_ring *ring,
		     const u32 *limit)
{
	struct sroce_recv_queue *rq = &srq->rq;
	unsigned long flags;
	u32 filled, slots;
	int err = -EINVAL;

	spin_lock_bh(&srq->lock);
	spin_lock_irqsave(&rq->post_lock, flags);
	filled = sroce_ring_filled(&rq->ring, rq->tail);
	slots = ring ? ring->slots : rq->ring.slots;
	if (filled <= slots && (limit ? *limit : srq->limit) <= slots) {
		if (ring)
			move_recv_wqes(rq, ring, filled);
		if (limit)
			srq->limit = *limit;
		err = 0;
	}
	spin_unlock_irqrestore(&rq->post_lock, flags);
	spin_unlock_bh(&srq->lock);
	return err;
}

int sroce_receive_init(struct sroce_qp *qp, const struct ib_qp_init_attr *init)
{
	struct sroce_receive *receive = &qp->receive;
	u32 max_sge = qp->rq.max_sge;

	receive->cq = to_sroce_cq(init->recv_cq);
	receive->pd = qp->pd;
	if (qp->type == IB_QPT_XRC_TGT) {
		max_sge = SROCE_MAX_SGE;
	} else if (init->srq) {
		receive->srq = to_sroce_srq(init->srq);
		receive->pd = init->srq->pd;
		max_sge = receive->srq->rq.max_sge;
	}
	receive->has_own_queue = qp->service != SROCE_SERVICE_XRC &&
				 !receive->srq;
	receive->wqe = kmalloc(recv_wqe_size(max_sge), GFP_KERNEL_ACCOUNT);
	return receive->wqe ? 0 : -ENOMEM;
}

void sroce_receive_reset(struct sroce_qp *qp)
{
	qp->rq.tail = sroce_ring_discard(&qp->rq.ring);
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_WANTS_DOORBELL, false);
	qp->receive.held = false;
	qp->receive.last_announced = false;
}

bool sroce_receive_select_srq(struct sroce_qp *qp, u32 srqn)
{
	struct sroce_id *id = sroce_id_find(&qp->port->xrc_srqs, srqn);
	struct sroce_srq *srq = id ? container_of(id, struct sroce_srq, id) :
				     NULL;

	if (srq && srq->ibsrq.ext.xrc.xrcd != qp->xrcd)
		srq = NULL;
	qp->receive.srq = srq;
	qp->receive.cq = srq ? to_sroce_cq(srq->ibsrq.ext.cq) : NULL;
	qp->receive.pd = srq ? srq->ibsrq.pd : NULL;
	qp->pd = qp->receive.pd;
	return srq;
}

static bool take_recv_wqe(struct sroce_recv_queue *rq,
			  struct sroce_receive *receive)
{
	struct sroce_recv_wqe *wqe = receive->wqe;
	const struct sroce_recv_wqe *shared;

	if (!sroce_ring_filled(&rq->ring, rq->tail))
		return false;

	shared = sroce_ring_entry(&rq->ring, rq->tail);
	memcpy(wqe, shared, sizeof(*wqe));
	/* From here on the compiler must read the copy. */
	barrier();
	receive->malformed = wqe->count > rq->max_sge || wqe->reserved;
	if (receive->malformed)
		wqe->count = 0;
	receive->capacity =
		min_t(u64, SROCE_MAX_MESSAGE,
		      sroce_copy_list(wqe->sge, shared->sge, wqe->count));
	receive->held = true;
	sroce_ring_set_tail(&rq->ring, ++rq->tail);
	return true;
}

static bool take_srq_wqe(struct sroce_srq *srq, struct sroce_receive *receive)
{
	struct ib_event event = {
		.device = srq->ibsrq.device,
		.element.srq = &srq->ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};
	bool taken, low;

	spin_lock(&srq->lock);
	taken = take_recv_wqe(&srq->rq, receive);
	low = taken &&
	      sroce_ring_filled(&srq->rq.ring, srq->rq.tail) < srq->limit;
	if (low)
		srq->limit = 0;
	spin_unlock(&srq->lock);

	if (low && srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
	return taken;
}

bool sroce_receive_take(struct sroce_qp *qp)
{
	struct sroce_receive *receive = &qp->receive;

	lockdep_assert_held(&qp->lock);
	if (receive->held)
		return true;
	return receive->srq ? take_srq_wqe(receive->srq, receive) :
			      take_recv_wqe(&qp->rq, receive);
}

void sroce_receive_complete(struct sroce_qp *qp, struct sroce_completion *done,
			    bool solicited)
{
	lockdep_assert_held(&qp->lock);
	qp->receive.held = false;
	done->cqe.wr_id = qp->receive.wqe->wr_id;
	sroce_qp_complete(qp, qp->receive.cq, done, solicited);
}

bool sroce_receive_fail(struct sroce_qp *qp, enum ib_wc_status status)
{
	struct sroce_completion done = {
		.cqe.status = status,
		.cqe.opcode = IB_WC_RECV,
	};

	if (qp->type == IB_QPT_XRC_TGT &&
	    !sroce_receive_select_srq(qp, qp->resp.srqn))
		qp->receive.held = false;
	if (!qp->receive.held)
		return false;
	sroce_qp_count(qp, resp_cqe_error);
	sroce_receive_complete(qp, &done, false);
	return true;
}

void sroce_receive_flush(struct sroce_qp *qp)
{
	u32 left;

	sroce_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
	if (!qp->receive.has_own_queue) {
		if (qp->type != IB_QPT_XRC_INI && !qp->receive.last_announced)
			sroce_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
		qp->receive.last_announced = true;
		return;
	}

	/* What is posted after this count comes with a doorbell. */
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_WANTS_DOORBELL, true);
	left = sroce_ring_filled(&qp->rq.ring, qp->rq.tail);
	while (left-- && sroce_receive_take(qp))
		sroce_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
}
