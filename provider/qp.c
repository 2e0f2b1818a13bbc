// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a queue pair. Its state machine is in the module. */

#include <stdio.h>

#include "abi/commands.h"
#include "abi/layout.h"
#include "cq.h"
#include "qp.h"
#include "queues.h"
#include "wr.h"

#define SROCE_QP_INIT_ATTRS                            \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | \
	 IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

/* Zero for a type that cannot send. */
static uint32_t sroce_qp_opcodes(enum ibv_qp_type type)
{
	switch (type) {
	case IBV_QPT_UD:
		return SROCE_DATAGRAMS;
	case IBV_QPT_UC:
		return SROCE_DATAGRAMS | SROCE_WRITES | SROCE_LOCAL_WORK;
	case IBV_QPT_RC:
	case IBV_QPT_XRC_SEND:
		return SROCE_MESSAGES | SROCE_LOCAL_WORK |
		       BIT(IBV_WR_RDMA_READ) | BIT(IBV_WR_ATOMIC_CMP_AND_SWP) |
		       BIT(IBV_WR_ATOMIC_FETCH_AND_ADD) | BIT(SROCE_WR_FLUSH) |
		       BIT(SROCE_WR_ATOMIC_WRITE);
	default:
		return 0;
	}
}

/* enum ibv_qp_create_send_ops_flags has the opcodes' order, with a gap less. */
static uint64_t sroce_send_ops_of(uint32_t opcodes)
{
	uint64_t ops = (opcodes & (BIT(IBV_WR_TSO) - 1)) |
		       (opcodes >> SROCE_WR_FLUSH) * (IBV_QP_EX_WITH_TSO << 1);

	return ops & ~sroce_lib_missing_send_ops();
}

static int sroce_qp_check_init_attr(const struct ibv_qp_init_attr_ex *init)
{
	uint32_t opcodes = sroce_qp_opcodes(init->qp_type);
	uint32_t given = init->comp_mask;

	if (given & ~SROCE_QP_INIT_ATTRS ||
	    (given & IBV_QP_INIT_ATTR_CREATE_FLAGS && init->create_flags) ||
	    (given & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS &&
	     init->send_ops_flags & ~sroce_send_ops_of(opcodes)))
		return EOPNOTSUPP;
	if (init->qp_type == IBV_QPT_XRC_RECV)
		return given & IBV_QP_INIT_ATTR_XRCD && init->xrcd ? 0 : EINVAL;
	if (!opcodes)
		return EOPNOTSUPP;
	if (!(given & IBV_QP_INIT_ATTR_PD) || !init->pd || !init->send_cq ||
	    (!init->recv_cq && init->qp_type != IBV_QPT_XRC_SEND))
		return EINVAL;
	return 0;
}

static int sroce_qp_map_rings(struct sroce_qp *qp, struct ibv_pd *pd,
			      const struct sroce_create_qp_resp *resp)
{
	int err = 0;

	if (qp->sq.opcodes)
		err = sroce_ring_map(&qp->sq.ring, pd->context, pd, &resp->sq);
	if (!err && qp->receives)
		err = sroce_ring_map(&qp->rq.ring, pd->context, pd, &resp->rq);
	if (err)
		sroce_ring_unmap(&qp->sq.ring);
	return err;
}

struct ibv_qp *sroce_qp_create_ex(struct ibv_context *context,
				  struct ibv_qp_init_attr_ex *init)
{
	struct ibv_qp_init_attr_ex asked = {};
	struct sroce_lib_create_qp_resp resp = {};
	struct sroce_lib_create_qp_cmd cmd = {};
	int err = sroce_qp_check_init_attr(init);
	struct sroce_qp *qp;

	if (err)
		return sroce_create_fail(NULL, err);
	qp = calloc(1, sizeof(*qp));
	if (!qp)
		return NULL;
	qp->sq.opcodes = sroce_qp_opcodes(init->qp_type);
	qp->receives = qp->sq.opcodes && !init->srq &&
		       init->qp_type != IBV_QPT_XRC_SEND;

	/* The library refuses what the kernel has no part in. */
	memcpy(&asked, init, offsetof(typeof(asked), create_flags));
	asked.comp_mask &= IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD;
	err = ibv_cmd_create_qp_ex(context, &qp->lib, &asked, &cmd, sizeof(cmd),
				   &resp, sizeof(resp));
	if (err)
		return sroce_create_fail(qp, err);

	err = sroce_qp_map_rings(qp, init->pd, &resp.module);
	if (err) {
		ibv_cmd_destroy_qp(&qp->lib.ibv);
		return sroce_create_fail(qp, err);
	}

