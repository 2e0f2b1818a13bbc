// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Unreliable connections, on a path that loses nothing. */

#include "harness.h"

static void connect_uc(void)
{
	setup.type = IBV_QPT_UC;
	pair_connect();
}

static void sizes(int opcode)
{
	__u32 mtu = mtu_bytes(setup.mtu);
	const __u32 lengths[] = { 1, mtu, mtu + 1, 2 * mtu, 9 * mtu - 3 };
	struct transfer t;

	connect_uc();
	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		transfer_init(&t, opcode, lengths[i]);
		transfer_post(&t);
		transfer_complete(&t);
		/* Only a later message tells that a WRITE has arrived. */
		transfer_run(IBV_WR_SEND, 0);
	}
}

static void expect_drop(struct transfer *t, const char *counter)
{
	long long before = host_counter(&server, counter);

	transfer_post_send(t);
	transfer_await_send(t);
	host_await_count(&server, counter, before);
	completion_expect_none(server.recv_cq);
	memory_check();
	transfer_run(IBV_WR_SEND, 3000);
}

static void no_receive(void)
{
	struct transfer t;

	connect_uc();
	transfer_init(&t, IBV_WR_SEND, 3000);
	expect_drop(&t, "out_of_buffer");
}

static void wrong_rkey(void)
{
	struct transfer t;

	connect_uc();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 3000);
	t.remote[0].lkey ^= 1;
	expect_drop(&t, "remote_access_errors");
}

static void no_read(void)
{
	struct transfer t;

	connect_uc();
	transfer_init(&t, IBV_WR_RDMA_READ, 100);
	check_equal(transfer_try_send(&t), EINVAL);
}

/* The failed request must leave no hole among the PSNs of later ones. */
static void after_send_error(int send_flags)
{
	struct transfer t;

	setup.cap.max_inline_data = 100;
	connect_uc();
	transfer_init(&t, IBV_WR_SEND, 3000);
	t.local[0].lkey ^= 1;
	transfer_post_send(&t);
	transfer_send_ends(&t, IBV_WC_LOC_PROT_ERR);
	check_equal(qp_state(&client), IBV_QPS_SQE);
	qp_move(&client, IBV_QPS_RTS);
	transfer_init(&t, IBV_WR_SEND, 100);
	t.send.send_flags |= send_flags;
	transfer_finish(&t);
	transfer_run(IBV_WR_SEND, 3000);
}

const struct test_case uc_cases[] = {
	CASE_WITH("send", sizes, IBV_WR_SEND),
	CASE_WITH("send_imm", sizes, IBV_WR_SEND_WITH_IMM),
	CASE_WITH("write", sizes, IBV_WR_RDMA_WRITE),
	CASE_WITH("write_imm", sizes, IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE(no_receive),
	CASE(wrong_rkey),
	CASE(no_read),
	CASE_WITH("after_send_error", after_send_error, 0),
	CASE_WITH("inline_after_send_error", after_send_error, IBV_SEND_INLINE),
	{},
};
