// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Posts lists of work requests. A list is built in the ring and published at
 * once, so that the module finds a whole batch. The only system call is the
 * doorbell, and only when the module asks for it.
 */

#include "abi/commands.h"
#include "post.h"
#include "qp.h"
#include "wqe.h"

#define SROCE_DOORBELL_ATTEMPTS 8

/*
 * The work is already the module's, so a failure here must not be reported:
 * the application would reuse its buffers, or post it again. If the device is
 * gone, polling says so. Otherwise the flag stays set, and the next post rings.
 */
static void sroce_doorbell_ring(struct ibv_qp *ibv)
{
	struct ibv_send_wr *unused;

	/* The RDMA core allocates memory for each command. */
	for (int i = 0; i < SROCE_DOORBELL_ATTEMPTS; i++)
		if (ibv_cmd_post_send(ibv, NULL, &unused) != ENOMEM)
			break;
}

/* Locks a work queue, and returns why it takes no work, or 0. */
static inline int sroce_post_begin(struct sroce_ring *ring)
{
	uint32_t flags;

	pthread_spin_lock(&ring->lock);
	flags = sroce_ring_flags(ring);
	if (unlikely(flags & (SROCE_RING_DEAD | SROCE_RING_CLOSED)))
		return flags & SROCE_RING_DEAD ? EIO : EINVAL;
	return 0;
}

/* Publishes the entries before head, if any is new, and unlocks the queue. */
static inline void sroce_post_end(struct ibv_qp *ibv, struct sroce_ring *ring,
				  uint32_t head)
{
	bool doorbell = false;

	if (head != sroce_ring_head(ring))
		doorbell = sroce_ring_publish(ring, head);
	pthread_spin_unlock(&ring->lock);

	/* The module transmits in this call: others must not spin meanwhile. */
	if (doorbell)
		sroce_doorbell_ring(ibv);
}

static int sroce_sq_build_inline(const struct sroce_sq *sq,
				 struct sroce_send_wqe *wqe,
				 const struct ibv_send_wr *wr)
{
	uint32_t count = wr->num_sge;

	if (unlikely(wr->opcode == IBV_WR_RDMA_READ || count > sq->max_sge))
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

static int sroce_sq_build(const struct sroce_qp *qp, uint32_t index,
			  const struct ibv_send_wr *wr)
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

	/* The module ignores a SEND's address, so it takes no test here. */
	if (qp->lib.ibv.qp_type != IBV_QPT_UD)
		sroce_wqe_set_rdma(wqe, wr->wr.rdma.remote_addr,
				   wr->wr.rdma.rkey);
	else
		err = sroce_wqe_set_ud(wqe, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				       wr->wr.ud.remote_qkey);
	if (err)
		return err;

	if (wr->send_flags & IBV_SEND_INLINE)
		return sroce_sq_build_inline(sq, wqe, wr);
	return sroce_wqe_set_sges(sq, wqe, wr->sg_list, wr->num_sge);
}

int sroce_sq_post(struct ibv_qp *ibv, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad_wr)
{
	struct sroce_qp *qp = to_sroce_qp(ibv);
	struct sroce_ring *ring = &qp->sq.ring;
	int err = sroce_post_begin(ring);
	uint32_t head = sroce_ring_head(ring);

	for (; wr && !err; wr = wr->next, head++) {
		err = sroce_sq_build(qp, head, wr);
		if (err)
			break;
	}
	if (unlikely(err))
		*bad_wr = wr;
	sroce_post_end(ibv, ring, head);
	return err;
}

static int sroce_rq_build(const struct sroce_rq *rq, uint32_t index,
			  const struct ibv_recv_wr *wr)
{
	if (unlikely(sroce_ring_is_full(&rq->ring, index)))
		return ENOMEM;

	return sroce_wqe_build_recv(rq, sroce_ring_entry(&rq->ring, index),
				    wr->wr_id, wr->sg_list, wr->num_sge);
}

int sroce_rq_post(struct ibv_qp *ibv, struct ibv_recv_wr *wr,
		  struct ibv_recv_wr **bad_wr)
{
	struct sroce_rq *rq = &to_sroce_qp(ibv)->rq;
	int err = sroce_post_begin(&rq->ring);
	uint32_t head = sroce_ring_head(&rq->ring);

	for (; wr && !err; wr = wr->next, head++) {
		err = sroce_rq_build(rq, head, wr);
		if (err)
			break;
	}
	if (unlikely(err))
		*bad_wr = wr;
	sroce_post_end(ibv, &rq->ring, head);
	return err;
}
