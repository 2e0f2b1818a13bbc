// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Cases that need a path which loses some packets, and does nothing else. */

#include "harness.h"

#define MESSAGES 100

static struct transfer t[MESSAGES];

/* The end may be lost too, so it is sent until something arrives. */
static struct ibv_wc next_arrival(struct transfer *end)
{
	double since = seconds_now();
	struct ibv_wc wc;

	while (!ibv_poll_cq(server.recv_cq, 1, &wc)) {
		transfer_post_send(end);
		transfer_await_send(end);
		keep_waiting(since, "a message");
	}
	check_equal(wc.status, IBV_WC_SUCCESS);
	return wc;
}

/* A UC message arrives whole and in order, or leaves its receive to the next. */
static void uc_whole_or_nothing(void)
{
	__u32 length = 4 * mtu_bytes(setup.mtu) - 1, arrived = 0, next = 0;
	struct transfer end;
	struct ibv_wc wc;

	setup.type = IBV_QPT_UC;
	setup.cap.max_recv_wr = MESSAGES;
	setup.memory_size = 2 * MIB;
	pair_connect();
	for (int i = 0; i < MESSAGES; i++) {
		transfer_init(&t[i], IBV_WR_SEND_WITH_IMM, length);
		t[i].send.imm_data = i;
		transfer_post(&t[i]);
		transfer_await_send(&t[i]);
	}
	transfer_init(&end, IBV_WR_SEND, 0);
	while ((wc = next_arrival(&end)).byte_len) {
		check_equal(wc.byte_len, length);
		check_equal(wc.wr_id, t[arrived].recv.wr_id);
		check(wc.imm_data >= next && wc.imm_data < MESSAGES,
		      "message %u is out of order", wc.imm_data);
		next = wc.imm_data + 1;
		t[arrived].local[0] = t[wc.imm_data].local[0];
		transfer_model(&t[arrived++]);
		check(arrived < MESSAGES, "the path lost nothing");
	}
	check(arrived > MESSAGES / 2, "only %u arrived", arrived);
	/* This one may hold the start of a message that was dropped. */
	memory_accept(t[arrived].remote[0].addr, length);
	memory_check();
}

const struct test_case lossy_cases[] = {
	CASE(uc_whole_or_nothing),
	{},
};
