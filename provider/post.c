// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts lists of work requests. A list is built in the ring and published at
 * once, so that the module finds a whole batch. The only system call is the
 * doorbell, and only when the module asks for it.
 */

#include <sys/syscall.h>
#include <unistd.h>

#include "abi/commands.h"
#include "post.h"
#include "srq.h"
#include "wqe.h"

#define SROCE_DOORBELL_ATTEMPTS 8

/* The library would wrap this command in an ioctl, which costs more. */
static bool sroce_doorbell_write(struct ibv_qp *ibv)
{
	/* The core refuses write() from a process whose credentials changed. */
	static bool refused;
	struct ib_uverbs_post_send_resp resp;
	struct sroce_lib_post_send_cmd cmd = {
		.header = { IB_USER_VERBS_CMD_POST_SEND, sizeof(cmd) / 4,
			    sizeof(resp) / 4 },
		.body.response = (uintptr_t)&resp,
		.body.qp_handle = ibv->handle,
		.body.wqe_size = sizeof(struct ib_uverbs_send_wr),
	};

	if (__atomic_load_n(&refused, __ATOMIC_RELAXED))
		return false;
	/* Not write() itself, which would make posting a cancellation point. */
	if (syscall(SYS_write, ibv->context->cmd_fd, &cmd, sizeof(cmd)) ==
	    sizeof(cmd))
		return true;
	if (errno == EACCES)
		__atomic_store_n(&refused, true, __ATOMIC_RELAXED);
	return false;
}

/*
 * The work is already the module's, so a failure here must not be reported:
 * the application would reuse its buffers, or post it again. If the device is
 * gone, polling says so. Otherwise the flag stays set, and the next post rings.
 */
void sroce_doorbell_ring(struct ibv_qp *ibv)
{
	struct ibv_send_wr *unused;

	if (sroce_doorbell_write(ibv))
		return;
	/* The RDMA core allocates memory for each command. */
	for (int i = 0; i < SROCE_DOORBELL_ATTEMPTS; i++)
		if (ibv_cmd_post_send(ibv, NULL, &unused) != ENOMEM)
			break;
}

static int sroce_sq_build_inline(const struct sroce_sq *sq,
				 struct sroce_send_wqe *wqe,
				 const struct ibv_send_wr *wr)
{
	uint32_t count = wr->num_sge;

	if (unlikely(count > sq->max_sge))
		return EINVAL;

	for (uint32_t i = 0; i < count; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];
		const void *data = (const void *)(uintptr_t)sge->addr;
		int err = sroce_wqe_append_inline(sq, wqe, data, sge->length);

		if (err)
			return err;
	}
	return 0;
}

static int sroce_sq_build_target(const struct sroce_qp *qp,
				 struct sroce_send_wqe *wqe,
				 const struct ibv_send_wr *wr,
				 enum ibv_mw_type window)
{
	if (qp->lib.ibv.qp_type == IBV_QPT_UD)
		return sroce_wqe_set_ud(wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
					wr->wr.ud.remote_qkey);

	wqe->srqn = wr->qp_type.xrc.remote_srqn;
	switch (wr->opcode) {
	case IBV_WR_BIND_MW:
		return sroce_wqe_set_bind(wqe, wr->bind_mw.mw, window,
					  wr->bind_mw.rkey,
					  &wr->bind_mw.bind_info);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		sroce_wqe_set_atomic(wqe, wr->wr.atomic.remote_addr,
				     wr->wr.atomic.rkey,
				     wr->wr.atomic.compare_add,
				     wr->wr.atomic.swap);
		return 0;
	default:
		/* The module ignores a SEND's address. */
		sroce_wqe_set_rdma(wqe, wr->wr.rdma.remote_addr,
				   wr->wr.rdma.rkey);
		/* A struct ibv_send_wr has no fields for later opcodes' operands. */
		return wr->opcode > IBV_WR_SEND_WITH_INV ? EINVAL : 0;
	}
}

