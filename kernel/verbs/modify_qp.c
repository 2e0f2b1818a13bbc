// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Changes a QP's state and attributes: all that is asked for, or nothing. */

#include "../net/namespace.h"
#include "qp.h"

#define UNSUPPORTED_ATTRS             \
	(IB_QP_ALT_PATH | IB_QP_CAP | \
	 ~(IB_QP_ATTR_STANDARD_BITS | IB_QP_RATE_LIMIT))

/* What may sleep or fail is made ready before the QP is locked. */
struct prepared {
	struct sroce_path path;
	struct sroce_reply *replies;
	u32 reply_slots;
	u32 *read_ends;
	u32 read_slots;
};

static int check_values(const struct sroce_qp *qp,
			const struct ib_qp_attr *attr, int mask)
{
	if (mask & UNSUPPORTED_ATTRS)
		return -EOPNOTSUPP;
	if ((mask & IB_QP_STATE && (u32)attr->qp_state > IB_QPS_ERR) ||
	    (mask & IB_QP_PORT && attr->port_num != SROCE_PORT_NUM) ||
	    (mask & IB_QP_PKEY_INDEX && attr->pkey_index) ||
	    (mask & IB_QP_PATH_MIG_STATE &&
	     attr->path_mig_state != IB_MIG_MIGRATED) ||
	    (mask & IB_QP_DEST_QPN && attr->dest_qp_num > SROCE_QPN_MASK) ||
	    (mask & IB_QP_TIMEOUT && attr->timeout > 31) ||
	    (mask & IB_QP_MIN_RNR_TIMER && attr->min_rnr_timer > 31) ||
	    (mask & IB_QP_RETRY_CNT && attr->retry_cnt > 7) ||
	    (mask & IB_QP_RNR_RETRY && attr->rnr_retry > 7) ||
	    (mask & IB_QP_MAX_QP_RD_ATOMIC &&
	     attr->max_rd_atomic > SROCE_MAX_RD_ATOMIC) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC &&
	     attr->max_dest_rd_atomic > SROCE_MAX_RD_ATOMIC) ||
	    (mask & IB_QP_PATH_MTU &&
	     (attr->path_mtu < IB_MTU_256 ||
	      attr->path_mtu > READ_ONCE(qp->port->active_mtu))))
		return -EINVAL;
	return 0;
}

static int prepare(struct prepared *ready, const struct ib_qp_attr *attr,
		   int mask)
{
	if (mask & IB_QP_AV) {
		int err = sroce_path_from_attr(&attr->ah_attr, &ready->path);

		if (err)
			return err;
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		/* As on hardware, none means one: programs rely on it. */
		ready->reply_slots =
			roundup_pow_of_two(attr->max_dest_rd_atomic ?: 1);
		ready->replies = kcalloc(ready->reply_slots,
					 sizeof(*ready->replies),
					 GFP_KERNEL_ACCOUNT);
		if (!ready->replies)
			return -ENOMEM;
	}
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		ready->read_slots =
			roundup_pow_of_two(attr->max_rd_atomic ?: 1);
		ready->read_ends = kcalloc(ready->read_slots,
					   sizeof(*ready->read_ends),
					   GFP_KERNEL_ACCOUNT);
		if (!ready->read_ends)
			return -ENOMEM;
	}
	return 0;
}

static void apply_values(struct sroce_verbs_qp *vqp,
			 const struct ib_qp_attr *attr, int mask)
{
	struct sroce_qp *qp = vqp->qp;

	if (mask & IB_QP_ACCESS_FLAGS)
		qp->attr.access = attr->qp_access_flags;
	if (mask & IB_QP_QKEY && qp->type != IB_QPT_GSI)
		qp->attr.qkey = attr->qkey;
	if (mask & IB_QP_DEST_QPN)
		qp->attr.dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_PATH_MTU)
		qp->mtu_shift = ilog2(ib_mtu_enum_to_int(attr->path_mtu));
	if (mask & IB_QP_TIMEOUT)
		qp->attr.timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		qp->attr.retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		qp->attr.rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		qp->attr.min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		vqp->max_rd_atomic = attr->max_rd_atomic;
		qp->attr.max_reads_out = attr->max_rd_atomic ?: 1;
	}
	if (mask & IB_QP_RATE_LIMIT) {
		qp->congestion.rate_limit = attr->rate_limit;
		qp->congestion.due = 0;
	}
	if (mask & IB_QP_RQ_PSN)
		qp->resp.expected = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		sroce_requester_start(qp, attr->sq_psn);
}

static bool leads_home(struct sroce_link *link, const struct sroce_path *path)
{
	const struct sroce_local_address *local =
		sroce_address_find(link->net, &path->dst, path->ifindex);

	return local && local->link == link;
}

static void apply_prepared(struct sroce_verbs_qp *vqp, struct prepared *ready,
			   const struct ib_qp_attr *attr, int mask)
{
	struct sroce_qp *qp = vqp->qp;

	if (mask & IB_QP_AV) {
		vqp->ah_attr = attr->ah_attr;
		vqp->ah_attr.grh.sgid_attr = NULL;
		ready->path.udp_port =
			rdma_get_udp_sport(ready->path.flow_label, qp->id.value,
					   qp->attr.dest_qpn);
		/* IPv6 routers may hash nothing else that tells QPs apart. */
		if (!ready->path.flow_label)
			ready->path.flow_label = rdma_calc_flow_label(
				qp->id.value, qp->attr.dest_qpn);
		sroce_flow_set_path(&qp->flow, &ready->path);
		qp->same_host = READ_ONCE(qp->port->link.same_host) &&
				leads_home(&qp->port->link, &ready->path);
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC) {
		vqp->max_dest_rd_atomic = attr->max_dest_rd_atomic;
		ready->replies = sroce_replies_grow(
			&qp->resp.replies, ready->replies, ready->reply_slots);
	}
	/* This is set only while no request awaits its response. */
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		swap(qp->req.read_ends, ready->read_ends);
		qp->req.read_mask = ready->read_slots - 1;
	}
}

static int transition(struct sroce_verbs_qp *vqp, struct prepared *ready,
		      const struct ib_qp_attr *attr, int mask)
{
	struct sroce_qp *qp = vqp->qp;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : qp->state;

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
	apply_values(vqp, attr, mask);
	apply_prepared(vqp, ready, attr, mask);
	/* What was posted before leaving the SQE state still fails. */
	sroce_qp_flush(qp);
	sroce_qp_set_state(qp, to);
	sroce_qp_flush(qp);
	sroce_runner_want_pass(qp);
	return 0;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	struct sroce_verbs_qp *vqp = to_verbs_qp(ibqp);
	struct prepared ready = {};
	int err;

	err = sroce_udata_check(udata, 0)		?:
		      check_values(vqp->qp, attr, mask) ?:
		      prepare(&ready, attr, mask);
	if (!err) {
		sroce_runner_pause(vqp->qp);
		err = transition(vqp, &ready, attr, mask);
		sroce_runner_resume(vqp->qp);
	}
	kfree(ready.replies);
	kfree(ready.read_ends);

	if (!err && mask & IB_QP_STATE && attr->qp_state == IB_QPS_RESET)
		sroce_qp_forget_completions(ibqp);
	return err;
}

const struct ib_device_ops sroce_modify_qp_ops = {
	.modify_qp = modify_qp,
};
