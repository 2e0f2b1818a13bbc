// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's state, its asynchronous events and its completions. */

#include "copy.h"
#include "event.h"

void sroce_qp_set_state(struct sroce_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	qp->state = state;
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_CLOSED,
			    state < IB_QPS_RTS);
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_CLOSED,
			    state == IB_QPS_RESET ||
				    !qp->receive.has_own_queue);
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_WANTS_DOORBELL, true);
}

void sroce_qp_event(struct sroce_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp->device,
		.element.qp = qp->ibqp,
		.event = type,
	};

	lockdep_assert_held(&qp->lock);
	if (qp->ibqp->event_handler)
		qp->ibqp->event_handler(&event, qp->ibqp->qp_context);
}

void sroce_qp_complete(struct sroce_qp *qp, struct sroce_cq *cq,
		       struct sroce_completion *done, bool solicited)
{
	sroce_copy_flush_mmio(qp);
	done->qp = qp->ibqp;
	done->cqe.qpn = qp->id.value;
	if (likely(sroce_cq_post(cq, done, solicited)))
		return;

	sroce_qp_count(qp, cq_overruns);
	if (qp->state != IB_QPS_ERR) {
		sroce_qp_set_state(qp, IB_QPS_ERR);
		sroce_qp_event(qp, IB_EVENT_QP_FATAL);
	}
}
