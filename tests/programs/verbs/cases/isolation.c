// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Knowing the number of another program's object gives no use of it, and its
 * numbers cannot be worked out. protection.c and xrc.c cover keys in transfers,
 * and SRQ numbers.
 */

#include "raw.h"

#define LENGTH 3000
#define SAMPLES 32
#define NUMBER_MASK 0xffffff

/* The victim's window on the server, and what it leads to. */
static struct ibv_mw *window;
static struct ibv_mr *region;
static struct transfer through_window;

static void other_ah(void)
{
	struct ibv_ah *theirs;
	struct transfer t;

	setup.type = IBV_QPT_UD;
	pair_connect();
	theirs = client.ah;
	hosts_swap();
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, 100);
	t.send.wr.ud.ah = theirs;
	transfer_refused(&t, IBV_WC_LOC_QP_OP_ERR);
	completion_expect_none(server.recv_cq);
	hosts_swap();
	transfer_run(IBV_WR_SEND, 100);
}

static void server_does(struct ibv_send_wr wr, enum ibv_wc_status status)
{
	struct ibv_send_wr *bad;

	wr.send_flags = IBV_SEND_SIGNALED;
	check_equal(ibv_post_send(server.qp, &wr, &bad), 0);
	completion_expect(server.send_cq, 0, status);
}

static struct ibv_send_wr binding(struct ibv_mw *mw, struct ibv_mr *mr)
{
	return (struct ibv_send_wr){
		.opcode = IBV_WR_BIND_MW,
		.bind_mw = { mw,
			     mw->rkey,
			     { mr, (uintptr_t)mr->addr, mr->length,
			       IBV_ACCESS_REMOTE_WRITE } },
	};
}

static void binds_their_window(void)
{
	struct ibv_mw *unbound =
		check_made(ibv_alloc_mw(region->pd, IBV_MW_TYPE_2));

	server_does(binding(unbound, server.memory.mr), IBV_WC_MW_BIND_ERR);
	check_equal(ibv_dealloc_mw(unbound), 0);
}

static void binds_their_region(void)
{
	struct ibv_mw *own = check_made(ibv_alloc_mw(server.pd, IBV_MW_TYPE_2));

	server_does(binding(own, region), IBV_WC_MW_BIND_ERR);
}

static void invalidates_locally(void)
{
	server_does((struct ibv_send_wr){ .opcode = IBV_WR_LOCAL_INV,
					  .invalidate_rkey = window->rkey },
		    IBV_WC_MW_BIND_ERR);
}

static void invalidates_remotely(void)
{
	struct transfer t;

	transfer_init(&t, IBV_WR_SEND_WITH_INV, 0);
	t.send.invalidate_rkey = window->rkey;
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
}

static void writes_through(void)
{
	struct transfer t;

	transfer_init(&t, IBV_WR_RDMA_WRITE, LENGTH);
	t.remote[0] = through_window.remote[0];
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
}

static void other_window(void)
{
	void (*const attempts[])(void) = {
		binds_their_window, binds_their_region, invalidates_locally,
		invalidates_remotely, writes_through
	};

	pair_connect();
	region = server.memory.mr;
	window = check_made(ibv_alloc_mw(server.pd, IBV_MW_TYPE_2));
	server_does(binding(window, region), IBV_WC_SUCCESS);
	transfer_init(&through_window, IBV_WR_RDMA_WRITE, LENGTH);
	through_window.remote[0].lkey = window->rkey;
	hosts_swap();
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++) {
		pair_connect();
		attempts[i]();
	}
	hosts_swap();
	memory_check();
	transfer_finish(&through_window);
	check_equal(ibv_dealloc_mw(window), 0);
}

/* Or a program could try keys, at the cost of a system call for each. */
static void advice_confirms_no_key(void)
{
	struct ibv_sge theirs;

	qp_create(&client);
	theirs = memory_take(&client, 1);
	hosts_swap();
	for (int i = 0; i < 2; i++, theirs.lkey ^= 1)
		check_equal(ibv_advise_mr(client.pd,
					  IBV_ADVISE_MR_ADVICE_PREFETCH,
					  IBV_ADVISE_MR_FLAG_FLUSH, &theirs, 1),
			    ENOENT);
	hosts_swap();
}

static __u32 next_qp_number(void)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC,
					 .send_cq = client.send_cq,
					 .recv_cq = client.recv_cq };
	struct ibv_qp *qp = check_made(ibv_create_qp(client.pd, &attr));
	__u32 number = qp->qp_num;

	check_equal(ibv_destroy_qp(qp), 0);
	return number;
}

static __u32 next_key(void)
{
	struct ibv_mr *mr = check_made(
		ibv_reg_mr(client.pd, client.memory.bytes, PAGE, FULL_ACCESS));
	__u32 key = mr->rkey;

	check_equal(ibv_dereg_mr(mr), 0);
	return key;
}

/* In a count, or a number that is used again, some bit of the step stays put. */
static void check_no_pattern(__u32 (*next)(void), __u32 bits)
{
	__u32 previous = next(), ever_set = 0, ever_clear = 0;

	for (int i = 0; i < SAMPLES; i++) {
		__u32 number = next();

		ever_set |= number - previous;
		ever_clear |= ~(number - previous);
		previous = number;
	}
	check_equal(ever_set & ever_clear & bits, bits);
}

static void numbers_follow_no_pattern(void)
{
	qp_create(&client);
	check_no_pattern(next_qp_number, NUMBER_MASK);
	check_no_pattern(next_key, UINT32_MAX);
}

const struct test_case isolation_cases[] = {
	CASE(other_ah),
	CASE(other_window),
	CASE(advice_confirms_no_key),
	CASE(numbers_follow_no_pattern),
	{},
};
