// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues, and the XRC domains that some belong to. */

#include "../transport/qp/rq.h"
#include "context.h"
#include "device.h"
#include "srq.h"

/* Only its address matters: a target QP and an SRQ must have the same one. */
struct sroce_xrcd {
	struct ib_xrcd ibxrcd;
};

static int alloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	return sroce_udata_check(udata, 0) ?:
		       sroce_object_charge(xrcd->device, SROCE_OBJECT_PD, true);
}

static int dealloc_xrcd(struct ib_xrcd *xrcd, struct ib_udata *udata)
{
	sroce_object_uncharge(xrcd->device, SROCE_OBJECT_PD, true);
	return 0;
}

static struct sroce_id_table *xrc_srqs_of(struct ib_srq *ibsrq)
{
	return &to_sroce(ibsrq->device)->port.xrc_srqs;
}

static void release_srq(struct sroce_srq *srq)
{
	sroce_rq_destroy(&srq->rq);
	sroce_object_uncharge(srq->ibsrq.device, SROCE_OBJECT_SRQ,
			      srq->ibsrq.uobject);
}

static int share_srq_ring(struct sroce_srq *srq, struct ib_udata *udata)
{
	struct sroce_create_srq_resp resp = {};

	return sroce_ring_share(&srq->rq.ring, sroce_udata_context(udata), &resp.ring) ?:
		       sroce_udata_respond(udata, &resp, sizeof(resp));
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		      struct ib_udata *udata)
{
	struct sroce_srq *srq = to_sroce_srq(ibsrq);
	bool xrc = init->srq_type == IB_SRQT_XRC;
	struct ib_srq_attr *attr = &init->attr;
	int err;

	if (init->srq_type != IB_SRQT_BASIC && !(xrc && udata))
		return -EOPNOTSUPP;
	if (!attr->max_wr || attr->max_wr > SROCE_MAX_WR ||
	    attr->max_sge > SROCE_MAX_SGE)
		return -EINVAL;
	err = sroce_udata_check(udata, sizeof(struct sroce_create_srq_resp)) ?:
		      sroce_object_charge(ibsrq->device, SROCE_OBJECT_SRQ,
					  udata);
	if (err)
		return err;

	spin_lock_init(&srq->lock);
	err = sroce_rq_init(&srq->rq, attr->max_wr, attr->max_sge);
	if (!err && udata)
		err = share_srq_ring(srq, udata);
	if (!err && xrc)
		err = sroce_id_add_random(xrc_srqs_of(ibsrq), &srq->id);
	if (err) {
		release_srq(srq);
		return err;
	}
	if (xrc)
		ibsrq->ext.xrc.srq_num = srq->id.value;
	attr->max_wr = srq->rq.ring.slots;
	attr->max_sge = srq->rq.max_sge;
	return 0;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct sroce_srq *srq = to_sroce_srq(ibsrq);

	/* XRC targets use it under RCU, with its CQ and its PD: wait for them. */
	if (ibsrq->srq_type == IB_SRQT_XRC) {
		sroce_id_remove(xrc_srqs_of(ibsrq), &srq->id);
		synchronize_rcu_expedited();
	}
	release_srq(srq);
	return 0;
}

static int share_new_ring(struct sroce_ring *ring, struct ib_udata *udata)
{
	struct sroce_modify_srq_cmd cmd;
	struct sroce_ring_info info;
	int err;

	err = copy_struct_from_user(&cmd, sizeof(cmd), udata->inbuf, udata->inlen) ?:
		      sroce_ring_share(ring, sroce_udata_context(udata), &info);
	if (err)
		return err;
	return copy_to_user(u64_to_user_ptr(cmd.ring_info), &info,
			    sizeof(info)) ?
		       -EFAULT :
		       0;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
		      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	const u32 *limit = mask & IB_SRQ_LIMIT ? &attr->srq_limit : NULL;
	struct sroce_srq *srq = to_sroce_srq(ibsrq);
	struct sroce_ring ring;
	int err;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EINVAL;
	if (!(mask & IB_SRQ_MAX_WR))
		return sroce_udata_check(udata, 0) ?:
			       sroce_srq_change(srq, NULL, limit);
	if (!attr->max_wr || attr->max_wr > SROCE_MAX_WR)
		return -EINVAL;

	err = sroce_ring_init(&ring, attr->max_wr, srq->rq.ring.stride);
	if (!err && udata)
		err = share_new_ring(&ring, udata);
	if (!err)
		err = sroce_srq_change(srq, &ring, limit);
	sroce_ring_destroy(&ring);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct sroce_srq *srq = to_sroce_srq(ibsrq);

	spin_lock_bh(&srq->lock);
	attr->max_wr = srq->rq.ring.slots;
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = srq->limit;
	spin_unlock_bh(&srq->lock);
	return 0;
}

const struct ib_device_ops sroce_srq_ops = {
	.alloc_xrcd = alloc_xrcd,
	.dealloc_xrcd = dealloc_xrcd,
	.create_srq = create_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.destroy_srq = destroy_srq,
	INIT_RDMA_OBJ_SIZE(ib_xrcd, sroce_xrcd, ibxrcd),
	INIT_RDMA_OBJ_SIZE(ib_srq, sroce_srq, ibsrq),
};
