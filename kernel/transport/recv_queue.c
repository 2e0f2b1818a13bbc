// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring is read here, once for each WQE, and nowhere else. */

#include "../limits.h"
#include "copy.h"
#include "qp.h"

int sroce_rq_init(struct sroce_recv_queue *rq, u32 *max_wr, u32 *max_sge)
{
	int err;

	spin_lock_init(&rq->post_lock);
	rq->max_sge = max(*max_sge, 1U);
	err = sroce_ring_init(&rq->ring, *max_wr,
			      struct_size_t(struct sroce_recv_wqe, sge,
					    rq->max_sge));
	*max_wr = rq->ring.slots;
	*max_sge = rq->max_sge;
	return err;
}

void sroce_rq_destroy(struct sroce_recv_queue *rq)
{
	sroce_ring_destroy(&rq->ring);
}

bool sroce_receive_take(struct sroce_qp *qp)
{
	struct sroce_receive *receive = &qp->receive;
	struct sroce_recv_wqe *wqe = receive->wqe;
	struct sroce_recv_queue *rq = &qp->rq;
	const struct sroce_recv_wqe *shared;

	lockdep_assert_held(&qp->lock);
	if (receive->held)
		return true;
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

void sroce_receive_complete(struct sroce_qp *qp, struct sroce_completion *done,
			    bool solicited)
{
	lockdep_assert_held(&qp->lock);
	qp->receive.held = false;
	done->cqe.wr_id = qp->receive.wqe->wr_id;
	sroce_qp_complete(qp, qp->receive.cq, done, solicited);
}

void sroce_receive_fail(struct sroce_qp *qp, enum ib_wc_status status)
{
	struct sroce_completion done = {
		.cqe.status = status,
		.cqe.opcode = IB_WC_RECV,
	};

	sroce_qp_count(qp, resp_cqe_error);
	sroce_receive_complete(qp, &done, false);
}

void sroce_receive_flush(struct sroce_qp *qp)
{
	u32 left;

	/* What is posted after this count comes with a doorbell. */
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_WANTS_DOORBELL, true);
	left = qp->receive.held + sroce_ring_filled(&qp->rq.ring, qp->rq.tail);
	while (left-- && sroce_receive_take(qp))
		sroce_receive_fail(qp, IB_WC_WR_FLUSH_ERR);
}
