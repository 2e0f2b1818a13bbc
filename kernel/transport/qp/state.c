// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reset, flush and failure. */

#include <rdma/ib_mad.h>

#include "event.h"
#include "rq.h"
#include "sq.h"
#include "state.h"

void sroce_qp_discard_recovery(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	sroce_ooo_discard(&qp->req.ooo, qp->port);
	sroce_ooo_discard(&qp->resp.ooo, qp->port);
	sroce_scoreboard_close(&qp->req.scoreboard);
	while (qp->resp.resources.partial_count)
		sroce_partial_replay_free(&qp->resp.resources);
	kfree(qp->req.lanes);
	qp->req.lanes = NULL;
}

void sroce_qp_reset(struct sroce_qp *qp)
{
	enum sroce_batching_mode batching = READ_ONCE(qp->port->link.batching);
	struct sroce_resp_res *slots = qp->resp.resources.slots;

	sroce_qp_set_state(qp, IB_QPS_RESET);
	sroce_sq_reset(&qp->sq);
	sroce_receive_reset(qp);

	qp->attr = (struct sroce_qp_attr){
		.qkey = qp->type == IB_QPT_GSI ? IB_QP1_QKEY : 0,
	};
	qp->peer = (struct sroce_peer){};
	sroce_qp_discard_recovery(qp);
	kfree(qp->req.rd_atomics.end_psns);
	memset(&qp->req, 0, sizeof(qp->req));
	sroce_scoreboard_init(&qp->req.scoreboard);
	memset(&qp->congestion, 0, sizeof(qp->congestion));
	qp->resp = (struct sroce_responder){ .resources.slots = slots };
	INIT_LIST_HEAD(&qp->resp.resources.partials);
	qp->loopback.refused = false;
	qp->flow.sent_bytes = 0;
	qp->rcvd_bytes = 0;
	qp->retransmissions = 0;
	/* Nothing would tell an unreliable QP that its batches are refused. */
	if (batching == SROCE_BATCHING_AUTO && !sroce_qp_is_reliable(qp))
		batching = SROCE_BATCHING_OFF;
	qp->batching = (struct sroce_batching){ .mode = batching };
}

void sroce_qp_flush(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_SQD && qp->announce_drain &&
	    sroce_sq_is_drained(&qp->sq)) {
		qp->announce_drain = false;
		sroce_qp_event(qp, IB_EVENT_SQ_DRAINED);
	}
	if (qp->state == IB_QPS_SQE || qp->state == IB_QPS_ERR)
		sroce_sq_flush(qp);
	if (qp->state == IB_QPS_ERR) {
		sroce_receive_flush(qp);
		sroce_qp_discard_recovery(qp);
	}
}

void sroce_qp_fail_oldest(struct sroce_qp *qp, enum ib_wc_status status)
{
	/* An unreliable QP goes on receiving. */
	bool only_sq = !sroce_qp_is_reliable(qp) && qp->state != IB_QPS_ERR;

	sroce_qp_set_state(qp, only_sq ? IB_QPS_SQE : IB_QPS_ERR);
	sroce_sq_complete(qp, status);
}
