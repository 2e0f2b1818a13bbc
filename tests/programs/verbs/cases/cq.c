// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Resizing a CQ, and polling an extended one. */

#include <time.h>

#include "harness.h"

#define DEPTH 32

static struct transfer t[DEPTH];

static void resize(struct ibv_cq *cq, int size)
{
	check_equal(ibv_resize_cq(cq, size), 0);
	check(cq->cqe >= size, "asked for %d and got %d", size, cq->cqe);
}

static void post(int index)
{
	transfer_init(&t[index], IBV_WR_SEND_WITH_IMM, 2500);
	transfer_post(&t[index]);
}

static void resize_under_traffic(void)
{
	pair_connect();
	for (int round = 0; round < 6; round++) {
		/* An odd count, so that the entries come to wrap around. */
		for (int i = 0; i < DEPTH - 1; i++) {
			post(i);
			if (i % 3 == 0)
				resize(i % 2 ? client.send_cq : server.recv_cq,
				       DEPTH << random_below(4));
		}
		for (int i = 0; i < DEPTH - 1; i++)
			transfer_complete(&t[i]);
		memory_check();
	}
}

static void resize_refused(void)
{
	setup.recv_cq_size = 8;
	pair_connect();
	resize(server.recv_cq, DEPTH);
	for (int i = 0; i < DEPTH; i++) {
		post(i);
		transfer_await_send(&t[i]);
	}
	check_equal(ibv_resize_cq(server.recv_cq, DEPTH / 2), EINVAL);
	check_equal(ibv_resize_cq(server.recv_cq, server.limits.max_cqe + 1),
		    EINVAL);
	check_equal(server.recv_cq->cqe, DEPTH);
	for (int i = 0; i < DEPTH; i++) {
		if (i == DEPTH / 2)
			resize(server.recv_cq, DEPTH / 2);
		transfer_await_recv(&t[i]);
		transfer_model(&t[i]);
	}
}

static void resize_keeps_arming(void)
{
	struct ibv_cq *cq;
	void *context;

	pair_connect();
	check_equal(ibv_req_notify_cq(server.recv_cq, false), 0);
	resize(server.recv_cq, 1000);
	transfer_run(IBV_WR_SEND, 100);
	check(becomes_readable(server.channel->fd), "no event");
	check_equal(ibv_get_cq_event(server.channel, &cq, &context), 0);
	ibv_ack_cq_events(cq, 1);
}

static __u64 nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void check_between(__u64 stamp, __u64 first, __u64 last)
{
	check(first <= stamp && stamp <= last, "%llu is not from %llu to %llu",
	      stamp, first, last);
}

static void check_fields(struct ibv_cq_ex *cq, const struct transfer *sent)
{
	check_equal(cq->status, IBV_WC_SUCCESS);
	check_equal(cq->wr_id, sent->recv.wr_id);
	check_equal(ibv_wc_read_opcode(cq), IBV_WC_RECV);
	check_equal(ibv_wc_read_byte_len(cq), sent->length);
	check_equal(ibv_wc_read_wc_flags(cq), IBV_WC_WITH_IMM);
	check_equal(ibv_wc_read_imm_data(cq), sent->send.imm_data);
	check_equal(ibv_wc_read_qp_num(cq), server.qp->qp_num);
}

/* A timestamp tells when the work ended, and not when it was polled. */
static void timestamps(void)
{
	__u64 raw[4], wall[4], slack = 2000000;
	struct ibv_poll_cq_attr attr = {};
	struct ibv_cq_ex *cq;

	setup.timestamps = true;
	pair_connect();
	cq = (struct ibv_cq_ex *)server.recv_cq;
	check_equal(ibv_start_poll(cq, &attr), ENOENT);
	for (int i = 0; i <= 3; i++) {
		raw[i] = nanoseconds(CLOCK_MONOTONIC);
		wall[i] = nanoseconds(CLOCK_REALTIME);
		if (i == 3)
			break;
		post(i);
		transfer_await_send(&t[i]);
		transfer_model(&t[i]);
	}
	let_stragglers_arrive();

	for (int i = 0; i < 3; i++) {
		check_equal(i ? ibv_next_poll(cq) : ibv_start_poll(cq, &attr),
			    0);
		check_fields(cq, &t[i]);
		check_between(ibv_wc_read_completion_ts(cq), raw[i],
			      raw[i + 1]);
		/* Converting reads two clocks, which takes time. */
		check_between(ibv_wc_read_completion_wallclock_ns(cq),
			      wall[i] - slack, wall[i + 1] + slack);
	}
	check_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
	transfer_run_each_opcode(100);
}

static void clock_is_advertised(void)
{
	struct ibv_values_ex values = { .comp_mask =
						IBV_VALUES_MASK_RAW_CLOCK };
	__u64 before = nanoseconds(CLOCK_MONOTONIC);
	struct ibv_device_attr_ex attr;

	check_equal(ibv_query_device_ex(client.context, NULL, &attr), 0);
	check_equal(attr.hca_core_clock, 1000000);
	check_equal(attr.completion_timestamp_mask, UINT64_MAX);
	check_equal(ibv_query_rt_values_ex(client.context, &values), 0);
	check_between(values.raw_clock.tv_sec * 1000000000ULL +
			      values.raw_clock.tv_nsec,
		      before, nanoseconds(CLOCK_MONOTONIC));
}

const struct test_case cq_cases[] = {
	CASE(resize_under_traffic), CASE(resize_refused),
	CASE(resize_keeps_arming),  CASE(timestamps),
	CASE(clock_is_advertised),  {},
};
