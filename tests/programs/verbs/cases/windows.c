// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows on the server, and invalidating them from either side. */

#include "harness.h"

#define LENGTH 3000
#define BOTH_WAYS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

static struct ibv_mw *window;
/* The window's memory, with its rkey. */
static struct ibv_sge range;

static void renew(enum ibv_mw_type type)
{
	if (window)
		check_equal(ibv_dealloc_mw(window), 0);
	window = NULL;
	if (!type)
		return;
	pair_connect();
	window = check_made(ibv_alloc_mw(server.pd, type));
	range = memory_take(&server, LENGTH);
}

static void finish(void)
{
	renew(0);
}

static void post_local(struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	wr->send_flags = IBV_SEND_SIGNALED;
	check_equal(post_send(server.qp, wr, &bad), 0);
}

static void bind_ends(struct ibv_mr *mr, int access, enum ibv_wc_status status)
{
	struct ibv_mw_bind bind = {
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, range.addr, range.length, access },
	};
	struct ibv_send_wr wr = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { window, ibv_inc_rkey(window->rkey),
			     bind.bind_info },
	};
	struct ibv_wc wc;

	if (window->type == IBV_MW_TYPE_1) {
		check_equal(ibv_bind_mw(server.qp, window, &bind), 0);
	} else {
		post_local(&wr);
		window->rkey = wr.bind_mw.rkey;
	}
	range.lkey = window->rkey;
	wc = completion_expect(server.send_cq, 0, status);
	if (status == IBV_WC_SUCCESS)
		check_equal(wc.opcode, IBV_WC_BIND_MW);
}

static void bind_window(int access)
{
	bind_ends(server.memory.mr, access, IBV_WC_SUCCESS);
}

static void invalidate_ends(__u32 key, enum ibv_wc_status status)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_LOCAL_INV,
				  .invalidate_rkey = key };
	struct ibv_wc wc;

	post_local(&wr);
	wc = completion_expect(server.send_cq, 0, status);
	if (status == IBV_WC_SUCCESS)
		check_equal(wc.opcode, IBV_WC_LOCAL_INV);
}

static void aim(struct transfer *t, enum ibv_wr_opcode opcode)
{
	transfer_init(t, opcode, LENGTH);
	t->remote[0] = range;
}

static void expect_open(enum ibv_wr_opcode opcode)
{
	struct transfer t;

	aim(&t, opcode);
	transfer_finish(&t);
}

static void expect_closed(enum ibv_wr_opcode opcode)
{
	struct transfer t;

	aim(&t, opcode);
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
}

/* The rights are the window's, whatever the MR's. */
static void rights(int type)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_READ,
						      IBV_WR_RDMA_WRITE };
	struct ibv_mr *mr;

	for (int write = 0; write < 2; write++) {
		renew(type);
		mr = memory_register(
			server.pd, &range,
			IBV_ACCESS_MW_BIND | IBV_ACCESS_LOCAL_WRITE |
				(write ? IBV_ACCESS_REMOTE_READ : 0));
		bind_ends(mr,
			  write ? IBV_ACCESS_REMOTE_WRITE :
				  IBV_ACCESS_REMOTE_READ,
			  IBV_WC_SUCCESS);
		expect_open(opcodes[write]);
		expect_closed(opcodes[!write]);
		check_equal(ibv_dereg_mr(mr), EBUSY);
		finish();
		check_equal(ibv_dereg_mr(mr), 0);
	}
}

static void bounds(int type)
{
	for (int shift = -1; shift <= 1; shift += 2) {
		renew(type);
		bind_window(BOTH_WAYS);
		range.addr += shift;
		expect_closed(IBV_WR_RDMA_WRITE);
	}
	finish();
}

