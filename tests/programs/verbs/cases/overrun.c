// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CQs that ignore overrun. The group events has the others. */

#include <pthread.h>

#include "raw.h"

#define ENTRIES 8
#define BURST 32
#define RACED (200 * BURST)

static __u32 sent;

static void connect_small(void)
{
	setup.cq_flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	setup.recv_cq_size = ENTRIES;
	pair_connect();
	check_equal(server.recv_cq->cqe, ENTRIES);
}

/* Empty messages. Each has its number as its immediate data, and receive's ID. */
static void send_numbered(int count)
{
	struct ibv_send_wr sends[BURST], *bad_send;
	struct ibv_recv_wr recv = {}, *bad_recv;

	for (int i = 0; i < count; i++) {
		recv.wr_id = ++sent;
		check_equal(ibv_post_recv(server.qp, &recv, &bad_recv), 0);
		sends[i] = (struct ibv_send_wr){
			.next = &sends[i + 1],
			.opcode = IBV_WR_SEND_WITH_IMM,
			.imm_data = sent,
		};
	}
	sends[count - 1].next = NULL;
	sends[count - 1].send_flags = IBV_SEND_SIGNALED;
	check_equal(ibv_post_send(client.qp, sends, &bad_send), 0);
	completion_expect(client.send_cq, 0, IBV_WC_SUCCESS);
}

static void expect_last(int count)
{
	struct ibv_wc wc[2 * ENTRIES];

	check_equal(ibv_poll_cq(server.recv_cq, ARRAY_SIZE(wc), wc), count);
	for (int i = 0; i < count; i++) {
		check_equal(wc[i].status, IBV_WC_SUCCESS);
		check_equal(wc[i].wr_id, sent - count + 1 + i);
	}
}

static void keeps_the_newest(void)
{
	connect_small();
	for (int count = 1; count <= BURST; count++) {
		send_numbered(count);
		expect_last(count < ENTRIES ? count : ENTRIES);
	}
	event_expect_none(&server);
	transfer_run_each_opcode(100);
}

static void extended_polling(void)
{
	struct ibv_poll_cq_attr attr = {};
	struct ibv_cq_ex *cq;

	connect_small();
	cq = (struct ibv_cq_ex *)server.recv_cq;
	send_numbered(BURST);
	check_equal(ibv_start_poll(cq, &attr), 0);
	/* The completion that is being read stays, though its slot is reused. */
	send_numbered(BURST);
	check_equal(cq->wr_id, BURST - ENTRIES + 1);
	check_equal(ibv_wc_read_imm_data(cq), cq->wr_id);
	for (int left = ENTRIES - 1; left >= 0; left--) {
		check_equal(ibv_next_poll(cq), 0);
		check_equal(cq->wr_id, sent - left);
	}
	check_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
}

static void events_go_on(void)
{
	struct ibv_cq *cq;
	void *context;

	connect_small();
	send_numbered(BURST);
	check_equal(ibv_req_notify_cq(server.recv_cq, false), 0);
	send_numbered(1);
	check(becomes_readable(server.channel->fd), "no event");
	check_equal(ibv_get_cq_event(server.channel, &cq, &context), 0);
	ibv_ack_cq_events(cq, 1);
}

static void *poll_to_the_last(void *unused)
{
	double since = seconds_now();
	struct ibv_wc wc;

	for (__u64 last = 0; last != RACED; last = wc.wr_id) {
		while (!ibv_poll_cq(server.recv_cq, 1, &wc))
			check(seconds_now() - since < options.patience,
			      "nothing came after %llu", last);
		check(wc.wr_id > last, "%lu came after %llu", wc.wr_id, last);
		check_equal(wc.imm_data, wc.wr_id);
		/* Fall behind, so that both sides contend for the oldest. */
		for (int i = wc.wr_id % 64; i; i--)
			seconds_now();
	}
	return unused;
}

/* Completions may be lost, but none is torn, repeated or out of order. */
static void polled_meanwhile(void)
{
	pthread_t thread;

	connect_small();
	check_equal(pthread_create(&thread, NULL, poll_to_the_last, NULL), 0);
	while (sent < RACED)
		send_numbered(BURST);
	check_equal(pthread_join(thread, NULL), 0);
}

static void reset_qp_leaves_nothing(void)
{
	connect_small();
	send_numbered(ENTRIES + 3);
	qp_move(&client, IBV_QPS_RESET);
	qp_move(&server, IBV_QPS_RESET);
	pair_start();
	send_numbered(3);
	expect_last(3);
}

static void cannot_be_resized(void)
{
	connect_small();
	send_numbered(3);
	check_equal(ibv_resize_cq(server.recv_cq, 100), EOPNOTSUPP);
	expect_last(3);
}

static void senseless_tail(void)
{
	struct ibv_async_event event;
	struct transfer t;

	connect_small();
	to_sroce_cq(server.recv_cq)->ring.header->tail = 1000;
	transfer_init(&t, IBV_WR_SEND, 0);
	transfer_post(&t);
	check(becomes_readable(server.context->async_fd), "no event");
	check_equal(ibv_get_async_event(server.context, &event), 0);
	ibv_ack_async_event(&event);
	check_equal(event.event_type, IBV_EVENT_CQ_ERR);
	to_sroce_cq(server.recv_cq)->ring.header->tail = 0;
}

const struct test_case overrun_cases[] = {
	CASE(keeps_the_newest),
	CASE(extended_polling),
	CASE(events_go_on),
	CASE(polled_meanwhile),
	CASE(reset_qp_leaves_nothing),
	CASE(cannot_be_resized),
	CASE(senseless_tail),
	{},
};