	init->cap = asked.cap;
	qp->sq.max_sge = init->cap.max_send_sge;
	qp->sq.max_inline = init->cap.max_inline_data;
	qp->rq.max_sge = init->cap.max_recv_sge;
	if (qp->sq.opcodes && init->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		sroce_wr_enable(qp);
	return &qp->lib.ibv;
}

struct ibv_qp *sroce_qp_create(struct ibv_pd *pd, struct ibv_qp_init_attr *init)
{
	struct ibv_qp_init_attr_ex extended = {};
	struct ibv_qp *qp;

	memcpy(&extended, init, sizeof(*init));
	extended.comp_mask = IBV_QP_INIT_ATTR_PD;
	extended.pd = pd;
	qp = sroce_qp_create_ex(pd->context, &extended);
	init->cap = extended.cap;
	return qp;
}

/* Another handle on an XRC target, which has no rings. */
struct ibv_qp *sroce_qp_open(struct ibv_context *context,
			     struct ibv_qp_open_attr *attr)
{
	struct ib_uverbs_create_qp_resp resp = {};
	struct sroce_qp *qp = calloc(1, sizeof(*qp));
	struct sroce_lib_open_qp_cmd cmd = {};
	int err;

	if (!qp)
		return NULL;
	err = ibv_cmd_open_qp(context, &qp->lib, sizeof(qp->lib), attr, &cmd,
			      sizeof(cmd), &resp, sizeof(resp));
	return err ? sroce_create_fail(qp, err) : &qp->lib.ibv;
}

int sroce_qp_query(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init)
{
	struct sroce_lib_query_qp_cmd cmd = {};

	return ibv_cmd_query_qp(ibv, attr, mask, init, &cmd, sizeof(cmd));
}

/* The headers of rdma-core 39 to 45 lack these. */
#define DATA_IN_ORDER_RETURN_CAPS BIT(0)
#define DATA_IN_ORDER_ALIGNED_128_BYTES BIT(1)

/* A caller that asks for no capabilities asks about the whole message. */
int sroce_qp_query_order(struct ibv_qp *ibv, enum ibv_wr_opcode op,
			 uint32_t flags)
{
	bool takes_writes = ibv->qp_type == IBV_QPT_RC ||
			    ibv->qp_type == IBV_QPT_UC ||
			    ibv->qp_type == IBV_QPT_XRC_RECV;

	if (!takes_writes || !(flags & DATA_IN_ORDER_RETURN_CAPS) ||
	    (op != IBV_WR_RDMA_WRITE && op != IBV_WR_RDMA_WRITE_WITH_IMM))
		return 0;
	return DATA_IN_ORDER_ALIGNED_128_BYTES;
}

/* Only once the module has stopped completing this QP's work. */
static void sroce_qp_purge_completions(struct ibv_qp *ibv)
{
	struct sroce_qp *qp = to_sroce_qp(ibv);

	if (qp->sq.opcodes)
		sroce_cq_purge(ibv->send_cq, ibv->qp_num);
	if ((qp->receives || ibv->srq) && ibv->recv_cq != ibv->send_cq)
		sroce_cq_purge(ibv->recv_cq, ibv->qp_num);
}

/* Programs print only "Invalid argument", and this one is a common surprise. */
static void sroce_qp_explain_mtu(struct ibv_qp *ibv, enum ibv_mtu mtu)
{
	struct ibv_port_attr port;

	if (mtu > IBV_MTU_4096 || ibv_query_port(ibv->context, 1, &port) ||
	    mtu <= port.active_mtu)
		return;
	fprintf(stderr,
		"sroce: %s: a path MTU of %d does not fit the netdev, so it works only within this host. Use %d, or raise the netdev's MTU.\n",
		ibv->context->device->name, 128 << mtu, 128 << port.active_mtu);
}

int sroce_qp_modify(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask)
{
	struct ib_uverbs_ex_modify_qp_resp resp = {};
	struct sroce_lib_ex_modify_qp_cmd cmd = {};
	int err = ibv_cmd_modify_qp_ex(ibv, attr, mask, &cmd, sizeof(cmd),
				       &resp, sizeof(resp));

	if (err == EINVAL && (mask & IBV_QP_PATH_MTU))
		sroce_qp_explain_mtu(ibv, attr->path_mtu);
	if (!err && (mask & IBV_QP_STATE) && attr->qp_state == IBV_QPS_RESET)
		sroce_qp_purge_completions(ibv);
	return err;
}

/* The module sizes its bursts from the rate. */
int sroce_qp_limit_rate(struct ibv_qp *ibv,
			struct ibv_qp_rate_limit_attr *limit)
{
	struct ibv_qp_attr attr = { .rate_limit = limit->rate_limit };

	if (limit->comp_mask)
		return EINVAL;
	if (limit->max_burst_sz)
		return EOPNOTSUPP;
	return sroce_qp_modify(ibv, &attr, IBV_QP_RATE_LIMIT);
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
