// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates completion queues, and is the consumer's side of the kernel's. */

#include <linux/if_vlan.h>
#include <rdma/uverbs_ioctl.h>

#include "../compat/compat.h"
#include "context.h"
#include "cq.h"
#include "device.h"

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	sroce_cq_stop(to_sroce_cq(ibcq));
	sroce_ring_destroy(&to_sroce_cq(ibcq)->ring);
	sroce_object_uncharge(ibcq->device, SROCE_OBJECT_CQ, ibcq->uobject);
	return 0;
}

static int share_cq_ring(struct sroce_cq *cq, struct ib_udata *udata)
{
	struct sroce_create_cq_resp resp = {};

	return sroce_ring_share(&cq->ring, sroce_udata_context(udata), &resp.ring) ?:
		       sroce_udata_respond(udata, &resp, sizeof(resp));
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct sroce_cq_attrs *attrs)
{
	struct ib_udata *udata = sroce_cq_udata(attrs);
	struct sroce_cq *cq = to_sroce_cq(ibcq);
	u32 known = IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION |
		    (udata ? IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN : 0);
	int err;

	if (attr->flags & ~known)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > SROCE_MAX_CQE)
		return -EINVAL;
	err = sroce_udata_check(udata, sizeof(struct sroce_create_cq_resp)) ?:
		      sroce_object_charge(ibcq->device, SROCE_OBJECT_CQ, udata);
	if (err)
		return err;

	cq->timestamps = attr->flags & IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	cq->ignores_overrun = attr->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	sroce_cq_init(cq);
	err = sroce_ring_init(&cq->ring, attr->cqe,
			      udata ? sizeof(struct sroce_cqe) :
				      sizeof(struct sroce_completion));
	if (!err && udata)
		err = share_cq_ring(cq, udata);
	if (err) {
		destroy_cq(ibcq, udata);
		return err;
	}
	ibcq->cqe = cq->ring.slots;
	return 0;
}

static int resize_cq(struct ib_cq *ibcq, SROCE_CQ_SIZE_TYPE entries,
		     struct ib_udata *udata)
{
	struct sroce_resize_cq_resp resp = {};
	struct sroce_ring ring;
	int err;

	/* The provider cannot move entries over while we may overwrite them. */
	if (!udata || to_sroce_cq(ibcq)->ignores_overrun)
		return -EOPNOTSUPP;
	if (entries < 1 || entries > SROCE_MAX_CQE)
		return -EINVAL;
	err = sroce_udata_check(udata, sizeof(resp));
	if (err)
		return err;

	err = sroce_ring_init(&ring, entries, sizeof(struct sroce_cqe)) ?:
		      sroce_ring_share(&ring, sroce_udata_context(udata), &resp.ring) ?:
		      sroce_udata_respond(udata, &resp, sizeof(resp)) ?:
		      sroce_cq_replace_ring(to_sroce_cq(ibcq), &ring);
	sroce_ring_destroy(&ring);
	return err;
}

static int modify_cq(struct ib_cq *ibcq, u16 count, u16 period)
{
	sroce_cq_moderate(to_sroce_cq(ibcq), count, period);
	return 0;
}

static void fill_wc(struct ib_wc *wc, const struct sroce_completion *done)
{
	*wc = (struct ib_wc){
		.wr_id = done->cqe.wr_id,
		.status = done->cqe.status,
		.opcode = done->cqe.opcode,
		.byte_len = done->cqe.byte_len,
		.qp = done->qp,
		.ex.imm_data = done->cqe.imm,
		.src_qp = done->cqe.src_qpn,
		.wc_flags = done->cqe.flags & (IB_WC_GRH | IB_WC_WITH_IMM),
		.port_num = SROCE_PORT_NUM,
	};
	if (done->cqe.flags & SROCE_CQE_WITH_INV)
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
	if (!(wc->wc_flags & IB_WC_GRH))
		return;
	wc->wc_flags |= IB_WC_WITH_NETWORK_HDR_TYPE;
	wc->network_hdr_type = done->network_type;
	if (done->vlan_id < VLAN_N_VID) {
		wc->wc_flags |= IB_WC_WITH_VLAN;
		wc->vlan_id = done->vlan_id;
	}
}

static int poll_cq(struct ib_cq *ibcq, int wanted, struct ib_wc *wc)
{
	struct sroce_cq *cq = to_sroce_cq(ibcq);
	unsigned long flags;
	u32 tail, end;
	int polled = 0;

	spin_lock_irqsave(&cq->poll_lock, flags);
	tail = cq->ring.header->tail;
	end = tail + sroce_ring_filled(&cq->ring, tail);
	for (; tail != end && polled < wanted; tail++) {
		struct sroce_completion *done =
			sroce_ring_entry(&cq->ring, tail);

		if (done->qp)
			fill_wc(&wc[polled++], done);
	}
	sroce_ring_set_tail(&cq->ring, tail);
	spin_unlock_irqrestore(&cq->poll_lock, flags);
	return polled;
}

void sroce_cq_forget(struct sroce_cq *cq, const struct ib_qp *qp)
{
	unsigned long flags;
	u32 tail, end;

	if (!cq)
		return;
	/*
	 * ib_free_cq() stops the work that an event starts before it tells us,
	 * so no event may come after the CQ's last QP has gone.
	 */
	sroce_cq_flush_event(cq);
	/* A process's provider does the rest for it. */
	if (cq->ibcq.uobject)
		return;
	spin_lock_irqsave(&cq->poll_lock, flags);
	tail = cq->ring.header->tail;
	end = tail + sroce_ring_filled(&cq->ring, tail);
	for (; tail != end; tail++) {
		struct sroce_completion *done =
			sroce_ring_entry(&cq->ring, tail);

		if (done->qp == qp)
			done->qp = NULL;
	}
	spin_unlock_irqrestore(&cq->poll_lock, flags);
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct sroce_ring *ring = &to_sroce_cq(ibcq)->ring;
	u32 *armed = &ring->header->notify;

	if ((flags & IB_CQ_SOLICITED_MASK) == IB_CQ_SOLICITED)
		cmpxchg(armed, 0, SROCE_NOTIFY_SOLICITED);
	else
		WRITE_ONCE(*armed, SROCE_NOTIFY_ANY);
	/* Pairs with the producer's barrier between posting and notifying. */
	smp_mb();
	return flags & IB_CQ_REPORT_MISSED_EVENTS &&
	       sroce_ring_filled(ring, READ_ONCE(ring->header->tail));
}

/* Processes reach neither of the last two: uverbs_cmd_mask leaves them out. */
const struct ib_device_ops sroce_cq_ops = {
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.resize_user_cq = resize_cq,
	.modify_cq = modify_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, sroce_cq, ibcq),
};
