// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posting for kernel consumers, which use the same rings as processes and
 * write them here. For a process, post_send is only the doorbell.
 *
 * *bad_wr is written only on failure: RDS and NFS read it after a success too.
 */

#include "../compat/compat.h"
#include "ah.h"
#include "post.h"
#include "qp.h"

static_assert(sizeof(struct ib_sge) == sizeof(struct sroce_sge));

/* The slot at the ring's head, or an error pointer. */
static void *claim_wqe_slot(struct sroce_ring *ring)
{
	u32 head = ring->header->head;

	if (READ_ONCE(ring->header->flags) & SROCE_RING_CLOSED)
		return ERR_PTR(-EINVAL);
	if (sroce_ring_full(ring, head))
		return ERR_PTR(-ENOMEM);
	return sroce_ring_entry(ring, head);
}

static void commit_wqe(struct sroce_ring *ring)
{
	sroce_ring_set_head(ring, ring->header->head + 1);
}

/*
 * A kernel consumer may post with interrupts off, or under a lock that its
 * completion handler takes. Storage also posts a request at a time, and a
 * worker finds several, which then share a batch and an ACK.
 */
static void ring_doorbell_if_wanted(struct sroce_qp *qp,
				    struct sroce_ring *ring)
{
	/* Pairs with sroce_ring_set_flag(). */
	smp_mb();
	if (READ_ONCE(ring->header->flags) & SROCE_RING_WANTS_DOORBELL)
		sroce_schedule_soon(&qp->schedule);
}

static int put_inline(const struct sroce_send_queue *sq,
		      struct sroce_send_wqe *wqe, const struct ib_send_wr *wr)
{
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > sq->max_inline - wqe->count)
			return -EINVAL;
		memcpy((u8 *)wqe->sge + wqe->count,
		       ib_virt_dma_to_ptr(sge->addr), sge->length);
		wqe->count += sge->length;
	}
	return 0;
}

static int put_data(const struct sroce_send_queue *sq,
		    struct sroce_send_wqe *wqe, const struct ib_send_wr *wr)
{
	/* These have none, whatever a reused request still says. */
	if (wr->opcode == IB_WR_REG_MR || wr->opcode == IB_WR_LOCAL_INV)
		return 0;
	if (wr->send_flags & IB_SEND_INLINE)
		return put_inline(sq, wqe, wr);
	wqe->count = wr->num_sge;
	if (wqe->count > sq->max_sge)
		return -EINVAL;
	memcpy(wqe->sge, wr->sg_list, flex_array_size(wqe, sge, wqe->count));
	return 0;
}

static int put_target(const struct sroce_qp *qp, struct sroce_send_wqe *wqe,
		      const struct ib_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
		if (sroce_qp_is_datagram(qp)) {
			wqe->ud.ah =
				(uintptr_t)to_sroce_ah(ud_wr(wr)->ah)->dest;
			wqe->ud.qpn = ud_wr(wr)->remote_qpn;
			wqe->ud.qkey = ud_wr(wr)->remote_qkey;
		}
		return 0;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		wqe->rdma.addr = rdma_wr(wr)->remote_addr;
		wqe->rdma.rkey = rdma_wr(wr)->rkey;
		return 0;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		wqe->rdma.addr = atomic_wr(wr)->remote_addr;
		wqe->rdma.rkey = atomic_wr(wr)->rkey;
		wqe->rdma.compare_add = atomic_wr(wr)->compare_add;
		wqe->rdma.swap = atomic_wr(wr)->swap;
		return 0;
	case IB_WR_REG_MR:
		wqe->bind.addr = reg_wr(wr)->mr->iova;
		wqe->bind.length = reg_wr(wr)->mr->length;
		wqe->bind.key = reg_wr(wr)->key;
		wqe->bind.access = reg_wr(wr)->access;
		return 0;
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return 0;
	default:
		return -EINVAL;
	}
}

static int post_one_send(struct sroce_qp *qp, const struct ib_send_wr *wr)
{
	struct sroce_send_wqe *wqe = claim_wqe_slot(&qp->sq.ring);
	int err;

	if (IS_ERR(wqe))
		return PTR_ERR(wqe);
	if (wr->send_flags & ~(IB_SEND_FENCE | IB_SEND_SIGNALED |
			       IB_SEND_SOLICITED | IB_SEND_INLINE))
		return -EINVAL;
	*wqe = (struct sroce_send_wqe){
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.flags = wr->send_flags,
		.imm = wr->ex.imm_data,
	};

	err = put_target(qp, wqe, wr) ?: put_data(&qp->sq, wqe, wr);
	if (err)
		return err;
	commit_wqe(&qp->sq.ring);
	return 0;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct sroce_qp *qp = to_verbs_qp(ibqp)->qp;
	unsigned long flags;
	int err = 0;

	if (qp->user) {
		if (wr) {
			*bad_wr = wr;
			return -EINVAL;
		}
		sroce_runner_doorbell(qp);
		return 0;
	}

	spin_lock_irqsave(&qp->sq.post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_send(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);
	ring_doorbell_if_wanted(qp, &qp->sq.ring);
	return err;
}

static int post_one_recv(struct sroce_recv_queue *rq,
			 const struct ib_recv_wr *wr)
{
	struct sroce_recv_wqe *wqe = claim_wqe_slot(&rq->ring);

	if (IS_ERR(wqe))
		return PTR_ERR(wqe);
	if ((u32)wr->num_sge > rq->max_sge)
		return -EINVAL;
	*wqe = (struct sroce_recv_wqe){
		.wr_id = wr->wr_id,
		.count = wr->num_sge,
	};
	memcpy(wqe->sge, wr->sg_list, flex_array_size(wqe, sge, wqe->count));
	commit_wqe(&rq->ring);
	return 0;
}

static int post_recv_list(struct sroce_recv_queue *rq,
			  const struct ib_recv_wr *wr,
			  const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_recv(rq, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&rq->post_lock, flags);
	return err;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct sroce_qp *qp = to_verbs_qp(ibqp)->qp;
	int err = post_recv_list(&qp->rq, wr, bad_wr);

	ring_doorbell_if_wanted(qp, &qp->rq.ring);
	return err;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	return post_recv_list(&to_sroce_srq(ibsrq)->rq, wr, bad_wr);
}

/* Processes reach neither of the last two: uverbs_cmd_mask leaves them out. */
const struct ib_device_ops sroce_post_ops = {
	.post_send = post_send,
	.post_recv = post_recv,
	.post_srq_recv = post_srq_recv,
};
