// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Programs whose device goes away. Each prints "ready", and someone must then
 * remove the client's link. It must see its work flushed, then calls that fail.
 */

#include "harness.h"

#define RECEIVES 4

static int try_receive(__u64 wr_id)
{
	struct ibv_recv_wr wr = { .wr_id = wr_id }, *bad;

	return ibv_post_recv(client.qp, &wr, &bad);
}

static void connect_with_receives(void)
{
	pair_connect();
	for (int i = 0; i < RECEIVES; i++)
		check_equal(try_receive(i), 0);
	transfer_run_each_opcode(3000);
}

static void expect_flush_then_failures(struct transfer *t)
{
	double since = seconds_now();
	struct ibv_wc wc;
	struct ibv_pd *pd;
	int polled;

	snprintf(activity, sizeof(activity), "after the removal");
	for (int i = 0; i < RECEIVES; i++)
		completion_expect(client.recv_cq, i, IBV_WC_WR_FLUSH_ERR);
	while (!(polled = ibv_poll_cq(client.recv_cq, 1, &wc)))
		keep_waiting(since, "polling to fail");
	check(polled < 0, "a completion too many");

	/* The core cuts the program off a little after the driver does. */
	while ((pd = ibv_alloc_pd(client.context))) {
		ibv_dealloc_pd(pd);
		keep_waiting(since, "system calls to fail");
	}
	check(try_receive(0), "a receive was accepted");
	check(transfer_try_send(t), "a request was accepted");
}

/* Keeps data flowing, and learns of the removal by polling alone. */
static void polling(void)
{
	struct transfer t;
	struct ibv_wc wc;
	int polled;

	connect_with_receives();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100 * KIB);
	/* Every later WRITE, whole or cut short, leaves the same bytes. */
	transfer_finish(&t);
	puts("ready");
	while (!transfer_try_send(&t)) {
		double since = seconds_now();

		while (!(polled = ibv_poll_cq(client.send_cq, 1, &wc)))
			keep_waiting(since, "a completion");
		/* A request posted as the device died is never seen. */
		if (polled < 0 || wc.status)
			break;
	}
	expect_flush_then_failures(&t);
}

static bool sleep_until_event(void)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(client.channel, &cq, &context))
		return false;
	ibv_ack_cq_events(cq, 1);
	return true;
}

/* Sleeps with a SEND that waits for a receive, so that a timer is running. */
static void sleeping(void)
{
	struct transfer t;

	connect_with_receives();
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post_send(&t);
	check_equal(ibv_req_notify_cq(client.recv_cq, 0), 0);
	puts("ready");
	/* The core may discard the flush's event before we wake up. */
	if (sleep_until_event())
		check(!sleep_until_event(), "an event too many");
	transfer_send_ends(&t, IBV_WC_WR_FLUSH_ERR);
	expect_flush_then_failures(&t);
}

const struct test_case removal_cases[] = {
	CASE(polling),
	CASE(sleeping),
	{},
};
