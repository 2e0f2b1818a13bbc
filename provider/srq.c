// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of shared receive queues, and of the XRC domains that some are in. */

#include "abi/commands.h"
#include "srq.h"

struct ibv_xrcd *sroce_xrcd_open(struct ibv_context *context,
				 struct ibv_xrcd_init_attr *init)
{
	struct sroce_lib_xrcd *xrcd = calloc(1, sizeof(*xrcd));
	struct ib_uverbs_open_xrcd_resp resp = {};
	struct sroce_lib_open_xrcd_cmd cmd = {};
	int err;

	if (!xrcd)
		return NULL;
	err = ibv_cmd_open_xrcd(context, xrcd, sizeof(*xrcd), init, &cmd,
				sizeof(cmd), &resp, sizeof(resp));
	return err ? sroce_create_fail(xrcd, err) : &xrcd->ibv;
}

int sroce_xrcd_close(struct ibv_xrcd *ibv)
{
	struct sroce_lib_xrcd *xrcd =
		container_of(ibv, struct sroce_lib_xrcd, ibv);
	int err = ibv_cmd_close_xrcd(xrcd);

	if (!err)
		free(xrcd);
	return err;
}

struct ibv_srq *sroce_srq_create_ex(struct ibv_context *context,
				    struct ibv_srq_init_attr_ex *init)
{
	struct sroce_lib_create_srq_resp resp = {};
	struct sroce_lib_create_xsrq_cmd cmd = {};
	struct sroce_srq *srq = calloc(1, sizeof(*srq));
	int err;

	if (!srq)
		return NULL;
	err = ibv_cmd_create_srq_ex(context, &srq->lib, init, &cmd, sizeof(cmd),
				    &resp, sizeof(resp));
	if (err)
		return sroce_create_fail(srq, err);

	err = sroce_ring_map(&srq->rq.ring, context, init->pd,
			     &resp.module.ring);
	if (err) {
		ibv_cmd_destroy_srq(&srq->lib.ibv);
		return sroce_create_fail(srq, err);
	}
	srq->rq.max_sge = init->attr.max_sge;
	return &srq->lib.ibv;
}

struct ibv_srq *sroce_srq_create(struct ibv_pd *pd,
				 struct ibv_srq_init_attr *init)
{
	struct ibv_srq_init_attr_ex extended = {
		.srq_context = init->srq_context,
		.attr = init->attr,
		.comp_mask = IBV_SRQ_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_srq *srq = sroce_srq_create_ex(pd->context, &extended);

	init->attr = extended.attr;
	return srq;
}

int sroce_srq_number(struct ibv_srq *ibv, uint32_t *number)
{
	const struct sroce_lib_srq *srq = &to_sroce_srq(ibv)->lib;

	if (srq->type != IBV_SRQT_XRC)
		return EOPNOTSUPP;
	*number = srq->number;
	return 0;
}

int sroce_srq_modify(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask)
{
	struct sroce_ring *ring = &to_sroce_srq(ibv)->rq.ring;
	struct sroce_ring_info info = {};
	struct {
		char core[sizeof(struct sroce_lib_modify_srq_cmd)];
		struct sroce_modify_srq_cmd module;
	} cmd = {};
	int err;

	if (!(mask & IBV_SRQ_MAX_WR))
		return ibv_cmd_modify_srq(ibv, attr, mask, &cmd, sizeof(cmd));

	cmd.module.ring_info = (uintptr_t)&info;
	sroce_ring_lock(ring);
	err = sroce_ring_check_mappable(ring, attr->max_wr);
	if (!err)
		err = ibv_cmd_modify_srq(ibv, attr, mask, &cmd, sizeof(cmd));
	if (!err)
		err = sroce_ring_replace(ring, ibv->context, &info, false);
	sroce_ring_unlock(ring);
	if (!err)
		attr->max_wr = info.slots;
	return err;
}

int sroce_srq_query(struct ibv_srq *ibv, struct ibv_srq_attr *attr)
{
	struct sroce_lib_query_srq_cmd cmd = {};

	return ibv_cmd_query_srq(ibv, attr, &cmd, sizeof(cmd));
}

int sroce_srq_destroy(struct ibv_srq *ibv)
{
	struct sroce_srq *srq = to_sroce_srq(ibv);
	int err = ibv_cmd_destroy_srq(ibv);

	if (err)
		return err;
	sroce_ring_unmap(&srq->rq.ring);
	free(srq);
	return 0;
}