static int sroce_sq_build_wqe(const struct sroce_qp *qp, uint32_t index,
			      const struct ibv_send_wr *wr,
			      enum ibv_mw_type window)
{
	const struct sroce_sq *sq = &qp->sq;
	struct sroce_send_wqe *wqe;
	int err;

	if (unlikely(sroce_ring_is_full(&sq->ring, index)))
		return ENOMEM;

	wqe = sroce_ring_entry(&sq->ring, index);
	err = sroce_wqe_begin(sq, wqe, wr->wr_id, wr->opcode, wr->send_flags,
			      wr->imm_data);
	if (err)
		return err;

	err = sroce_sq_build_target(qp, wqe, wr, window);
	if (err || BIT(wr->opcode) & SROCE_LOCAL_WORK)
		return err;

	if (wr->send_flags & IBV_SEND_INLINE)
		return sroce_sq_build_inline(sq, wqe, wr);
	return sroce_wqe_set_sges(sq, wqe, wr->sg_list, wr->num_sge);
}

static int sroce_sq_post_list(struct ibv_qp *ibv, struct ibv_send_wr *wr,
			      struct ibv_send_wr **bad_wr,
			      enum ibv_mw_type window)
{
	struct sroce_qp *qp = to_sroce_qp(ibv);
	struct sroce_ring *ring = &qp->sq.ring;
	uint32_t head;
	int err;

	if (unlikely(!qp->sq.opcodes)) {
		*bad_wr = wr;
		return EINVAL;
	}
	err = sroce_post_begin(ring);
	for (head = sroce_ring_head(ring); wr && !err; wr = wr->next, head++) {
		err = sroce_sq_build_wqe(qp, head, wr, window);
		if (err)
			break;
	}
	if (unlikely(err))
		*bad_wr = wr;
	sroce_post_end(ibv, ring, head);
	return err;
}

int sroce_sq_post(struct ibv_qp *ibv, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad_wr)
{
	return sroce_sq_post_list(ibv, wr, bad_wr, IBV_MW_TYPE_2);
}

int sroce_mw_bind(struct ibv_qp *ibv, struct ibv_mw *mw,
		  struct ibv_mw_bind *bind)
{
	struct ibv_send_wr wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	struct ibv_send_wr *bad_wr;
	int err = sroce_sq_post_list(ibv, &wr, &bad_wr, IBV_MW_TYPE_1);

	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}

static int sroce_rq_build_wqe(const struct sroce_rq *rq, uint32_t index,
			      const struct ibv_recv_wr *wr)
{
	if (unlikely(sroce_ring_is_full(&rq->ring, index)))
		return ENOMEM;

	return sroce_wqe_build_recv(rq, sroce_ring_entry(&rq->ring, index),
				    wr->wr_id, wr->sg_list, wr->num_sge);
}

/* A shared queue has no QP, and the module never asks for its doorbell. */
static int sroce_rq_post_list(struct ibv_qp *ibv, struct sroce_rq *rq,
			      struct ibv_recv_wr *wr,
			      struct ibv_recv_wr **bad_wr)
{
	int err = sroce_post_begin(&rq->ring);
	uint32_t head = sroce_ring_head(&rq->ring);

	for (; wr && !err; wr = wr->next, head++) {
		err = sroce_rq_build_wqe(rq, head, wr);
		if (err)
			break;
	}
	if (unlikely(err))
		*bad_wr = wr;
	sroce_post_end(ibv, &rq->ring, head);
	return err;
}

int sroce_rq_post(struct ibv_qp *ibv, struct ibv_recv_wr *wr,
		  struct ibv_recv_wr **bad_wr)
{
	struct sroce_qp *qp = to_sroce_qp(ibv);

	if (unlikely(!qp->receives)) {
		*bad_wr = wr;
		return EINVAL;
	}
	return sroce_rq_post_list(ibv, &qp->rq, wr, bad_wr);
}

int sroce_srq_post(struct ibv_srq *ibv, struct ibv_recv_wr *wr,
		   struct ibv_recv_wr **bad_wr)
{
	return sroce_rq_post_list(NULL, &to_sroce_srq(ibv)->rq, wr, bad_wr);
}