static void atomic(void)
{
	struct transfer t;

	renew(IBV_MW_TYPE_2);
	transfer_init(&t, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	range = t.remote[0];
	bind_window(IBV_ACCESS_REMOTE_ATOMIC);
	t.remote[0] = range;
	transfer_finish(&t);
	finish();
}

static void zero_based(void)
{
	struct transfer t;

	renew(IBV_MW_TYPE_2);
	bind_window(BOTH_WAYS | IBV_ACCESS_ZERO_BASED);
	transfer_init(&t, IBV_WR_RDMA_WRITE, LENGTH - 7);
	t.remote[0].addr = 7;
	t.remote[0].lkey = range.lkey;
	transfer_post(&t);
	t.remote[0].addr += range.addr;
	transfer_complete(&t);
	expect_closed(IBV_WR_RDMA_READ);
	finish();
}

/* Type 1 belongs to the PD, and type 2B to the QP that bound it. */
static void other_qp(int type)
{
	struct spare_qp binder = {};

	renew(type);
	bind_window(BOTH_WAYS);
	qp_swap(&server, &binder);
	pair_connect();
	if (type == IBV_MW_TYPE_1)
		expect_open(IBV_WR_RDMA_WRITE);
	else
		expect_closed(IBV_WR_RDMA_WRITE);
	finish();
	qp_destroy(&server);
	qp_swap(&server, &binder);
}

static void rebind_type_1(void)
{
	struct ibv_sge old;

	renew(IBV_MW_TYPE_1);
	bind_window(BOTH_WAYS);
	expect_open(IBV_WR_RDMA_WRITE);
	old = range;
	range = memory_take(&server, LENGTH);
	bind_window(BOTH_WAYS);
	expect_open(IBV_WR_RDMA_WRITE);
	range.lkey = old.lkey;
	expect_closed(IBV_WR_RDMA_WRITE);

	pair_connect();
	range.length = 0;
	bind_window(BOTH_WAYS);
	range.length = LENGTH;
	expect_closed(IBV_WR_RDMA_WRITE);
	finish();
}

static void bad_binds(void)
{
	static const int granted[] = { IBV_ACCESS_LOCAL_WRITE,
				       IBV_ACCESS_MW_BIND,
				       IBV_ACCESS_LOCAL_WRITE |
					       IBV_ACCESS_MW_BIND };
	struct ibv_mr *mr;

	/* The last MR has both rights, and is a byte too short. */
	for (int i = 0; i < 3; i++) {
		renew(IBV_MW_TYPE_2);
		mr = memory_register(server.pd, &range, granted[i]);
		range.length += i == 2;
		bind_ends(mr, BOTH_WAYS, IBV_WC_MW_BIND_ERR);
		check_equal(ibv_dereg_mr(mr), 0);
	}
	renew(IBV_MW_TYPE_2);
	bind_window(BOTH_WAYS);
	bind_ends(server.memory.mr, BOTH_WAYS, IBV_WC_MW_BIND_ERR);
	finish();
}

static void local_invalidate(int wr_api)
{
	setup.wr_api = wr_api;
	renew(IBV_MW_TYPE_2);
	for (int round = 0; round < 2; round++) {
		bind_window(BOTH_WAYS);
		expect_open(IBV_WR_RDMA_WRITE);
		invalidate_ends(range.lkey, IBV_WC_SUCCESS);
	}
	expect_closed(IBV_WR_RDMA_WRITE);
	finish();
}

/* Each bind needs the SEND before it, and a SEND run twice would fail. */
static void send_invalidate(int wr_api)
{
	struct transfer write, send;

	setup.wr_api = wr_api;
	renew(IBV_MW_TYPE_2);
	for (int round = 0; round < 20; round++) {
		range = memory_take(&server, LENGTH);
		bind_window(BOTH_WAYS);
		aim(&write, IBV_WR_RDMA_WRITE);
		transfer_init(&send, IBV_WR_SEND_WITH_INV,
			      round % 2 ? 5000 : 50);
		send.send.invalidate_rkey = range.lkey;
		transfer_post(&write);
		transfer_post(&send);
		transfer_complete(&write);
		transfer_complete(&send);
		memory_check();
	}
	finish();
}

static void closed_by_send(void)
{
	struct transfer t;

	renew(IBV_MW_TYPE_2);
	bind_window(BOTH_WAYS);
	transfer_init(&t, IBV_WR_SEND_WITH_INV, 0);
	t.send.invalidate_rkey = range.lkey;
	transfer_finish(&t);
	expect_closed(IBV_WR_RDMA_READ);
	finish();
}

/* Neither side can invalidate a window of type 1, or a plain MR. */
static void not_invalidated(int plain)
{
	struct transfer t;

	renew(IBV_MW_TYPE_1);
	bind_window(BOTH_WAYS);
	if (plain)
		range.lkey = server.memory.mr->rkey;
	invalidate_ends(range.lkey, IBV_WC_MW_BIND_ERR);
	pair_connect();
	transfer_init(&t, IBV_WR_SEND_WITH_INV, 0);
	t.send.invalidate_rkey = range.lkey;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	pair_connect();
	expect_open(IBV_WR_RDMA_WRITE);
	finish();
}

static void deallocated(void)
{
	renew(IBV_MW_TYPE_2);
	bind_window(BOTH_WAYS);
	expect_open(IBV_WR_RDMA_READ);
	finish();
	expect_closed(IBV_WR_RDMA_READ);
}

const struct test_case windows_cases[] = {
	CASE_WITH("rights_1", rights, IBV_MW_TYPE_1),
	CASE_WITH("rights_2", rights, IBV_MW_TYPE_2),
	CASE_WITH("bounds_1", bounds, IBV_MW_TYPE_1),
	CASE_WITH("bounds_2", bounds, IBV_MW_TYPE_2),
	CASE_WITH("other_qp_1", other_qp, IBV_MW_TYPE_1),
	CASE_WITH("other_qp_2", other_qp, IBV_MW_TYPE_2),
	CASE(atomic),
	CASE(zero_based),
	CASE(rebind_type_1),
	CASE(bad_binds),
	CASE_WITH("local_invalidate", local_invalidate, false),
	CASE_WITH("local_invalidate_wr", local_invalidate, true),
	CASE_WITH("send_invalidate", send_invalidate, false),
	CASE_WITH("send_invalidate_wr", send_invalidate, true),
	CASE(closed_by_send),
	CASE_WITH("type_1_not_invalidated", not_invalidated, false),
	CASE_WITH("mr_not_invalidated", not_invalidated, true),
	CASE(deallocated),
	{},
};
