// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC: each request names the SRQ, and with it the PD and CQ, that it is for. */

#include "harness.h"

#define DEPTH 24

static void connect_xrc(void)
{
	setup.type = IBV_QPT_XRC_SEND;
	pair_connect();
}

static void each_opcode(void)
{
	connect_xrc();
	transfer_run_each_opcode(0);
	transfer_run_each_opcode(mtu_bytes(setup.mtu));
	transfer_run_each_opcode(40 * KIB + 1);
	transfer_run_atomics();
}

/* The longest headers with the longest payload. */
static void largest_mtu(void)
{
	setup.mtu = client.port.active_mtu;
	connect_xrc();
	transfer_run_each_opcode(mtu_bytes(setup.mtu));
}

static void count(void)
{
	connect_xrc();
	transfer_count(300);
}

static void two_srqs(void)
{
	static struct transfer t[DEPTH];
	struct ibv_srq *srqs[2];
	struct ibv_cq *cqs[2];

	connect_xrc();
	srqs[0] = server.srq;
	cqs[0] = server.recv_cq;
	cqs[1] = check_made(
		ibv_create_cq(server.context, DEPTH, &server, NULL, 0));
	srqs[1] = xrc_srq_create(server.xrcd, server.pd, cqs[1]);
	for (int i = 0; i < DEPTH; i++) {
		server.srq = srqs[i % 3 == 1];
		transfer_init(&t[i], IBV_WR_SEND_WITH_IMM, random_below(5000));
		transfer_post(&t[i]);
	}
	for (int i = 0; i < DEPTH; i++) {
		server.recv_cq = cqs[i % 3 == 1];
		transfer_complete(&t[i]);
	}
	server.srq = srqs[0];
	server.recv_cq = cqs[0];
	check_equal(ibv_destroy_srq(srqs[1]), 0);
	check_equal(ibv_destroy_cq(cqs[1]), 0);
}

static void aim(struct transfer *t, struct ibv_srq *srq)
{
	transfer_init(t, IBV_WR_RDMA_WRITE, 3000);
	t->send.qp_type.xrc.remote_srqn = xrc_srq_number(srq);
}

static void srq_gives_the_pd(void)
{
	struct ibv_pd *pd = check_made(ibv_alloc_pd(server.context));
	struct ibv_srq *srq;
	struct transfer t;
	struct ibv_mr *mr;

	connect_xrc();
	srq = xrc_srq_create(server.xrcd, pd, server.recv_cq);
	aim(&t, srq);
	mr = memory_register(pd, t.remote, FULL_ACCESS);
	t.remote[0].lkey = mr->rkey;
	transfer_finish(&t);
	aim(&t, srq);
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	check_equal(ibv_destroy_srq(srq), 0);
	check_equal(ibv_dereg_mr(mr), 0);
	check_equal(ibv_dealloc_pd(pd), 0);
}

static void destroyed_srq(void)
{
	struct ibv_srq *srq;
	struct transfer t;

	connect_xrc();
	srq = xrc_srq_create(server.xrcd, server.pd, server.recv_cq);
	aim(&t, srq);
	transfer_finish(&t);
	aim(&t, srq);
	check_equal(ibv_destroy_srq(srq), 0);
	transfer_refused(&t, IBV_WC_REM_INV_REQ_ERR);
}

static void wrong_number(void)
{
	struct transfer t;

	connect_xrc();
	transfer_init(&t, IBV_WR_SEND, 3000);
	t.send.qp_type.xrc.remote_srqn ^= 1;
	transfer_refused(&t, IBV_WC_REM_INV_REQ_ERR);
	completion_expect_none(server.recv_cq);
}

static void wrong_domain(void)
{
	struct ibv_xrcd *other = xrcd_open(&server);
	struct ibv_srq *srq;
	struct transfer t;

	connect_xrc();
	srq = xrc_srq_create(other, server.pd, server.recv_cq);
	aim(&t, srq);
	transfer_refused(&t, IBV_WC_REM_INV_REQ_ERR);
	check_equal(ibv_destroy_srq(srq), 0);
	check_equal(ibv_close_xrcd(other), 0);
}

/* A target lives until the last of its handles is closed. */
static void opened_target(void)
{
	struct ibv_qp_open_attr attr = {
		.comp_mask = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD |
			     IBV_QP_OPEN_ATTR_TYPE,
		.qp_type = IBV_QPT_XRC_RECV,
	};
	struct ibv_qp *first;

	connect_xrc();
	first = server.qp;
	attr.qp_num = first->qp_num;
	attr.xrcd = server.xrcd;
	server.qp = check_made(ibv_open_qp(server.context, &attr));
	check_equal(ibv_destroy_qp(first), 0);
	transfer_run_each_opcode(3000);
}

const struct test_case xrc_cases[] = {
	CASE(each_opcode),
	CASE(largest_mtu),
	CASE(count),
	CASE(two_srqs),
	CASE(srq_gives_the_pd),
	CASE(destroyed_srq),
	CASE(wrong_number),
	CASE(wrong_domain),
	CASE(opened_target),
	{},
};
