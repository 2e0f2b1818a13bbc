// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Each limit that the device advertises is accepted, and one more is not. */

#include "harness.h"

/* The verbs have no way to ask for this one. */
#define MAX_INLINE_DATA 512

static struct ibv_qp_init_attr qp_attr = { .qp_type = IBV_QPT_RC };

/* "field" is one of qp_attr's capabilities. */
static void check_qp_limit(__u32 *field, __u32 limit)
{
	const struct ibv_qp_cap least = { 1, 1, 1, 1, 0 };
	struct ibv_qp *qp;

	qp_attr.send_cq = client.send_cq;
	qp_attr.recv_cq = client.recv_cq;
	qp_attr.cap = least;
	*field = limit;
	qp = check_made(ibv_create_qp(client.pd, &qp_attr));
	check(*field >= limit, "asked for %u and got %u", limit, *field);
	check_equal(ibv_destroy_qp(qp), 0);

	qp_attr.cap = least;
	*field = limit + 1;
	check(!ibv_create_qp(client.pd, &qp_attr), "%u was accepted",
	      limit + 1);
	check_equal(errno, EINVAL);
}

static void max_qp_wr(void)
{
	pair_create();
	check_qp_limit(&qp_attr.cap.max_send_wr, client.limits.max_qp_wr);
	check_qp_limit(&qp_attr.cap.max_recv_wr, client.limits.max_qp_wr);
}

static void max_sge(void)
{
	pair_create();
	check_qp_limit(&qp_attr.cap.max_send_sge, client.limits.max_sge);
	check_qp_limit(&qp_attr.cap.max_recv_sge, client.limits.max_sge);
}

static void max_inline_data(void)
{
	pair_create();
	check_qp_limit(&qp_attr.cap.max_inline_data, MAX_INLINE_DATA);
}

static struct ibv_cq *try_cq(int size, int vector)
{
	return ibv_create_cq(client.context, size, NULL, NULL, vector);
}

static void max_cqe(void)
{
	struct ibv_cq *cq = check_made(try_cq(client.limits.max_cqe, 0));

	check(cq->cqe >= client.limits.max_cqe, "it holds only %d", cq->cqe);
	check_equal(ibv_destroy_cq(cq), 0);
	check(!try_cq(client.limits.max_cqe + 1, 0), "one more was accepted");
	check_equal(errno, EINVAL);
}

static void completion_vectors(void)
{
	int count = client.context->num_comp_vectors;

	check_equal(ibv_destroy_cq(check_made(try_cq(1, count - 1))), 0);
	check(!try_cq(1, count), "vector %d was accepted", count);
}

/* One more does not always fit the attribute's eight bits. */
static bool ask_for_reads(int count)
{
	setup.reads_in_flight = count;
	return count <= UINT8_MAX;
}

static void max_qp_rd_atom(void)
{
	pair_create();
	qp_init(&client);
	if (ask_for_reads(client.limits.max_qp_rd_atom + 1))
		check_equal(qp_try_rtr(&client, &server), EINVAL);
	ask_for_reads(client.limits.max_qp_rd_atom);
	check_equal(qp_try_rtr(&client, &server), 0);

	if (ask_for_reads(client.limits.max_qp_init_rd_atom + 1))
		check_equal(qp_try_rts(&client), EINVAL);
	ask_for_reads(client.limits.max_qp_init_rd_atom);
	check_equal(qp_try_rts(&client), 0);
}

/* Every slot of the largest queues is used, and the oldest is not lost. */
static void full_queues(int shared)
{
	int count = shared ? client.limits.max_srq_wr : client.limits.max_qp_wr;
	struct transfer t;

	setup.cap.max_send_wr = shared ? 1 : count;
	setup.cap.max_recv_wr = count;
	if (shared)
		server.srq = check_made(srq_try_create(server.pd, count, 1));
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, 0);
	/* In this state the queue fills and nothing leaves it. */
	qp_move(&client, IBV_QPS_SQD);
	for (int i = 0; i < count; i++) {
		t.send.wr_id = i;
		t.recv.wr_id = i;
		transfer_post_recv(&t);
		if (!shared)
			transfer_post_send(&t);
	}
	check_equal(transfer_try_recv(&t), ENOMEM);
	if (!shared)
		check_equal(transfer_try_send(&t), ENOMEM);
	qp_move(&client, IBV_QPS_RTS);
	if (shared) {
		t.recv.wr_id = 0;
		transfer_post_send(&t);
		transfer_complete(&t);
		return;
	}
	for (int i = 0; i < count; i++) {
		completion_expect(client.send_cq, i, IBV_WC_SUCCESS);
		completion_expect(server.recv_cq, i, IBV_WC_SUCCESS);
	}
}

static void max_srq_sizes(void)
{
	int pieces = server.limits.max_srq_sge;
	struct transfer t;

	check(!srq_try_create(server.pd, server.limits.max_srq_wr + 1, 1),
	      "too many entries were accepted");
	check_equal(errno, EINVAL);
	check(!srq_try_create(server.pd, 1, pieces + 1),
	      "too many pieces were accepted");
	check_equal(errno, EINVAL);

	server.srq = check_made(srq_try_create(server.pd, 1, pieces));
	pair_connect();
	transfer_init(&t, IBV_WR_SEND, pieces * 101);
	for (int i = 0; i <= pieces; i++)
		t.remote[i] = memory_take(&server, 101);
	t.recv.num_sge = pieces + 1;
	check_equal(transfer_try_recv(&t), EINVAL);
	t.recv.num_sge = pieces;
	transfer_finish(&t);
}

static void past_max_mr_size(void)
{
	check(!ibv_reg_mr(client.pd, memory_map(PAGE),
			  client.limits.max_mr_size + 1, 0),
	      "it was accepted");
	check_equal(errno, EINVAL);
}

const struct test_case limits_cases[] = {
	CASE(max_qp_wr),
	CASE(max_sge),
	CASE(max_inline_data),
	CASE(max_cqe),
	CASE(completion_vectors),
	CASE(max_qp_rd_atom),
	CASE_WITH("full_qp", full_queues, false),
	CASE_WITH("full_srq", full_queues, true),
	CASE(max_srq_sizes),
	CASE(past_max_mr_size),
	{},
};
