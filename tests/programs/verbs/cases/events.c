// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Completion events, solicited events, and the overrun of a CQ. */

#include "harness.h"

static void arm(struct ibv_cq *cq, bool solicited_only)
{
	check_equal(ibv_req_notify_cq(cq, solicited_only), 0);
}

static void expect_no_event(const struct host *host)
{
	check(stays_quiet(host->channel->fd), "an event too many");
}

static void expect_one_event(const struct host *host, struct ibv_cq *expected)
{
	struct ibv_cq *cq;
	void *context;

	check(becomes_readable(host->channel->fd), "no event");
	check_equal(ibv_get_cq_event(host->channel, &cq, &context), 0);
	check(cq == expected && context == host, "another CQ's event");
	ibv_ack_cq_events(cq, 1);
	expect_no_event(host);
}

static void run_solicited(enum ibv_wr_opcode opcode, __u32 length)
{
	struct transfer t;

	transfer_init(&t, opcode, length);
	t.send.send_flags |= IBV_SEND_SOLICITED;
	transfer_finish(&t);
}

static void once_per_arming(void)
{
	pair_connect();
	run_solicited(IBV_WR_SEND, 100);
	expect_no_event(&client);
	expect_no_event(&server);
	for (int round = 0; round < 2; round++) {
		arm(client.send_cq, false);
		arm(server.recv_cq, false);
		transfer_run_each_opcode(100);
		expect_one_event(&client, client.send_cq);
		expect_one_event(&server, server.recv_cq);
	}
}

static void solicited(int opcode)
{
	pair_connect();
	for (__u32 length = 5; length <= 5000; length *= 1000) {
		arm(server.recv_cq, true);
		transfer_run(opcode, length);
		expect_no_event(&server);
		run_solicited(opcode, length);
		expect_one_event(&server, server.recv_cq);
	}
}

static void error_counts_as_solicited(void)
{
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post_recv(&t);
	arm(server.recv_cq, true);
	qp_move(&server, IBV_QPS_ERR);
	expect_one_event(&server, server.recv_cq);
	transfer_recv_ends(&t, IBV_WC_WR_FLUSH_ERR);
}

static void wider_arming_wins(void)
{
	pair_connect();
	arm(server.recv_cq, false);
	arm(server.recv_cq, true);
	transfer_run(IBV_WR_SEND, 100);
	expect_one_event(&server, server.recv_cq);
}

static void cq_overrun(void)
{
	struct ibv_async_event event;
	struct transfer t;

	setup.recv_cq_size = 6;
	pair_connect();
	/* Empty messages leave memory alone, whichever of them arrive. */
	transfer_init(&t, IBV_WR_SEND, 0);
	for (int i = 0; i < server.recv_cq->cqe; i++) {
		transfer_post(&t);
		transfer_await_send(&t);
	}
	check(stays_quiet(server.context->async_fd), "a full CQ is no error");

	transfer_post(&t);
	do {
		check(becomes_readable(server.context->async_fd), "no event");
		check_equal(ibv_get_async_event(server.context, &event), 0);
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_QP_FATAL);
	check_equal(event.event_type, IBV_EVENT_CQ_ERR);
	check(event.element.cq == server.recv_cq, "another CQ's event");
}

const struct test_case events_cases[] = {
	CASE(once_per_arming),
	CASE_WITH("solicited_send", solicited, IBV_WR_SEND),
	CASE_WITH("solicited_write_imm", solicited, IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE(error_counts_as_solicited),
	CASE(wider_arming_wins),
	CASE(cq_overrun),
	{},
};
