// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The ibv_wr_*() interface. Its calls return nothing, so the first error is
 * kept, and ibv_wr_complete() then reports it and posts none of the batch.
 */

#include "abi/layout.h"
#include "post.h"
#include "wqe.h"
#include "wr.h"

static struct sroce_sq *sroce_wr_sq(struct ibv_qp_ex *ex)
{
	return &to_sroce_qp(&ex->qp_base)->sq;
}

static void sroce_wr_keep_error(struct sroce_sq *sq, int err)
{
	if (unlikely(err)) {
		sq->error = err;
		sq->building = NULL;
	}
}

/* The new entry, or NULL. */
static struct sroce_send_wqe *sroce_wr_add_wqe(struct ibv_qp_ex *ex,
					       uint32_t opcode, __be32 imm)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);

	if (!sq->error && sroce_ring_is_full(&sq->ring, sq->head))
		sroce_wr_keep_error(sq, ENOMEM);
	if (sq->error)
		return NULL;

	sq->building = sroce_ring_entry(&sq->ring, sq->head++);
	/* Until it is set, no address handle is named. */
	sq->building->ud.ah = 0;
	sroce_wr_keep_error(sq, sroce_wqe_begin(sq, sq->building, ex->wr_id,
						opcode, ex->wr_flags, imm));
	return sq->building;
}

static struct sroce_send_wqe *sroce_wr_add_rdma(struct ibv_qp_ex *ex,
						uint32_t opcode, uint32_t rkey,
						uint64_t addr, __be32 imm)
{
	struct sroce_send_wqe *wqe = sroce_wr_add_wqe(ex, opcode, imm);

	if (wqe)
		sroce_wqe_set_rdma(wqe, addr, rkey);
	return wqe;
}

static void sroce_wr_add_invalidate(struct ibv_qp_ex *ex, uint32_t opcode,
				    uint32_t rkey)
{
	struct sroce_send_wqe *wqe = sroce_wr_add_wqe(ex, opcode, 0);

	if (wqe)
		wqe->invalidate_rkey = rkey;
}

static void sroce_wr_add_atomic(struct ibv_qp_ex *ex, uint32_t opcode,
				uint32_t rkey, uint64_t addr,
				uint64_t compare_add, uint64_t swap)
{
	struct sroce_send_wqe *wqe = sroce_wr_add_wqe(ex, opcode, 0);

	if (wqe)
		sroce_wqe_set_atomic(wqe, addr, rkey, compare_add, swap);
}

static void sroce_wr_send(struct ibv_qp_ex *ex)
{
	sroce_wr_add_wqe(ex, IBV_WR_SEND, 0);
}

static void sroce_wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	sroce_wr_add_wqe(ex, IBV_WR_SEND_WITH_IMM, imm);
}

static void sroce_wr_send_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	sroce_wr_add_invalidate(ex, IBV_WR_SEND_WITH_INV, rkey);
}

static void sroce_wr_local_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	sroce_wr_add_invalidate(ex, IBV_WR_LOCAL_INV, rkey);
}

static void sroce_wr_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	sroce_wr_add_rdma(ex, IBV_WR_RDMA_WRITE, rkey, addr, 0);
}

static void sroce_wr_write_imm(struct ibv_qp_ex *ex, uint32_t rkey,
			       uint64_t addr, __be32 imm)
{
	sroce_wr_add_rdma(ex, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, addr, imm);
}

static void sroce_wr_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	sroce_wr_add_rdma(ex, IBV_WR_RDMA_READ, rkey, addr, 0);
}

static void sroce_wr_compare_swap(struct ibv_qp_ex *ex, uint32_t rkey,
				  uint64_t addr, uint64_t compare,
				  uint64_t swap)
{
	sroce_wr_add_atomic(ex, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, addr, compare,
			    swap);
}

static void sroce_wr_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey,
			       uint64_t addr, uint64_t add)
{
	sroce_wr_add_atomic(ex, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, addr, add,
			    0);
}

static void sroce_wr_atomic_write(struct ibv_qp_ex *ex, uint32_t rkey,
				  uint64_t addr, const void *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	sroce_wr_add_atomic(ex, SROCE_WR_ATOMIC_WRITE, rkey, addr, value, 0);
}

static void sroce_wr_flush(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr,
			   size_t length, uint8_t type, uint8_t level)
{
	struct sroce_send_wqe *wqe =
		sroce_wr_add_rdma(ex, SROCE_WR_FLUSH, rkey, addr, 0);

	if (!wqe)
		return;
	wqe->rdma.flush_length = length;
	wqe->rdma.flush_type = type;
	wqe->rdma.flush_level = level;
	if (level == SROCE_FLUSH_RANGE && length > UINT32_MAX)
		sroce_wr_keep_error(sroce_wr_sq(ex), EINVAL);
}

