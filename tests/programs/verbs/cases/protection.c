// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Wrong keys, ranges and rights end with the specified status and change no
 * memory. Each fault is tried in every place where a key is used.
 */

#include "harness.h"

enum fault {
	WRONG_KEY_LOW,
	WRONG_KEY_HIGH,
	OTHER_PD,
	DEREGISTERED,
	BEFORE_START,
	PAST_END,
	WRAPPING,
	MISSING_RIGHT,
};

enum place {
	REQUEST,
	RECEIVE,
	RDMA_RANGE
};

static const struct use {
	enum ibv_wr_opcode opcode;
	enum place place;
	int right;
	__u32 length;
} uses[] = {
	{ IBV_WR_RDMA_WRITE, RDMA_RANGE, IBV_ACCESS_REMOTE_WRITE, 200 },
	/* The first packet names the whole range, so none may be placed. */
	{ IBV_WR_RDMA_WRITE, RDMA_RANGE, IBV_ACCESS_REMOTE_WRITE, 9000 },
	{ IBV_WR_RDMA_READ, RDMA_RANGE, IBV_ACCESS_REMOTE_READ, 9000 },
	{ IBV_WR_SEND, REQUEST, 0, 200 },
	{ IBV_WR_RDMA_WRITE, REQUEST, 0, 200 },
	{ IBV_WR_RDMA_READ, REQUEST, IBV_ACCESS_LOCAL_WRITE, 200 },
	{ IBV_WR_SEND, RECEIVE, IBV_ACCESS_LOCAL_WRITE, 200 },
	{},
};

static int rights_without(int right)
{
	/* Remote write cannot be granted without local write. */
	if (right == IBV_ACCESS_LOCAL_WRITE)
		right |= IBV_ACCESS_REMOTE_WRITE;
	return FULL_ACCESS & ~right;
}

/* Gives a piece a region that covers it exactly. */
static struct ibv_mr *register_piece(struct ibv_pd *pd, struct ibv_sge *sge,
				     enum place place, int rights)
{
	struct ibv_mr *mr = memory_register(pd, sge, rights);

	sge->lkey = place == RDMA_RANGE ? mr->rkey : mr->lkey;
	return mr;
}

static void spoil(struct ibv_sge *sge, enum fault fault)
{
	if (fault == WRONG_KEY_LOW)
		sge->lkey ^= 1;
	else if (fault == WRONG_KEY_HIGH)
		sge->lkey ^= 1U << 30;
	else if (fault == BEFORE_START)
		sge->addr--;
	else if (fault == PAST_END)
		sge->addr++;
	else if (fault == WRAPPING)
		sge->addr = UINT64_MAX - sge->length / 2;
}

static void expect_refusal(const struct transfer *t, enum place place)
{
	static const enum ibv_wc_status status[] = {
		[REQUEST] = IBV_WC_LOC_PROT_ERR,
		[RECEIVE] = IBV_WC_REM_OP_ERR,
		[RDMA_RANGE] = IBV_WC_REM_ACCESS_ERR,
	};

	transfer_send_ends(t, status[place]);
	if (place == RECEIVE)
		transfer_recv_ends(t, IBV_WC_LOC_PROT_ERR);
	qp_await_state(&client, IBV_QPS_ERR);
	if (place != REQUEST)
		qp_await_state(&server, IBV_QPS_ERR);
	memory_check();
}

static void try_fault(const struct use *use, enum fault fault)
{
	struct host *owner = use->place == REQUEST ? &client : &server;
	int rights = rights_without(fault == MISSING_RIGHT ? use->right : 0);
	struct ibv_pd *other_pd = check_made(ibv_alloc_pd(owner->context));
	struct transfer t;
	struct ibv_sge *sge = use->place == REQUEST ? t.local : t.remote;
	struct ibv_mr *mr;

	pair_connect();
	transfer_init(&t, use->opcode, use->length);
	sge->length = use->length;
	mr = register_piece(fault == OTHER_PD ? other_pd : owner->pd, sge,
			    use->place, rights);
	if (fault == DEREGISTERED) {
		/* Use it first, in case the device remembers keys. */
		transfer_post(&t);
		transfer_complete(&t);
		check_equal(ibv_dereg_mr(mr), 0);
		random_fill(pointer_to(t.local[0].addr), t.length);
		memory_accept(t.local[0].addr, t.length);
	}
	spoil(sge, fault);
	transfer_post(&t);
	expect_refusal(&t, use->place);
	if (fault != DEREGISTERED)
		check_equal(ibv_dereg_mr(mr), 0);
	check_equal(ibv_dealloc_pd(other_pd), 0);
}

