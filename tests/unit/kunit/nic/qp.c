// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes, connects and fails the NIC's QPs, and keeps their completions. */

#include "qp.h"

#define FIRST_QP_NUMBER 0x100

struct nic_qp *nic_qp_create(struct nic *nic, void *memory, u32 size)
{
	struct nic_qp *qp = vnet_alloc(sizeof(*qp), NULL), *other;

	qp->nic = nic;
	qp->number = FIRST_QP_NUMBER;
	list_for_each_entry(other, &nic->qps, list)
		qp->number++;
	qp->memory = memory;
	qp->size = size;
	qp->rkey = vnet_random(U32_MAX);
	nic_requester_init(qp);
	nic_responder_init(qp);
	nic_dcqcn_init(qp);
	list_add_tail(&qp->list, &nic->qps);
	return qp;
}

void nic_qp_connect(struct nic_qp *qp, const struct nic_connection *connection)
{
	struct nic_requester *req = &qp->req;

	KUNIT_ASSERT_LE(vnet.test, connection->max_rd_atomic,
			NIC_MAX_RD_ATOMIC);
	KUNIT_ASSERT_LE(vnet.test, connection->max_dest_rd_atomic,
			NIC_MAX_RD_ATOMIC);
	qp->connection = *connection;
	nic_find_path(qp);
	req->unacked_psn = nic_first_psn(connection->sq_psn);
	req->next_psn = req->unacked_psn;
	req->sent_psn = req->unacked_psn;
	req->posted_psn = req->unacked_psn;
	req->retries_left = connection->retry_cnt;
	req->rnr_retries_left = connection->rnr_retry;
	qp->resp.expected_psn = nic_first_psn(connection->rq_psn);
}

void nic_qp_fail(struct nic_qp *qp)
{
	qp->failed = true;
	nic_requester_flush(qp);
	nic_responder_flush(qp);
}

void nic_complete(struct nic_qp *qp, const struct nic_wc *wc)
{
	void (*notify)(void *context) = qp->notify;

	KUNIT_ASSERT_LT(vnet.test, qp->cq_head - qp->cq_tail, NIC_RING);
	qp->cq[qp->cq_head++ % NIC_RING] = *wc;
	qp->notify = NULL;
	if (notify)
		notify(qp->context);
}

bool nic_poll(struct nic_qp *qp, struct nic_wc *wc)
{
	if (qp->cq_tail == qp->cq_head)
		return false;
	*wc = qp->cq[qp->cq_tail++ % NIC_RING];
	return true;
}