static void sroce_wr_bind(struct ibv_qp_ex *ex, struct ibv_mw *mw,
			  uint32_t rkey, const struct ibv_mw_bind_info *info)
{
	struct sroce_send_wqe *wqe = sroce_wr_add_wqe(ex, IBV_WR_BIND_MW, 0);

	if (wqe)
		sroce_wr_keep_error(sroce_wr_sq(ex),
				    sroce_wqe_set_bind(wqe, mw, IBV_MW_TYPE_2,
						       rkey, info));
}

static void sroce_wr_set_ud(struct ibv_qp_ex *ex, struct ibv_ah *ah,
			    uint32_t qpn, uint32_t qkey)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);

	if (sq->building)
		sroce_wr_keep_error(sq, sroce_wqe_set_ud(sq->building, ah, qpn,
							 qkey));
}

static void sroce_wr_set_srqn(struct ibv_qp_ex *ex, uint32_t srqn)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);

	if (sq->building)
		sq->building->srqn = srqn;
}

static void sroce_wr_set_inline_list(struct ibv_qp_ex *ex, size_t count,
				     const struct ibv_data_buf *list)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);

	if (sq->building)
		sq->building->count = 0;
	for (size_t i = 0; i < count && sq->building; i++)
		sroce_wr_keep_error(sq, sroce_wqe_append_inline(
						sq, sq->building, list[i].addr,
						list[i].length));
}

static void sroce_wr_set_inline(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	sroce_wr_set_inline_list(ex, 1, &(struct ibv_data_buf){ addr, length });
}

static void sroce_wr_set_sges(struct ibv_qp_ex *ex, size_t count,
			      const struct ibv_sge *list)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);

	if (sq->building)
		sroce_wr_keep_error(sq, sroce_wqe_set_sges(sq, sq->building,
							   list, count));
}

static void sroce_wr_set_sge(struct ibv_qp_ex *ex, uint32_t lkey, uint64_t addr,
			     uint32_t length)
{
	sroce_wr_set_sges(ex, 1, &(struct ibv_sge){ addr, length, lkey });
}

static void sroce_wr_start(struct ibv_qp_ex *ex)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);
	int err = sroce_post_begin(&sq->ring);

	sq->error = err;
	sq->building = NULL;
	sq->head = sroce_ring_head(&sq->ring);
}

static void sroce_wr_abort(struct ibv_qp_ex *ex)
{
	sroce_ring_unlock(&sroce_wr_sq(ex)->ring);
}

static int sroce_wr_complete(struct ibv_qp_ex *ex)
{
	struct sroce_sq *sq = sroce_wr_sq(ex);
	int err = sq->error;

	if (unlikely(err))
		sroce_wr_abort(ex);
	else
		sroce_post_end(&ex->qp_base, &sq->ring, sq->head);
	return err;
}

void sroce_wr_enable(struct sroce_qp *qp)
{
	struct ibv_qp_ex *ex = &qp->lib.ibv_ex;

	sroce_lib_qp_extend(&qp->lib, sroce_wr_atomic_write, sroce_wr_flush);
	ex->wr_start = sroce_wr_start;
	ex->wr_complete = sroce_wr_complete;
	ex->wr_abort = sroce_wr_abort;

	ex->wr_send = sroce_wr_send;
	ex->wr_send_imm = sroce_wr_send_imm;
	ex->wr_send_inv = sroce_wr_send_inv;
	ex->wr_rdma_write = sroce_wr_write;
	ex->wr_rdma_write_imm = sroce_wr_write_imm;
	ex->wr_rdma_read = sroce_wr_read;
	ex->wr_atomic_cmp_swp = sroce_wr_compare_swap;
	ex->wr_atomic_fetch_add = sroce_wr_fetch_add;
	ex->wr_local_inv = sroce_wr_local_inv;
	ex->wr_bind_mw = sroce_wr_bind;

	ex->wr_set_ud_addr = sroce_wr_set_ud;
	ex->wr_set_xrc_srqn = sroce_wr_set_srqn;
	ex->wr_set_inline_data = sroce_wr_set_inline;
	ex->wr_set_inline_data_list = sroce_wr_set_inline_list;
	ex->wr_set_sge = sroce_wr_set_sge;
	ex->wr_set_sge_list = sroce_wr_set_sges;
}
