// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Repeats a step with its first allocation failing, then its second, and so
 * on. The step fails or works, and what exists stays usable. The kernel must
 * have been told which allocations count (lab/allocations.py).
 */

#include "kinds.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"
/* Enough for rings of several pages, which are allocated in another way. */
#define ENTRIES 128

static int nth;
static bool injected;

static void arm(void)
{
	char number[16];

	snprintf(number, sizeof(number), "%d", nth);
	file_write(FAIL_NTH, number);
}

/* Returns whether the step worked. It may fail only if something else did. */
static bool disarm(int error)
{
	injected = !file_number(FAIL_NTH, "");
	file_write(FAIL_NTH, "0");
	check(!error || injected, "error %d, with no failed allocation", error);
	return !error;
}

static void *disarm_with(void *object)
{
	disarm(object ? 0 : errno ?: EIO);
	return object;
}

#define works(call) (arm(), disarm(call))
#define made(call) (arm(), disarm_with(call))

static void cq(void)
{
	struct ibv_cq *cq;

	cq = made(ibv_create_cq(client.context, ENTRIES, NULL, NULL, 0));
	if (cq)
		check_equal(ibv_destroy_cq(cq), 0);
}

static void srq(void)
{
	struct ibv_srq *srq;

	srq = made(srq_try_create(client.pd, ENTRIES, 1));
	if (srq)
		check_equal(ibv_destroy_srq(srq), 0);
}

static void create_qp(enum ibv_qp_type type)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = type,
		.send_cq = client.send_cq,
		.recv_cq = client.recv_cq,
		.cap = { ENTRIES / 4, 1, 1, 1, 0 },
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = client.pd,
	};
	struct ibv_qp *qp;

	if (type == IBV_QPT_XRC_RECV) {
		client.xrcd = client.xrcd ?: xrcd_open(&client);
		attr.comp_mask = IBV_QP_INIT_ATTR_XRCD;
		attr.xrcd = client.xrcd;
	}
	qp = made(ibv_create_qp_ex(client.context, &attr));
	if (qp)
		check_equal(ibv_destroy_qp(qp), 0);
}

static void qp(void)
{
	create_qp(IBV_QPT_RC);
}

static void xrc_target(void)
{
	create_qp(IBV_QPT_XRC_RECV);
}

static void ah(void)
{
	struct ibv_ah_attr path = host_path(&client, server.gid);
	struct ibv_ah *ah;

	ah = made(ibv_create_ah(client.pd, &path));
	if (ah)
		check_equal(ibv_destroy_ah(ah), 0);
}

static void window(void)
{
	struct ibv_mw *mw;

	mw = made(ibv_alloc_mw(client.pd, IBV_MW_TYPE_2));
	if (mw)
		check_equal(ibv_dealloc_mw(mw), 0);
}

static void group(void)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };

	if (setup.type != IBV_QPT_UD) {
		setup.type = IBV_QPT_UD;
		pair_connect();
	}
	if (works(ibv_attach_mcast(client.qp, &gid, 0)))
		check_equal(ibv_detach_mcast(client.qp, &gid, 0), 0);
}

static void register_with(int access)
{
	long long pinned = file_number("/proc/self/status", "VmPin:");
	struct transfer t;
	struct ibv_mr *mr;

	transfer_init(&t, IBV_WR_RDMA_WRITE, 3 * PAGE);
	mr = made(memory_try_register(server.pd, t.remote[0].addr, t.length,
				      access));
	if (mr) {
		t.remote[0].lkey = mr->rkey;
		transfer_finish(&t);
		check_equal(ibv_dereg_mr(mr), 0);
	}
	memory_check();
	check_equal(file_number("/proc/self/status", "VmPin:"), pinned);
}

static void region(void)
{
	register_with(FULL_ACCESS);
}

static void on_demand(void)
{
	if (!host_pages_on_demand(&server))
		skip("this kernel has no on-demand paging");
	register_with(FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
}

/* Changed or not, the region covers all of the memory. */
static void reregistration(void)
{
	struct memory *memory = &server.memory;

	works(ibv_rereg_mr(memory->mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
			   memory->bytes, memory->size, 0));
}

/* A transition that fails leaves the state as it was. */
static void transition(bool to_rts)
{
	pair_create();
	qp_init(&client);
	qp_init(&server);
	check_equal(qp_try_rtr(&server, &client), 0);
	if (to_rts || !works(qp_try_rtr(&client, &server)))
		check_equal(qp_try_rtr(&client, &server), 0);
	if (!to_rts || !works(qp_try_rts(&client)))
		check_equal(qp_try_rts(&client), 0);
}

static void rtr(void)
{
	transition(false);
}

static void rts(void)
{
	transition(true);
}

/* The queue holds an entry meanwhile. */
static void resize_cq(void)
{
	struct transfer t;

	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post(&t);
	transfer_await_send(&t);
	works(ibv_resize_cq(server.recv_cq, ENTRIES));
	transfer_await_recv(&t);
	transfer_model(&t);
}

static void resize_srq(void)
{
	struct ibv_srq_attr attr = { .max_wr = ENTRIES };
	struct transfer t;

	if (!server.srq) {
		server.srq = check_made(srq_try_create(server.pd, 1, 1));
		pair_connect();
	}
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post_recv(&t);
	works(ibv_modify_srq(server.srq, &attr, IBV_SRQ_MAX_WR));
	transfer_post_send(&t);
	transfer_complete(&t);
}

/* What the doorbell's caller sends is only delayed. */
static void sending(void)
{
	struct transfer t;

	transfer_init(&t, IBV_WR_SEND, 5000);
	transfer_post_recv(&t);
	check(works(transfer_try_send(&t)), "posting failed");
	transfer_complete(&t);
}

static void fail_each(void (*step)(void))
{
	setup.memory_size = 64 * KIB;
	pair_connect();
	do {
		nth++;
		step();
		transfer_run(IBV_WR_SEND, 100);
	} while (injected);
	printf("%d allocations were failed\n", nth - 1);
	check(nth > 1, "no allocation was failed");
}

#define STEP(function) \
	{ .name = #function, .run = (function), .around = fail_each }

const struct test_case allocations_cases[] = {
	STEP(cq),	 STEP(srq),
	STEP(qp),	 STEP(xrc_target),
	STEP(ah),	 STEP(window),
	STEP(group),	 STEP(region),
	STEP(on_demand), STEP(reregistration),
	STEP(rtr),	 STEP(rts),
	STEP(resize_cq), STEP(resize_srq),
	STEP(sending),	 {},
};
