// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Inline and unsignalled work, and what posting refuses on the spot. */

#include "harness.h"

#define INLINE_LIMIT 512

static void connect_with_inline(void)
{
	setup.cap.max_inline_data = INLINE_LIMIT;
	setup.cap.max_send_sge = 2;
	/* So that the longest takes two packets. */
	setup.mtu = IBV_MTU_256;
	pair_connect();
}

static void run_inline(enum ibv_wr_opcode opcode, __u32 length)
{
	struct transfer t;

	transfer_init(&t, opcode, length);
	t.send.send_flags |= IBV_SEND_INLINE;
	t.send.num_sge = 2;
	t.local[0] = memory_take(&client, length / 3);
	t.local[1] = memory_take(&client, length - length / 3);
	transfer_model(&t);
	/* Inline data needs no key. */
	t.local[0].lkey = 0;
	t.local[1].lkey = 0;

	/* With no receive yet, the data is sent again after we overwrite it. */
	transfer_post_send(&t);
	for (int i = 0; i < t.send.num_sge; i++) {
		random_fill(pointer_to(t.local[i].addr), t.local[i].length);
		memory_accept(t.local[i].addr, t.local[i].length);
	}
	transfer_post_recv(&t);
	transfer_await_send(&t);
	if (transfer_takes_recv(&t))
		transfer_await_recv(&t);
	memory_check();
}

static void inline_data(void)
{
	connect_with_inline();
	for (int op = 0; op < RC_OPCODE_COUNT; op++) {
		if (rc_opcodes[op] == IBV_WR_RDMA_READ)
			continue;
		run_inline(rc_opcodes[op], 0);
		run_inline(rc_opcodes[op], 1);
		run_inline(rc_opcodes[op], 61);
		run_inline(rc_opcodes[op], client.cap.max_inline_data);
	}
}

static void inline_too_long(void)
{
	struct transfer t;

	connect_with_inline();
	transfer_init(&t, IBV_WR_RDMA_WRITE, client.cap.max_inline_data + 1);
	t.send.send_flags |= IBV_SEND_INLINE;
	check(transfer_try_send(&t), "it was accepted");
	run_inline(IBV_WR_RDMA_WRITE, INLINE_LIMIT);
}

/* Goes round the queue several times: unsignalled work must free its slots. */
static void unsignalled(int signal_all)
{
	struct transfer t[RC_OPCODE_COUNT + 1];

	setup.signal_all = signal_all;
	setup.cap.max_send_wr = 8;
	pair_connect();
	for (int round = 0; round < 6; round++) {
		for (int i = 0; i <= RC_OPCODE_COUNT; i++) {
			transfer_init(&t[i], rc_opcodes[i % RC_OPCODE_COUNT],
				      1500);
			if (i < RC_OPCODE_COUNT)
				t[i].send.send_flags = 0;
			transfer_post(&t[i]);
		}
		for (int i = 0; i <= RC_OPCODE_COUNT; i++)
			transfer_complete(&t[i]);
		memory_check();
	}
	completion_expect_none(client.send_cq);
}

static struct transfer *make_sends(__u32 count)
{
	struct transfer *t = check_made(calloc(count, sizeof(*t)));

	for (__u32 i = 0; i < count; i++)
		transfer_init(&t[i], IBV_WR_SEND, 100);
	return t;
}

/* Posts to one side's queue until it is full, then lets it drain. */
static void fill_queue(__u32 depth, int (*try_post)(struct transfer *),
		       void (*post_other_side)(struct transfer *))
{
	struct transfer *t = make_sends(depth + 1);

	for (__u32 i = 0; i < depth; i++)
		check_equal(try_post(&t[i]), 0);
	check_equal(try_post(&t[depth]), ENOMEM);
	for (__u32 i = 0; i <= depth; i++) {
		post_other_side(&t[i]);
		transfer_complete(&t[i]);
		/* One completion makes room for one request. */
		if (!i)
			check_equal(try_post(&t[depth]), 0);
	}
	memory_check();
	free(t);
}

static void full_send_queue(void)
{
	setup.cap.max_send_wr = 5;
	pair_connect();
	check(client.cap.max_send_wr >= 5, "the queue is too small");
	fill_queue(client.cap.max_send_wr, transfer_try_send,
		   transfer_post_recv);
}

static void full_recv_queue(void)
{
	setup.cap.max_recv_wr = 5;
	pair_connect();
	check(server.cap.max_recv_wr >= 5, "the queue is too small");
	fill_queue(server.cap.max_recv_wr, transfer_try_recv,
		   transfer_post_send);
}

static void too_many_pieces(void)
{
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_SEND, 1);
	for (int i = 1; i < MAX_PIECES; i++) {
		t.local[i] = t.local[0];
		t.remote[i] = t.remote[0];
	}
	t.send.num_sge = client.cap.max_send_sge + 1;
	t.recv.num_sge = server.cap.max_recv_sge + 1;
	check(transfer_try_send(&t), "the request was accepted");
	check(transfer_try_recv(&t), "the receive was accepted");
	transfer_run(IBV_WR_SEND, 100);
}

/* The requests before the refused one run, and those after it do not. */
static void refused_in_chain(void)
{
	struct ibv_send_wr *bad = NULL;
	struct transfer *t;

	pair_connect();
	t = make_sends(3);
	t[0].send.next = &t[1].send;
	t[1].send.next = &t[2].send;
	t[1].send.num_sge = client.cap.max_send_sge + 1;
	transfer_post_recv(&t[0]);
	transfer_post_recv(&t[2]);
	check(ibv_post_send(client.qp, &t[0].send, &bad), "it was accepted");
	check(bad == &t[1].send, "bad_wr is wrong");
	transfer_complete(&t[0]);
	completion_expect_none(server.recv_cq);
	free(t);
}

/* Receives can be posted from INIT on, and requests from RTS on. */
static void too_early(void)
{
	struct transfer t;

	pair_create();
	transfer_init(&t, IBV_WR_SEND, 100);
	check(transfer_try_recv(&t), "a receive was accepted in RESET");
	check(transfer_try_send(&t), "a request was accepted in RESET");
	qp_init(&client);
	qp_init(&server);
	transfer_post_recv(&t);
	check(transfer_try_send(&t), "a request was accepted in INIT");
	check_equal(qp_try_rtr(&client, &server), 0);
	check_equal(qp_try_rtr(&server, &client), 0);
	check(transfer_try_send(&t), "a request was accepted in RTR");
	check_equal(qp_try_rts(&client), 0);
	transfer_post_send(&t);
	transfer_complete(&t);
}

const struct test_case posting_cases[] = {
	CASE(inline_data),
	CASE(inline_too_long),
	CASE_WITH("unsignalled", unsignalled, false),
	CASE_WITH("signal_all", unsignalled, true),
	CASE(full_send_queue),
	CASE(full_recv_queue),
	CASE(too_many_pieces),
	CASE(refused_in_chain),
	CASE(too_early),
	{},
};