static void refused(int fault)
{
	for (const struct use *use = uses; use->length; use++)
		if (fault != MISSING_RIGHT || use->right)
			try_fault(use, fault);
}

/* The control: an exact region with no more than the needed right works. */
static void least_rights(void)
{
	struct transfer t;

	pair_connect();
	for (const struct use *use = uses; use->length; use++) {
		bool local = use->place == REQUEST;
		int rights = use->right;
		struct ibv_mr *mr;

		if (rights == IBV_ACCESS_REMOTE_WRITE)
			rights |= IBV_ACCESS_LOCAL_WRITE;
		transfer_init(&t, use->opcode, use->length);
		mr = register_piece(local ? client.pd : server.pd,
				    local ? t.local : t.remote, use->place,
				    rights);
		transfer_finish(&t);
		check_equal(ibv_dereg_mr(mr), 0);
	}
}

/* As on hardware, only the bytes that are written must lie in the region. */
static void receive_past_end(int type)
{
	__u32 length = type == IBV_QPT_UD ? 1000 : 9000;
	struct transfer t;
	struct ibv_mr *mr;

	setup.type = type;
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, length);
	t.remote[0].length = length + (type == IBV_QPT_UD ? GRH_BYTES : 0);
	mr = register_piece(server.pd, t.remote, RECEIVE, FULL_ACCESS);
	t.remote[0].length += MIB;
	transfer_post(&t);
	t.remote[0].length -= MIB;
	transfer_complete(&t);
	memory_check();
	check_equal(ibv_dereg_mr(mr), 0);
}

/* To a QP that does not allow it, an operation is an invalid request. */
static void qp_lacks_right(int opcode)
{
	bool read = opcode == IBV_WR_RDMA_READ;
	struct transfer t;

	setup.access = read ? IBV_ACCESS_REMOTE_WRITE : IBV_ACCESS_REMOTE_READ;
	pair_connect();
	transfer_run(read ? IBV_WR_RDMA_WRITE : IBV_WR_RDMA_READ, 3000);
	transfer_init(&t, opcode, 3000);
	transfer_post(&t);
	transfer_send_ends(&t, IBV_WC_REM_INV_REQ_ERR);
}

/* The rkey and address of an empty READ or WRITE are not checked. */
static void empty_needs_no_key(int opcode)
{
	struct transfer t;

	pair_connect();
	transfer_init(&t, opcode, 0);
	t.remote[0] = (struct ibv_sge){};
	transfer_finish(&t);
}

const struct test_case protection_cases[] = {
	CASE(least_rights),
	CASE_WITH("wrong_key_low", refused, WRONG_KEY_LOW),
	CASE_WITH("wrong_key_high", refused, WRONG_KEY_HIGH),
	CASE_WITH("other_pd", refused, OTHER_PD),
	CASE_WITH("deregistered", refused, DEREGISTERED),
	CASE_WITH("before_start", refused, BEFORE_START),
	CASE_WITH("past_end", refused, PAST_END),
	CASE_WITH("receive_past_end_rc", receive_past_end, IBV_QPT_RC),
	CASE_WITH("receive_past_end_ud", receive_past_end, IBV_QPT_UD),
	CASE_WITH("wrapping", refused, WRAPPING),
	CASE_WITH("mr_lacks_right", refused, MISSING_RIGHT),
	CASE_WITH("qp_lacks_write", qp_lacks_right, IBV_WR_RDMA_WRITE),
	CASE_WITH("qp_lacks_read", qp_lacks_right, IBV_WR_RDMA_READ),
	CASE_WITH("empty_write", empty_needs_no_key, IBV_WR_RDMA_WRITE),
	CASE_WITH("empty_read", empty_needs_no_key, IBV_WR_RDMA_READ),
	{},
};
