// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Hands each attribute to the part of the transport that it belongs to. */

#include "../../net/queue_table.h"
#include "../qp/congestion.h"
#include "../qp/cross_link.h"
#include "../qp/event.h"
#include "../qp/hello.h"
#include "../qp/lock.h"
#include "../qp/state.h"
#include "../requester/send.h"
#include "../responder/resources.h"
#include "../responder/sequence.h"
#include "qp_modify.h"

int sroce_qp_change_prepare(struct sroce_qp *qp, struct sroce_qp_change *change)
{
	const struct ib_qp_attr *attr = change->attr;

	if (change->mask & IB_QP_AV) {
		struct sroce_local_queue *queue =
			sroce_local_queue_get(&qp->port->link, &change->path);

		if (IS_ERR(queue))
			return PTR_ERR(queue);
		change->local_queue = queue;
	}
	/* As on hardware, none means one: programs rely on it. */
	if (change->mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		change->resource_slots =
			roundup_pow_of_two(attr->max_dest_rd_atomic ?: 1);
		change->resources = kcalloc(change->resource_slots,
					    sizeof(*change->resources),
					    GFP_KERNEL_ACCOUNT);
		if (!change->resources)
			return -ENOMEM;
	}
	if (change->mask & IB_QP_MAX_QP_RD_ATOMIC) {
		change->rd_atomic_slots =
			roundup_pow_of_two(attr->max_rd_atomic ?: 1);
		change->rd_atomic_ends = kcalloc(
			change->rd_atomic_slots,
			sizeof(*change->rd_atomic_ends), GFP_KERNEL_ACCOUNT);
		if (!change->rd_atomic_ends)
			return -ENOMEM;
	}
	return 0;
}

void sroce_qp_change_free(struct sroce_qp *qp, struct sroce_qp_change *change)
{
	sroce_local_queue_put(&qp->port->link, change->local_queue);
	kfree(change->resources);
	kfree(change->rd_atomic_ends);
}

static void apply_values(struct sroce_qp *qp, const struct ib_qp_attr *attr,
			 int mask)
{
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->attr.access = attr->qp_access_flags;
	if (mask & IB_QP_QKEY && qp->type != IB_QPT_GSI)
		qp->attr.qkey = attr->qkey;
	if (mask & IB_QP_DEST_QPN)
		qp->attr.dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_PATH_MTU)
		qp->mtu_shift = ilog2(ib_mtu_enum_to_int(attr->path_mtu));
	if (mask & IB_QP_TIMEOUT)
		qp->attr.retry.timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		qp->attr.retry.retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		qp->attr.retry.rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		qp->attr.min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		qp->attr.max_rd_atomic = attr->max_rd_atomic ?: 1;
	if (mask & IB_QP_RATE_LIMIT)
		sroce_congestion_set_rate_limit(qp, attr->rate_limit);
	if (mask & IB_QP_RQ_PSN)
		sroce_responder_start(qp, attr->rq_psn);
	if (mask & IB_QP_SQ_PSN)
		sroce_requester_start(qp, attr->sq_psn);
}

static void apply_path(struct sroce_qp *qp, struct sroce_path *path)
{
	path->udp_port = rdma_get_udp_sport(path->flow_label, qp->id.value,
					    qp->attr.dest_qpn);
	/* IPv6 routers may hash nothing else that tells QPs apart. */
	if (!path->flow_label)
		path->flow_label =
			rdma_calc_flow_label(qp->id.value, qp->attr.dest_qpn);
	sroce_flow_set_path(&qp->flow, path);
}

/* The change is left with what the QP no longer needs. */
static void apply_prepared(struct sroce_qp *qp, struct sroce_qp_change *change)
{
	if (change->mask & IB_QP_AV) {
		apply_path(qp, &change->path);
		qp->loopback.enabled = change->loopback;
		qp->loopback.searching = false;
		qp->loopback.peer_port = 0;
		change->local_queue =
			sroce_turn_move(&qp->flow.turn, change->local_queue);
	}
	if (change->mask & IB_QP_MAX_DEST_RD_ATOMIC)
		change->resources = sroce_resources_grow(
			&qp->resp.resources, change->resources,
			change->resource_slots);
	/* This is set only while no request awaits its response. */
	if (change->mask & IB_QP_MAX_QP_RD_ATOMIC) {
		swap(qp->req.rd_atomics.end_psns, change->rd_atomic_ends);
		qp->req.rd_atomics.mask = change->rd_atomic_slots - 1;
	}
}

int sroce_qp_change_apply(struct sroce_qp *qp, struct sroce_qp_change *change)
{
	const struct ib_qp_attr *attr = change->attr;
	int mask = change->mask;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	bool new_peer;

	lockdep_assert_held(&qp->lock);
	if ((mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state) ||
	    (mask != IB_QP_RATE_LIMIT &&
	     !ib_modify_qp_is_ok(qp->state, to, qp->type,
				 mask & ~IB_QP_RATE_LIMIT)))
		return -EINVAL;
	/* Attributes change only once the send queue has drained. */
	if (qp->state == IB_QPS_SQD && to == IB_QPS_SQD &&
	    !sroce_sq_is_drained(&qp->sq))
		return -EBUSY;

	qp->announce_drain = mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
			     attr->en_sqd_async_notify;
	new_peer = mask & IB_QP_AV &&
		   (to == IB_QPS_RTR ||
		    !ipv6_addr_equal(&change->path.dst, &qp->flow.path.dst));
	apply_values(qp, attr, mask);
	apply_prepared(qp, change);
	if (new_peer) {
		sroce_qp_discard_recovery(qp);
		sroce_hello_start(qp);
		/* After that, so that a peer on another host is greeted as ever. */
		if (!change->loopback)
			sroce_cross_link_start(qp);
	}
	/* What was posted before leaving the SQE state still fails. */
	sroce_qp_flush(qp);
	if (to == IB_QPS_RESET)
		sroce_qp_reset(qp);
	else
		sroce_qp_set_state(qp, to);
	sroce_qp_flush(qp);
	sroce_qp_want_pass(qp);
	return 0;
}
