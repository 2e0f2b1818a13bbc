// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Translates between sroce's structures and the NIC's, which knows none. */

#include "nic_end.h"

void nic_end_connect(struct endpoint *end, const struct endpoint *peer)
{
	const struct endpoint_settings *ours = &end->settings;
	struct nic_connection connection = {
		.peer = peer->host,
		.ipv6 = ours->ipv6,
		.mtu = 1 << ours->mtu_shift,
		.dest_qp = endpoint_qp_number(peer),
		.sq_psn = end->first_psn,
		.rq_psn = peer->first_psn,
		.max_rd_atomic = ours->attr.max_rd_atomic,
		.max_dest_rd_atomic = peer->settings.attr.max_rd_atomic,
		.min_rnr_timer = ours->attr.min_rnr_timer,
		.timeout = ours->attr.retry.timeout,
		.retry_cnt = ours->attr.retry.retry_cnt,
		.rnr_retry = ours->attr.retry.rnr_retry,
		.peer_rnr_timer = peer->settings.attr.min_rnr_timer,
		.peer_msn = peer->qp ? peer->qp->resp.msn : 0,
	};

	nic_qp_connect(end->nic_qp, &connection);
}

void nic_end_post_send(struct endpoint *end, const struct sroce_send_wqe *wqe,
		       u32 addr, u32 length)
{
	struct nic_send_wr wr = {
		.wr_id = wqe->wr_id,
		.opcode = wqe->opcode,
		.fenced = wqe->flags & SROCE_SEND_FENCE,
		.immediate = wqe->imm,
		.addr = addr,
		.length = length,
		.remote_addr = wqe->rdma.addr,
		.rkey = wqe->rdma.rkey,
		.compare_add = wqe->rdma.compare_add,
		.swap = wqe->rdma.swap,
	};

	nic_post_send(end->nic_qp, &wr);
}

bool nic_end_poll(struct endpoint *end, struct sroce_cqe *cqe)
{
	struct nic_wc wc;

	if (!nic_poll(end->nic_qp, &wc))
		return false;
	*cqe = (struct sroce_cqe){
		.wr_id = wc.wr_id,
		.status = wc.status,
		.opcode = wc.opcode,
		.byte_len = wc.byte_len,
		.flags = wc.with_immediate ? SROCE_CQE_WITH_IMM : 0,
		.imm = wc.immediate,
	};
	return true;
}

static void call_handler(void *context)
{
	struct ib_cq *cq = context;

	cq->comp_handler(cq, cq->cq_context);
}

void nic_end_arm(struct endpoint *end)
{
	end->nic_qp->notify = call_handler;
	end->nic_qp->context = &end->cq.ibcq;
}
