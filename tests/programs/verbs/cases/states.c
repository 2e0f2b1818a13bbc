// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The SQD state, and the asynchronous events of a QP. */

#include "harness.h"

static void drain(void)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD,
				    .en_sqd_async_notify = 1 };

	check_equal(ibv_modify_qp(client.qp, &attr,
				  IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY),
		    0);
}

static bool is_draining(void)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	check_equal(ibv_query_qp(client.qp, &attr, IBV_QP_STATE, &init), 0);
	check_equal(attr.qp_state, IBV_QPS_SQD);
	return attr.sq_draining;
}

/* What had begun is finished, and what had not waits for RTS. */
static void sqd_drains(void)
{
	long long refusals = host_counter(&server, "out_of_buffer");
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD, .retry_cnt = 6 };
	int mask = IBV_QP_STATE | IBV_QP_RETRY_CNT;
	struct transfer begun, held;

	pair_connect();
	transfer_init(&begun, IBV_WR_SEND, 3000);
	transfer_init(&held, IBV_WR_RDMA_WRITE, 3000);
	transfer_post_send(&begun);
	host_await_count(&server, "out_of_buffer", refusals);
	drain();
	transfer_post(&held);
	event_expect_none(&client);
	check(is_draining(), "drained too early");
	check_equal(ibv_modify_qp(client.qp, &attr, mask), EBUSY);

	transfer_post_recv(&begun);
	transfer_complete(&begun);
	event_expect(&client, IBV_EVENT_SQ_DRAINED, client.qp);
	check(!is_draining(), "still draining");
	check_equal(ibv_modify_qp(client.qp, &attr, mask), 0);
	completion_expect_none(client.send_cq);
	memory_check();
	qp_move(&client, IBV_QPS_RTS);
	transfer_complete(&held);
	event_expect_none(&client);
}

static void sqd_when_idle(int type)
{
	struct transfer t;

	setup.type = type;
	pair_connect();
	drain();
	event_expect(&client, IBV_EVENT_SQ_DRAINED, client.qp);
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post(&t);
	completion_expect_none(server.recv_cq);
	qp_move(&client, IBV_QPS_RTS);
	transfer_complete(&t);
}

static void sqd_still_responds(void)
{
	pair_connect();
	qp_move(&server, IBV_QPS_SQD);
	transfer_run_each_opcode(3000);
	/* None was asked for. */
	event_expect_none(&server);
}

static void sqd_to_error(void)
{
	struct transfer t;

	pair_connect();
	qp_move(&client, IBV_QPS_SQD);
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100);
	transfer_post(&t);
	qp_move(&client, IBV_QPS_ERR);
	transfer_send_ends(&t, IBV_WC_WR_FLUSH_ERR);
}

static void established(int type)
{
	setup.type = type;
	pair_create();
	qp_init(&client);
	qp_init(&server);
	check_equal(qp_try_rtr(&client, &server), 0);
	check_equal(qp_try_rtr(&server, &client), 0);
	check_equal(qp_try_rts(&client), 0);
	event_expect_none(&server);
	transfer_run(IBV_WR_SEND, 3000);
	event_expect(&server, IBV_EVENT_COMM_EST, server.qp);
	transfer_run(IBV_WR_SEND, 3000);
	event_expect_none(&server);
	event_expect_none(&client);
}

/* With no receive to carry the error, the responder's program gets an event. */
static void responder_error(int event)
{
	bool access = event == IBV_EVENT_QP_ACCESS_ERR;
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	if (access)
		t.remote[0].lkey ^= 1;
	else
		t.remote[0].addr++;
	transfer_refused(&t, access ? IBV_WC_REM_ACCESS_ERR :
				      IBV_WC_REM_INV_REQ_ERR);
	event_expect(&server, event, server.qp);
	qp_await_state(&server, IBV_QPS_ERR);
	event_expect_none(&server);
	event_expect_none(&client);
}

const struct test_case states_cases[] = {
	CASE(sqd_drains),
	CASE_WITH("sqd_rc", sqd_when_idle, IBV_QPT_RC),
	CASE_WITH("sqd_uc", sqd_when_idle, IBV_QPT_UC),
	CASE_WITH("sqd_ud", sqd_when_idle, IBV_QPT_UD),
	CASE(sqd_still_responds),
	CASE(sqd_to_error),
	CASE_WITH("established_rc", established, IBV_QPT_RC),
	CASE_WITH("established_uc", established, IBV_QPT_UC),
	CASE_WITH("access_error", responder_error, IBV_EVENT_QP_ACCESS_ERR),
	CASE_WITH("request_error", responder_error, IBV_EVENT_QP_REQ_ERR),
	{},
};
