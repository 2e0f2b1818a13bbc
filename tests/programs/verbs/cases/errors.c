// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A peer that is not ready or not there, flushes, and recovery by reset. */

#include "harness.h"

#define QUEUED 4
#define TIMEOUT_17_MS 12

/* RNR NAKs must not use up retry_cnt, nor an rnr_retry of 7. */
static void late_receive(int opcode)
{
	struct transfer t, behind;

	setup.retry_count = 1;
	pair_connect();
	for (__u32 length = 10; length <= 10000; length *= 1000) {
		transfer_init(&t, opcode, length);
		transfer_init(&behind, IBV_WR_RDMA_READ, 3000);
		transfer_post_send(&t);
		transfer_post_send(&behind);
		let_stragglers_arrive();
		completion_expect_none(client.send_cq);
		transfer_post_recv(&t);
		transfer_complete(&t);
		transfer_complete(&behind);
		memory_check();
	}
}

/* Only the first is signalled: work that fails completes in any case. */
static void post_requests(struct transfer *t, enum ibv_wr_opcode opcode)
{
	for (int i = 0; i < QUEUED; i++) {
		transfer_init(&t[i], opcode, 3000);
		if (i)
			t[i].send.send_flags = 0;
		transfer_post_send(&t[i]);
	}
}

static void expect_failure(const struct transfer *t, enum ibv_wc_status first)
{
	for (int i = 0; i < QUEUED; i++)
		transfer_send_ends(&t[i], i ? IBV_WC_WR_FLUSH_ERR : first);
	check_equal(qp_state(&client), IBV_QPS_ERR);
	memory_check();
}

static void rnr_retry_exceeded(void)
{
	struct transfer t[QUEUED];

	for (setup.rnr_retry = 0; setup.rnr_retry <= 6; setup.rnr_retry += 6) {
		pair_connect();
		post_requests(t, IBV_WR_SEND);
		expect_failure(t, IBV_WC_RNR_RETRY_EXC_ERR);
		check_equal(qp_state(&server), IBV_QPS_RTS);
	}
}

/* Unlike rnr_retry, a retry_cnt of 7 is finite. */
static void dead_peer(int retry_count)
{
	struct transfer t[QUEUED];

	setup.retry_count = retry_count;
	setup.ack_timeout = TIMEOUT_17_MS;
	for (int op = 0; op < RC_OPCODE_COUNT; op += 2) {
		pair_connect();
		qp_destroy(&server);
		post_requests(t, rc_opcodes[op]);
		expect_failure(t, IBV_WC_RETRY_EXC_ERR);
	}
}

static void flush_requests(void)
{
	struct transfer t[QUEUED];

	pair_connect();
	post_requests(t, IBV_WR_SEND);
	qp_move(&client, IBV_QPS_ERR);
	expect_failure(t, IBV_WC_WR_FLUSH_ERR);

	post_requests(t, IBV_WR_RDMA_WRITE);
	expect_failure(t, IBV_WC_WR_FLUSH_ERR);
	completion_expect_none(client.send_cq);
}

static void flush_receives(void)
{
	struct transfer t[QUEUED];

	pair_connect();
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < QUEUED; i++) {
			transfer_init(&t[i], IBV_WR_SEND, 100);
			transfer_post_recv(&t[i]);
		}
		if (!round)
			qp_move(&server, IBV_QPS_ERR);
		for (int i = 0; i < QUEUED; i++)
			transfer_recv_ends(&t[i], IBV_WC_WR_FLUSH_ERR);
	}
	completion_expect_none(server.recv_cq);
}

static void receive_too_short(void)
{
	struct transfer t, behind;

	for (__u32 length = 50; length <= 5000; length *= 100) {
		pair_connect();
		transfer_init(&t, IBV_WR_SEND, length);
		transfer_init(&behind, IBV_WR_SEND, length);
		t.remote[0].length = length - 1;
		transfer_post_recv(&t);
		transfer_post_recv(&behind);
		transfer_post_send(&t);
		transfer_recv_ends(&t, IBV_WC_LOC_LEN_ERR);
		transfer_recv_ends(&behind, IBV_WC_WR_FLUSH_ERR);
		transfer_send_ends(&t, IBV_WC_REM_INV_REQ_ERR);
		/* What fits may have been placed. */
		memory_accept(t.remote[0].addr, t.remote[0].length);
		memory_check();
	}
}

/* A request that fails locally waits for those before it to succeed. */
static void failure_keeps_order(void)
{
	struct transfer good, bad, behind;

	pair_connect();
	transfer_init(&good, IBV_WR_RDMA_READ, 20000);
	transfer_init(&bad, IBV_WR_RDMA_WRITE, 100);
	transfer_init(&behind, IBV_WR_RDMA_WRITE, 100);
	bad.local[0].lkey ^= 1;
	good.send.next = &bad.send;
	bad.send.next = &behind.send;
	transfer_post_send(&good);
	transfer_complete(&good);
	transfer_send_ends(&bad, IBV_WC_LOC_PROT_ERR);
	transfer_send_ends(&behind, IBV_WC_WR_FLUSH_ERR);
}

static void reset_and_restart(void)
{
	qp_move(&client, IBV_QPS_RESET);
	qp_move(&server, IBV_QPS_RESET);
	let_stragglers_arrive();
	setup.psn = (setup.psn + 1000) & PSN_MASK;
	pair_start();
	transfer_run_each_opcode(3000);
}

static void reset_after_error(void)
{
	struct transfer t[QUEUED];

	setup.rnr_retry = 0;
	pair_connect();
	transfer_run_each_opcode(3000);
	post_requests(t, IBV_WR_SEND);
	expect_failure(t, IBV_WC_RNR_RETRY_EXC_ERR);
	reset_and_restart();
}

/* Work that a reset finds queued vanishes without a completion. */
static void reset_discards_work(void)
{
	struct transfer t[QUEUED];

	pair_connect();
	post_requests(t, IBV_WR_SEND);
	reset_and_restart();

	transfer_init(t, IBV_WR_SEND, 3000);
	transfer_post_recv(t);
	reset_and_restart();
}

const struct test_case errors_cases[] = {
	CASE_WITH("late_receive_send", late_receive, IBV_WR_SEND),
	CASE_WITH("late_receive_write_imm", late_receive,
		  IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE(rnr_retry_exceeded),
	CASE_WITH("dead_peer_0_retries", dead_peer, 0),
	CASE_WITH("dead_peer_7_retries", dead_peer, 7),
	CASE(flush_requests),
	CASE(flush_receives),
	CASE(receive_too_short),
	CASE(failure_keeps_order),
	CASE(reset_after_error),
	CASE(reset_discards_work),
	{},
};
