// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ibv_wr_*() calls. The groups atomics, flush and windows use the rest. */

#include "harness.h"

static void connect_wr(enum ibv_qp_type type)
{
	setup.type = type;
	setup.wr_api = true;
	setup.cap.max_send_wr = 8;
	setup.cap.max_send_sge = 3;
	setup.cap.max_inline_data = 100;
	pair_connect();
}

static void each_opcode(int type)
{
	connect_wr(type);
	transfer_run(IBV_WR_SEND, 1000);
	transfer_run(IBV_WR_SEND_WITH_IMM, 1000);
	if (type != IBV_QPT_UD)
		transfer_run(IBV_WR_RDMA_WRITE_WITH_IMM, 3000);
	if (type == IBV_QPT_UD || type == IBV_QPT_UC)
		return;
	transfer_run_each_opcode(3000);
	transfer_run_atomics();
	transfer_run(IBV_WR_ATOMIC_WRITE, 8);
}

static void lists(int flags)
{
	struct transfer t;

	connect_wr(IBV_QPT_RC);
	for (int pieces = 0; pieces <= 3; pieces++) {
		transfer_init(&t, IBV_WR_SEND, pieces * 33);
		t.send.send_flags |= flags;
		t.send.num_sge = pieces;
		for (int i = 0; i < pieces; i++) {
			t.local[i] = memory_take(&client, 33);
			if (flags & IBV_SEND_INLINE)
				t.local[i].lkey = 0;
		}
		transfer_finish(&t);
	}
}

static void expect_nothing_posted(void)
{
	completion_expect_none(client.send_cq);
	memory_check();
	transfer_run_each_opcode(100);
}

static void aborted(void)
{
	struct ibv_qp_ex *qp;
	struct transfer t;

	connect_wr(IBV_QPT_RC);
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100);
	transfer_address(&t);
	qp = ibv_qp_to_qp_ex(client.qp);
	ibv_wr_start(qp);
	post_build(qp, &t.send);
	post_build(qp, &t.send);
	ibv_wr_abort(qp);
	expect_nothing_posted();
}

/* One bad request takes the good ones around it along. */
static void bad_request(int flags)
{
	struct transfer t[3];

	connect_wr(IBV_QPT_RC);
	for (int i = 0; i < 3; i++) {
		transfer_init(&t[i], IBV_WR_RDMA_WRITE,
			      client.cap.max_inline_data + 1);
		t[i].send.next = i < 2 ? &t[i + 1].send : NULL;
	}
	t[1].send.send_flags |= flags;
	if (!flags)
		t[1].send.num_sge = client.cap.max_send_sge + 1;
	check(transfer_try_send(t), "it was accepted");
	expect_nothing_posted();
}

static void full_queue(void)
{
	struct transfer t[9];

	connect_wr(IBV_QPT_RC);
	check_equal(client.cap.max_send_wr, 8);
	for (int i = 0; i < 9; i++) {
		transfer_init(&t[i], IBV_WR_RDMA_WRITE, 100);
		t[i].send.next = i < 8 ? &t[i + 1].send : NULL;
	}
	check_equal(transfer_try_send(t), ENOMEM);
	completion_expect_none(client.send_cq);
	transfer_post_send(&t[1]);
	for (int i = 1; i < 9; i++)
		transfer_complete(&t[i]);
}

static void too_early(void)
{
	struct transfer t;

	setup.wr_api = true;
	pair_create();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100);
	check_equal(transfer_try_send(&t), EINVAL);
	pair_start();
	expect_nothing_posted();
}

static void unsupported_operation(void)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_UD,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = client.pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_READ,
	};

	pair_create();
	attr.send_cq = client.send_cq;
	attr.recv_cq = client.recv_cq;
	check(!ibv_create_qp_ex(client.context, &attr), "UD offers READ");
	check_equal(errno, EOPNOTSUPP);
}

const struct test_case wr_cases[] = {
	CASE_WITH("rc", each_opcode, IBV_QPT_RC),
	CASE_WITH("uc", each_opcode, IBV_QPT_UC),
	CASE_WITH("ud", each_opcode, IBV_QPT_UD),
	CASE_WITH("xrc", each_opcode, IBV_QPT_XRC_SEND),
	CASE_WITH("lists", lists, 0),
	CASE_WITH("inline_lists", lists, IBV_SEND_INLINE),
	CASE(aborted),
	CASE_WITH("too_many_pieces", bad_request, 0),
	CASE_WITH("inline_too_long", bad_request, IBV_SEND_INLINE),
	CASE(full_queue),
	CASE(too_early),
	CASE(unsupported_operation),
	{},
};
