// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates, queries and destroys QPs. */

#include "../compat/compat.h"
#include "../transport/engine/multicast.h"
#include "../transport/engine/qp_create.h"
#include "../wire/psn.h"
#include "context.h"
#include "cq.h"
#include "qp.h"

/* Also clears the sizes of the queues that this QP will not have. */
static int check_init_attr(struct ib_qp_init_attr *init)
{
	struct ib_qp_cap *cap = &init->cap;
	bool sends = true, receives = true;

	switch (init->qp_type) {
	case IB_QPT_XRC_TGT:
		sends = false;
		fallthrough;
	case IB_QPT_XRC_INI:
		receives = false;
		break;
	case IB_QPT_RC:
	case IB_QPT_UC:
	case IB_QPT_UD:
	case IB_QPT_GSI:
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (init->create_flags || init->rwq_ind_tbl)
		return -EOPNOTSUPP;
	if ((sends && !init->send_cq) || (receives && !init->recv_cq) ||
	    (init->srq && (!receives || init->srq->srq_type != IB_SRQT_BASIC)))
		return -EINVAL;

	if (!sends)
		*cap = (struct ib_qp_cap){};
	if (!receives || init->srq) {
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	if (cap->max_send_wr > SROCE_MAX_WR ||
	    cap->max_recv_wr > SROCE_MAX_WR ||
	    cap->max_send_sge > SROCE_MAX_SGE ||
	    cap->max_recv_sge > SROCE_MAX_SGE ||
	    cap->max_inline_data > SROCE_MAX_INLINE)
		return -EINVAL;
	return 0;
}

static int share_qp_rings(struct sroce_qp *qp, struct ib_udata *udata)
{
	struct ib_ucontext *ucontext = sroce_udata_context(udata);
	struct sroce_create_qp_resp resp = {};

	return sroce_ring_share(&qp->sq.ring, ucontext, &resp.sq)	  ?:
		       sroce_ring_share(&qp->rq.ring, ucontext, &resp.rq) ?:
		       sroce_udata_respond(udata, &resp, sizeof(resp));
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		     struct ib_udata *udata)
{
	/* An XRC target belongs to a process, though it comes with no udata. */
	bool user = udata || init->qp_type == IB_QPT_XRC_TGT;
	struct sroce_qp *qp;
	int err;

	err = check_init_attr(init) ?:
		      sroce_udata_check(udata, sizeof(struct sroce_create_qp_resp)) ?:
		      sroce_object_charge(ibqp->device, SROCE_OBJECT_QP, user);
	if (err)
		return err;

	qp = sroce_qp_create(&to_sroce(ibqp->device)->port, ibqp, init, user);
	if (IS_ERR(qp)) {
		err = PTR_ERR(qp);
		goto uncharge;
	}
	err = udata ? share_qp_rings(qp, udata) : 0;
	if (err)
		goto destroy;
	to_verbs_qp(ibqp)->qp = qp;
	ibqp->qp_num = qp->id.value;
	return 0;

destroy:
	sroce_qp_destroy(qp);
uncharge:
	sroce_object_uncharge(ibqp->device, SROCE_OBJECT_QP, user);
	return err;
}

void sroce_qp_forget_completions(struct ib_qp *ibqp)
{
	sroce_cq_forget(to_sroce_cq(ibqp->send_cq), ibqp);
	sroce_cq_forget(to_sroce_cq(ibqp->recv_cq), ibqp);
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct sroce_qp *qp = to_verbs_qp(ibqp)->qp;

	sroce_runner_send_posted(qp);
	sroce_object_uncharge(ibqp->device, SROCE_OBJECT_QP, qp->user);
	sroce_qp_destroy(qp);
	sroce_qp_forget_completions(ibqp);
	return 0;
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct sroce_verbs_qp *vqp = to_verbs_qp(ibqp);
	struct sroce_qp *qp = vqp->qp;
	bool own_queue = qp->receive.has_own_queue;

	sroce_qp_lock(qp);
	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.path_mtu = qp->mtu_shift ?
				    ib_mtu_int_to_enum(sroce_qp_mtu(qp)) :
				    READ_ONCE(qp->port->active_mtu),
		.path_mig_state = IB_MIG_MIGRATED,
		.qkey = qp->attr.qkey,
		.rq_psn = qp->resp.epsn & SROCE_PSN_MASK,
		.sq_psn = qp->req.next_psn & SROCE_PSN_MASK,
		.rate_limit = qp->congestion.rate_limit,
		.dest_qp_num = qp->attr.dest_qpn,
		.qp_access_flags = qp->attr.access,
		.cap.max_send_wr = qp->sq.ring.slots,
		.cap.max_send_sge = qp->sq.max_sge,
		.cap.max_inline_data = qp->sq.max_inline,
		.cap.max_recv_wr = own_queue ? qp->rq.ring.slots : 0,
		.cap.max_recv_sge = own_queue ? qp->rq.max_sge : 0,
		.sq_draining = qp->state == IB_QPS_SQD &&
			       !sroce_sq_is_drained(&qp->sq),
		.ah_attr = vqp->ah_attr,
		.max_rd_atomic = vqp->max_rd_atomic,
		.max_dest_rd_atomic = vqp->max_dest_rd_atomic,
		.min_rnr_timer = qp->attr.min_rnr_timer,
		.port_num = SROCE_PORT_NUM,
		.timeout = qp->attr.retry.timeout,
		.retry_cnt = qp->attr.retry.retry_cnt,
		.rnr_retry = qp->attr.retry.rnr_retry,
	};
	sroce_qp_unlock_and_run(qp);

	*init = (struct ib_qp_init_attr){
		.event_handler = ibqp->registered_event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->sq.signal_all ? IB_SIGNAL_ALL_WR :
						   IB_SIGNAL_REQ_WR,
		.qp_type = qp->type,
		.port_num = SROCE_PORT_NUM,
	};
	return 0;
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return sroce_groups_attach(to_verbs_qp(ibqp)->qp,
				   (struct in6_addr *)gid->raw);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return sroce_groups_detach(to_verbs_qp(ibqp)->qp,
				   (struct in6_addr *)gid->raw);
}

const struct ib_device_ops sroce_qp_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.query_qp = query_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, sroce_verbs_qp, ibqp),
};
