// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts a work request as it is, or through the ibv_wr_*() calls. */

#include "harness.h"

__u64 post_operations(enum ibv_qp_type type)
{
	__u64 all = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type == IBV_QPT_UD)
		return all;
	all |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	if (type == IBV_QPT_UC)
		return all;
#if HAVE_FLUSH
	all |= IBV_QP_EX_WITH_FLUSH;
#endif
	return all | IBV_QP_EX_WITH_RDMA_READ |
	       IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
	       IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD |
	       IBV_QP_EX_WITH_ATOMIC_WRITE | IBV_QP_EX_WITH_LOCAL_INV |
	       IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV;
}

/* Returns whether the operation takes a list of pieces. */
static bool begin(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	__u64 addr = wr->wr.rdma.remote_addr;
	__u32 rkey = wr->wr.rdma.rkey;

	switch (wr->opcode) {
	case IBV_WR_SEND:
		ibv_wr_send(qp);
		return true;
	case IBV_WR_SEND_WITH_IMM:
		ibv_wr_send_imm(qp, wr->imm_data);
		return true;
	case IBV_WR_SEND_WITH_INV:
		ibv_wr_send_inv(qp, wr->invalidate_rkey);
		return true;
	case IBV_WR_RDMA_WRITE:
		ibv_wr_rdma_write(qp, rkey, addr);
		return true;
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		ibv_wr_rdma_write_imm(qp, rkey, addr, wr->imm_data);
		return true;
	case IBV_WR_RDMA_READ:
		ibv_wr_rdma_read(qp, rkey, addr);
		return true;
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		ibv_wr_atomic_cmp_swp(qp, wr->wr.atomic.rkey, addr,
				      wr->wr.atomic.compare_add,
				      wr->wr.atomic.swap);
		return true;
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		ibv_wr_atomic_fetch_add(qp, wr->wr.atomic.rkey, addr,
					wr->wr.atomic.compare_add);
		return true;
	case IBV_WR_ATOMIC_WRITE:
		ibv_wr_atomic_write(qp, rkey, addr,
				    pointer_to(wr->sg_list->addr));
		return false;
	case IBV_WR_LOCAL_INV:
		ibv_wr_local_inv(qp, wr->invalidate_rkey);
		return false;
	case IBV_WR_BIND_MW:
		ibv_wr_bind_mw(qp, wr->bind_mw.mw, wr->bind_mw.rkey,
			       &wr->bind_mw.bind_info);
		return false;
	default:
		errx(1, "no ibv_wr_ call for opcode %d", wr->opcode);
	}
}

static void set_data(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	const struct ibv_sge *sge = wr->sg_list;
	struct ibv_data_buf list[MAX_PIECES];

	if (!(wr->send_flags & IBV_SEND_INLINE)) {
		if (wr->num_sge == 1)
			ibv_wr_set_sge(qp, sge->lkey, sge->addr, sge->length);
		else
			ibv_wr_set_sge_list(qp, wr->num_sge, sge);
		return;
	}
	for (int i = 0; i < wr->num_sge; i++) {
		list[i].addr = pointer_to(sge[i].addr);
		list[i].length = sge[i].length;
	}
	if (wr->num_sge == 1)
		ibv_wr_set_inline_data(qp, list->addr, list->length);
	else
		ibv_wr_set_inline_data_list(qp, wr->num_sge, list);
}

/* Adds one request, between ibv_wr_start() and ibv_wr_complete(). */
void post_build(struct ibv_qp_ex *qp, const struct ibv_send_wr *wr)
{
	bool has_data;

	qp->wr_id = wr->wr_id;
	qp->wr_flags = wr->send_flags & ~IBV_SEND_INLINE;
	has_data = begin(qp, wr);
	if (qp->qp_base.qp_type == IBV_QPT_UD)
		ibv_wr_set_ud_addr(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				   wr->wr.ud.remote_qkey);
	if (qp->qp_base.qp_type == IBV_QPT_XRC_SEND)
		ibv_wr_set_xrc_srqn(qp, wr->qp_type.xrc.remote_srqn);
	if (has_data)
		set_data(qp, wr);
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
	      struct ibv_send_wr **bad)
{
	struct ibv_qp_ex *extended;

	if (!setup.wr_api)
		return ibv_post_send(qp, wr, bad);
	/* These calls post all or nothing. */
	*bad = wr;
	extended = check_made(ibv_qp_to_qp_ex(qp));
	ibv_wr_start(extended);
	for (; wr; wr = wr->next)
		post_build(extended, wr);
	return ibv_wr_complete(extended);
}
