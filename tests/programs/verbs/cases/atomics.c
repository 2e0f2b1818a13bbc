// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Compare-and-swap, fetch-and-add and atomic write. */

#include "harness.h"

#define MIXED 48

static void connect_for(enum ibv_wr_opcode opcode)
{
	/* ibv_post_send() has no way to ask for it. */
	setup.wr_api = opcode == IBV_WR_ATOMIC_WRITE;
	pair_connect();
}

static void swap_and_add(void)
{
	pair_connect();
	transfer_run_atomics();
}

static void atomic_write(void)
{
	connect_for(IBV_WR_ATOMIC_WRITE);
	for (int i = 0; i < 10; i++)
		transfer_run(IBV_WR_ATOMIC_WRITE, 8);
}

static void count(int in_flight)
{
	setup.reads_in_flight = in_flight ?: client.limits.max_qp_rd_atom;
	setup.cap.max_send_wr = 2 * setup.reads_in_flight;
	pair_connect();
	transfer_count(in_flight ? 100 : 1000);
}

/* Saved results share their slots with READs, and ACKs come between them. */
static void among_others(void)
{
	static struct transfer t[MIXED];

	pair_connect();
	for (int i = 0; i < MIXED; i++) {
		if (i % 2)
			transfer_init(&t[i], IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		else
			transfer_init(&t[i],
				      rc_opcodes[random_below(RC_OPCODE_COUNT)],
				      random_below(4000));
		transfer_post(&t[i]);
	}
	for (int i = 0; i < MIXED; i++)
		transfer_complete(&t[i]);
}

static void misaligned(int opcode)
{
	struct transfer t;

	connect_for(opcode);
	transfer_init(&t, opcode, 8);
	t.remote[0].addr += 4;
	transfer_refused(&t, IBV_WC_REM_INV_REQ_ERR);
}

static void lacks_right(int opcode)
{
	int right = opcode == IBV_WR_ATOMIC_WRITE ? IBV_ACCESS_REMOTE_WRITE :
						    IBV_ACCESS_REMOTE_ATOMIC;
	struct transfer t;
	struct ibv_mr *mr;

	connect_for(opcode);
	transfer_init(&t, opcode, 8);
	mr = memory_register(server.pd, t.remote, setup.mr_access & ~right);
	t.remote[0].lkey = mr->rkey;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	check_equal(ibv_dereg_mr(mr), 0);

	setup.access &= ~right;
	connect_for(opcode);
	transfer_init(&t, opcode, 8);
	transfer_refused(&t, IBV_WC_REM_INV_REQ_ERR);
}

static void past_end(void)
{
	struct transfer t;
	struct ibv_mr *mr;

	pair_connect();
	transfer_init(&t, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	t.remote[0].length--;
	mr = memory_register(server.pd, t.remote, setup.mr_access);
	t.remote[0].lkey = mr->rkey;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void no_room_for_result(void)
{
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	t.local[0].length--;
	transfer_refused(&t, IBV_WC_LOC_LEN_ERR);
}

const struct test_case atomics_cases[] = {
	CASE(swap_and_add),
	CASE(atomic_write),
	CASE_WITH("count", count, 0),
	CASE_WITH("count_singly", count, 1),
	CASE(among_others),
	CASE_WITH("misaligned_swap", misaligned, IBV_WR_ATOMIC_CMP_AND_SWP),
	CASE_WITH("misaligned_add", misaligned, IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH("misaligned_write", misaligned, IBV_WR_ATOMIC_WRITE),
	CASE_WITH("swap_lacks_right", lacks_right, IBV_WR_ATOMIC_CMP_AND_SWP),
	CASE_WITH("add_lacks_right", lacks_right, IBV_WR_ATOMIC_FETCH_AND_ADD),
	CASE_WITH("write_lacks_right", lacks_right, IBV_WR_ATOMIC_WRITE),
	CASE(past_end),
	CASE(no_room_for_result),
	{},
};
