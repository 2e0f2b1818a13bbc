// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Posts, waits and compares. */

#include "transfer.h"

#define PATIENCE_NS (60 * NSEC_PER_SEC)

struct transfer transfer_connect(struct vnet_host *from, struct vnet_host *to,
				 const struct endpoint_settings *settings,
				 u32 size)
{
	u8 *memory = vnet_alloc(2 * size, NULL);
	struct transfer transfer = {
		.requester = endpoint_open(from, settings, memory, size),
		.responder = endpoint_open(to, settings, memory + size, size),
	};

	get_random_bytes(memory, 2 * size);
	endpoints_connect(transfer.requester, transfer.responder);
	return transfer;
}

static void post_requests(struct transfer *transfer, enum ib_wr_opcode opcode,
			  u32 length, u32 count)
{
	struct sroce_qp *qp = transfer->requester->qp; /* NULL on a NIC */
	struct sroce_send_wqe wqe = {
		.opcode = opcode,
		.rdma.rkey = transfer->responder->region->key,
	};

	/* They leave in one pass, as a list of work requests does. */
	if (qp)
		sroce_qp_lock(qp);
	for (; count--; wqe.rdma.addr += length) {
		if (opcode == IB_WR_SEND)
			endpoint_post_receive(transfer->responder, 0,
					      wqe.rdma.addr, length);
		endpoint_post_send(transfer->requester, &wqe, wqe.rdma.addr,
				   length);
	}
	if (qp)
		sroce_qp_unlock_and_run(qp);
}

enum ib_wc_status transfer_run(struct transfer *transfer,
			       enum ib_wr_opcode opcode, u32 length, u32 count)
{
	u8 *local = transfer->requester->memory;
	u8 *remote = transfer->responder->memory;
	enum ib_wc_status status = IB_WC_SUCCESS;
	u64 began = vnet.now;
	struct sroce_cqe cqe;

	memset(opcode == IB_WR_RDMA_READ ? local : remote, 0, length * count);
	post_requests(transfer, opcode, length, count);
	for (u32 left = count; left; left--) {
		while (!endpoint_poll(transfer->requester, &cqe)) {
			KUNIT_ASSERT_LT(vnet.test, vnet.now - began,
					PATIENCE_NS);
			vnet_step(began + PATIENCE_NS);
		}
		status = status ?: cqe.status;
	}
	transfer->took_ns = vnet.now - began;
	while (endpoint_poll(transfer->responder, &cqe))
		continue;
	if (!status)
		KUNIT_EXPECT_EQ(vnet.test,
				memcmp(local, remote, length * count), 0);
	return status;
}
