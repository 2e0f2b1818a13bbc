// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Breaks this rank's connection to the node at a chosen point, by turning one of
 * its receive completions into an error. The node has by then sent the same to
 * the other ranks, so they get further than this one.
 */

#include <rdma/rdma_cma.h>
#include <stdatomic.h>

#include "program.h"

static int (*real_poll)(struct ibv_cq *cq, int count, struct ibv_wc *wcs);
static atomic_uintptr_t last_cq;
/* The completion that brings one of these down to 0 fails. */
static atomic_long messages_left, chunk_bytes_left;
static atomic_bool is_broken;

static bool runs_out(atomic_long *left, long amount)
{
	return *left > 0 && (*left -= amount) <= 0;
}

static bool is_due(const struct ibv_wc *wc)
{
	if (wc->opcode == IBV_WC_RECV)
		return runs_out(&messages_left, 1);
	return wc->opcode == IBV_WC_RECV_RDMA_WITH_IMM &&
	       runs_out(&chunk_bytes_left, wc->byte_len);
}

static int poll_with_faults(struct ibv_cq *cq, int most, struct ibv_wc *wcs)
{
	int count = real_poll(cq, most, wcs);

	for (int i = 0; i < count && (uintptr_t)cq == last_cq; i++) {
		if (wcs[i].status || !is_due(&wcs[i]))
			continue;
		wcs[i].status = IBV_WC_GENERAL_ERR;
		is_broken = true;
	}
	return count;
}

int rdma_create_qp(struct rdma_cm_id *id, struct ibv_pd *pd,
		   struct ibv_qp_init_attr *attributes)
{
	last_cq = (uintptr_t)attributes->recv_cq;
	return REAL(rdma_create_qp)(id, pd, attributes);
}

static void take_over_polling(void)
{
	struct ibv_context *device = ((struct ibv_cq *)last_cq)->context;

	if (real_poll)
		return;
	real_poll = device->ops.poll_cq;
	atomic_thread_fence(memory_order_seq_cst);
	device->ops.poll_cq = poll_with_faults;
}

void fail_at_message(int number)
{
	take_over_polling();
	messages_left = number;
}

void fail_after_chunk_bytes(long bytes)
{
	take_over_polling();
	chunk_bytes_left = bytes;
}

bool has_failed(void)
{
	messages_left = 0;
	chunk_bytes_left = 0;
	return atomic_exchange(&is_broken, false);
}
