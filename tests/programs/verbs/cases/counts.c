// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The advertised number of each object can be made, and no more. These are
 * slow, need the client's device to themselves, and a high vm.max_map_count.
 */

#include "harness.h"

enum kind {
	PD,
	MR,
	MW,
	AH,
	CQ,
	SRQ,
	QP,
};

static void *make(enum kind kind)
{
	struct ibv_ah_attr path = host_path(&client, server.gid);
	struct ibv_qp_init_attr attr = {
		.send_cq = client.send_cq,
		.recv_cq = client.recv_cq,
		.cap = { 1, 1, 1, 1, 0 },
		.qp_type = IBV_QPT_RC,
	};

	switch (kind) {
	case PD:
		return ibv_alloc_pd(client.context);
	case MR:
		return ibv_reg_mr(client.pd,
				  client.memory.bytes +
					  random_below(client.memory.size),
				  1, FULL_ACCESS);
	case MW:
		return ibv_alloc_mw(client.pd, IBV_MW_TYPE_2);
	case AH:
		return ibv_create_ah(client.pd, &path);
	case CQ:
		return ibv_create_cq(client.context, 1, NULL, NULL, 0);
	case SRQ:
		return srq_try_create(client.pd, 1, 1);
	default:
		return ibv_create_qp(client.pd, &attr);
	}
}

static int destroy(enum kind kind, void *object)
{
	switch (kind) {
	case PD:
		return ibv_dealloc_pd(object);
	case MR:
		return ibv_dereg_mr(object);
	case MW:
		return ibv_dealloc_mw(object);
	case AH:
		return ibv_destroy_ah(object);
	case CQ:
		return ibv_destroy_cq(object);
	case SRQ:
		return ibv_destroy_srq(object);
	default:
		return ibv_destroy_qp(object);
	}
}

static void reach(int kind)
{
	const struct ibv_device_attr *limits = &client.limits;
	/* Less what the harness has made. */
	const int room[] = {
		[PD] = limits->max_pd - 1, [MR] = limits->max_mr - 1,
		[MW] = limits->max_mw,	   [AH] = limits->max_ah,
		[CQ] = limits->max_cq - 2, [SRQ] = limits->max_srq,
		[QP] = limits->max_qp - 1,
	};
	void **objects = check_made(calloc(room[kind], sizeof(*objects)));

	pair_connect();
	for (int i = 0; i < room[kind]; i++) {
		objects[i] = make(kind);
		check(objects[i], "number %d of %d: %m", i + 1, room[kind]);
	}
	check(!make(kind), "one more was accepted");
	check_equal(errno, ENOMEM);
	transfer_run_each_opcode(3000);
	check_equal(destroy(kind, objects[0]), 0);
	objects[0] = check_made(make(kind));
	for (int i = 0; i < room[kind]; i++)
		check_equal(destroy(kind, objects[i]), 0);
	free(objects);
}

static void max_total_mcast_qp_attach(void)
{
	const struct ibv_device_attr *limits = &server.limits;

	multicast_fill_groups(limits->max_total_mcast_qp_attach /
			      limits->max_mcast_qp_attach);
}

/* Flushed receives are the cheapest way to fill the largest CQ. */
static void max_cqe(void)
{
	static struct ibv_recv_wr chain[KIB], *bad;
	__u32 total = server.limits.max_cqe;

	setup.recv_cq_size = total;
	setup.cap.max_recv_wr = KIB;
	pair_connect();
	qp_move(&server, IBV_QPS_ERR);
	for (__u32 i = 0; i < total; i++) {
		struct ibv_recv_wr *wr = &chain[i % KIB];

		wr->wr_id = i;
		wr->next = (i + 1) % KIB && i + 1 < total ? wr + 1 : NULL;
		if (!wr->next)
			check_equal(ibv_post_recv(server.qp, chain, &bad), 0);
	}
	event_expect_none(&server);
	for (__u32 i = 0; i < total; i++)
		completion_expect(server.recv_cq, i, IBV_WC_WR_FLUSH_ERR);
}

const struct test_case counts_cases[] = {
	CASE_WITH("max_pd", reach, PD),
	CASE_WITH("max_mr", reach, MR),
	CASE_WITH("max_mw", reach, MW),
	CASE_WITH("max_ah", reach, AH),
	CASE_WITH("max_cq", reach, CQ),
	CASE_WITH("max_srq", reach, SRQ),
	CASE_WITH("max_qp", reach, QP),
	CASE(max_total_mcast_qp_attach),
	CASE(max_cqe),
	{},
};
