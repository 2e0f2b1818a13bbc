// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */

#include "harness.h"

#define DEPTH 32

static struct transfer t[DEPTH];

static void connect_with_srq(void)
{
	server.srq = check_made(srq_try_create(server.pd, DEPTH, 1));
	pair_connect();
}

static int resize(__u32 size)
{
	struct ibv_srq_attr attr = { .max_wr = size };

	return ibv_modify_srq(server.srq, &attr, IBV_SRQ_MAX_WR);
}

static int set_limit(__u32 limit)
{
	struct ibv_srq_attr attr = { .srq_limit = limit };

	return ibv_modify_srq(server.srq, &attr, IBV_SRQ_LIMIT);
}

static struct ibv_srq_attr query(void)
{
	struct ibv_srq_attr attr;

	check_equal(ibv_query_srq(server.srq, &attr), 0);
	return attr;
}

static void post_receives(int count)
{
	for (int i = 0; i < count; i++) {
		transfer_init(&t[i], IBV_WR_SEND, 2500);
		transfer_post_recv(&t[i]);
	}
}

static void consume(int index)
{
	transfer_post_send(&t[index]);
	transfer_complete(&t[index]);
}

static void each_type(int type)
{
	setup.type = type;
	connect_with_srq();
	transfer_run(IBV_WR_SEND, 1000);
	transfer_run(type == IBV_QPT_UD ? IBV_WR_SEND_WITH_IMM :
					  IBV_WR_RDMA_WRITE_WITH_IMM,
		     1000);
}

static void swap_pairs(void)
{
	static struct spare_qp spare[2];

	qp_swap(&client, &spare[0]);
	qp_swap(&server, &spare[1]);
}

/* One QP's failure leaves the receives to the other. */
static void two_qps(void)
{
	connect_with_srq();
	swap_pairs();
	pair_connect();
	post_receives(8);
	for (int i = 0; i < 6; i++) {
		consume(i);
		swap_pairs();
	}
	event_expect_none(&server);
	qp_move(&server, IBV_QPS_ERR);
	event_expect(&server, IBV_EVENT_QP_LAST_WQE_REACHED, server.qp);
	event_expect_none(&server);
	completion_expect_none(server.recv_cq);
	qp_destroy(&client);
	qp_destroy(&server);
	swap_pairs();
	consume(6);
	consume(7);
	check_equal(ibv_destroy_srq(server.srq), EBUSY);
}

/* A receive's keys are those of the SRQ's PD, not of the QP's. */
static void other_pd(void)
{
	struct ibv_pd *pd = check_made(ibv_alloc_pd(server.context));
	struct ibv_mr *mr;

	server.srq = check_made(srq_try_create(pd, DEPTH, 1));
	pair_connect();
	transfer_init(t, IBV_WR_SEND, 2500);
	mr = memory_register(pd, t->remote, IBV_ACCESS_LOCAL_WRITE);
	t->remote[0].lkey = mr->lkey;
	transfer_finish(t);
	transfer_run(IBV_WR_RDMA_WRITE, 2500);
	transfer_init(t, IBV_WR_SEND, 2500);
	transfer_refused(t, IBV_WC_REM_OP_ERR);
	transfer_recv_ends(t, IBV_WC_LOC_PROT_ERR);

	qp_destroy(&server);
	check_equal(ibv_destroy_srq(server.srq), 0);
	server.srq = NULL;
	check_equal(ibv_dereg_mr(mr), 0);
	check_equal(ibv_dealloc_pd(pd), 0);
}

static void limit_event(void)
{
	connect_with_srq();
	post_receives(4);
	check_equal(set_limit(query().max_wr + 1), EINVAL);
	check_equal(set_limit(3), 0);
	consume(0);
	event_expect_none(&server);
	check_equal(query().srq_limit, 3);
	consume(1);
	event_expect(&server, IBV_EVENT_SRQ_LIMIT_REACHED, server.srq);
	check_equal(query().srq_limit, 0);
	consume(2);
	event_expect_none(&server);
}

static void resize_under_traffic(void)
{
	connect_with_srq();
	for (int round = 0; round < 6; round++) {
		post_receives(DEPTH);
		for (int i = 0; i < DEPTH; i++) {
			transfer_post_send(&t[i]);
			if (i % 5 == 0)
				check_equal(resize(DEPTH << random_below(4)),
					    0);
		}
		for (int i = 0; i < DEPTH; i++)
			transfer_complete(&t[i]);
		memory_check();
	}
}

static void resize_refused(void)
{
	connect_with_srq();
	post_receives(DEPTH / 2 + 1);
	check_equal(resize(DEPTH / 2), EINVAL);
	check_equal(resize(server.limits.max_srq_wr + 1), EINVAL);
	check_equal(query().max_wr, DEPTH);
	consume(0);
	check_equal(resize(DEPTH / 2), 0);
	check_equal(query().max_wr, DEPTH / 2);
	check_equal(transfer_try_recv(t), ENOMEM);
	check_equal(resize(DEPTH), 0);
	transfer_post_recv(t);
	for (int i = 1; i <= DEPTH / 2; i++)
		consume(i);
	consume(0);
}

static void no_queue_of_its_own(void)
{
	struct ibv_recv_wr wr = {}, *bad;

	connect_with_srq();
	check_equal(ibv_post_recv(server.qp, &wr, &bad), EINVAL);
}

const struct test_case srq_cases[] = {
	CASE_WITH("rc", each_type, IBV_QPT_RC),
	CASE_WITH("ud", each_type, IBV_QPT_UD),
	CASE(two_qps),
	CASE(other_pd),
	CASE(limit_event),
	CASE(resize_under_traffic),
	CASE(resize_refused),
	CASE(no_queue_of_its_own),
	{},
};
