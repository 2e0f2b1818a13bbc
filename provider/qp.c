// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a queue pair. Its state machine is in the module. */

#include "abi/commands.h"
#include "cq.h"
#include "qp.h"

/* Zero for a type that is not supported. */
static uint32_t sroce_qp_opcodes(enum ibv_qp_type type)
{
	uint32_t sends = BIT(IBV_WR_SEND) | BIT(IBV_WR_SEND_WITH_IMM);

	switch (type) {
	case IBV_QPT_UD:
		return sends;
	case IBV_QPT_RC:
		return sends | BIT(IBV_WR_RDMA_WRITE) |
		       BIT(IBV_WR_RDMA_WRITE_WITH_IMM) | BIT(IBV_WR_RDMA_READ);
	default:
		return 0;
	}
}

static int sroce_qp_map(struct sroce_qp *qp, struct ibv_context *context,
			const struct sroce_create_qp_resp *resp)
{
	int err = sroce_ring_map(&qp->sq.ring, context, &resp->sq);

	if (err)
		return err;

	err = sroce_ring_map(&qp->rq.ring, context, &resp->rq);
	if (err)
		sroce_ring_unmap(&qp->sq.ring);
	return err;
}

struct ibv_qp *sroce_qp_create(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct sroce_lib_create_qp_resp resp = {};
	uint32_t opcodes = sroce_qp_opcodes(init->qp_type);
	struct sroce_lib_create_qp_cmd cmd = {};
	struct sroce_qp *qp;
	int err;

	if (!opcodes)
		return sroce_create_fail(NULL, EOPNOTSUPP);
	if (!init->send_cq || !init->recv_cq)
		return sroce_create_fail(NULL, EINVAL);

	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;

	err = ibv_cmd_create_qp(pd, &qp->lib.ibv, init, &cmd, sizeof(cmd),
				&resp, sizeof(resp));
	if (err)
		return sroce_create_fail(qp, err);

	err = sroce_qp_map(qp, pd->context, &resp.module);
	if (err) {
		ibv_cmd_destroy_qp(&qp->lib.ibv);
		return sroce_create_fail(qp, err);
	}

	qp->sq.opcodes = opcodes;
	qp->sq.max_sge = init->cap.max_send_sge;
	qp->sq.max_inline = init->cap.max_inline_data;
	qp->rq.max_sge = init->cap.max_recv_sge;
	return &qp->lib.ibv;
}

int sroce_qp_query(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init)
{
	struct sroce_lib_query_qp_cmd cmd = {};

	return ibv_cmd_query_qp(ibv, attr, mask, init, &cmd, sizeof(cmd));
}

/* Only once the module has stopped completing this QP's work. */
static void sroce_qp_purge_completions(struct ibv_qp *ibv)
{
	sroce_cq_purge(ibv->send_cq, ibv->qp_num);
	if (ibv->recv_cq != ibv->send_cq)
		sroce_cq_purge(ibv->recv_cq, ibv->qp_num);
}

int sroce_qp_modify(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
	struct sroce_lib_modify_qp_cmd cmd = {};
	int err = ibv_cmd_modify_qp(ibv, attr, mask, &cmd, sizeof(cmd));

	if (!err && (mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_RESET)
		sroce_qp_purge_completions(ibv);
	return err;
}

int sroce_qp_destroy(struct ibv_qp *ibv)
{
	struct sroce_qp *qp = to_sroce_qp(ibv);
	int err = ibv_cmd_destroy_qp(ibv);

	if (err)
		return err;

	sroce_qp_purge_completions(ibv);
	sroce_ring_unmap(&qp->rq.ring);
	sroce_ring_unmap(&qp->sq.ring);
	free(qp);
	return 0;
}
