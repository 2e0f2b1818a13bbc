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

const struct test_case limits_cases[] = {
	CASE(max_qp_wr),
	CASE(max_sge),
	CASE(max_inline_data),
	CASE(max_cqe),
	CASE(completion_vectors),
	CASE(max_qp_rd_atom),
	{},
};
