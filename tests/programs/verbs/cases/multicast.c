// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Multicast groups. These need a path that loses nothing. */

#include <arpa/inet.h>

#include "harness.h"

#define MULTICAST_QPN 0xffffff
#define MEMBERS 4

/* A QP with one receive posted. */
static struct member {
	struct host *host;
	struct spare_qp own;
	struct ibv_sge buffer;
} members[MEMBERS];

static union ibv_gid group(int number)
{
	union ibv_gid gid;

	inet_pton(AF_INET6, options.ipv6 ? "ff0e::1:0" : "::ffff:239.1.0.0",
		  gid.raw);
	gid.raw[14] = number >> 8;
	gid.raw[15] = number;
	return gid;
}

static int attach(struct ibv_qp *qp, int number)
{
	union ibv_gid gid = group(number);

	return ibv_attach_mcast(qp, &gid, 0);
}

static int detach(struct ibv_qp *qp, int number)
{
	union ibv_gid gid = group(number);

	return ibv_detach_mcast(qp, &gid, 0);
}

static void connect_ud(void)
{
	setup.type = IBV_QPT_UD;
	pair_connect();
}

static void init_for_group(struct transfer *t, int number)
{
	struct ibv_ah_attr path = host_path(&client, group(number));

	check_equal(ibv_destroy_ah(client.ah), 0);
	client.ah = check_made(ibv_create_ah(client.pd, &path));
	transfer_init(t, IBV_WR_SEND_WITH_IMM, 333);
	t->send.wr.ud.remote_qpn = MULTICAST_QPN;
}

static void run_in_group(int number)
{
	struct transfer t;

	init_for_group(&t, number);
	transfer_finish(&t);
}

static void one_member(void)
{
	connect_ud();
	check_equal(attach(server.qp, 1), 0);
	run_in_group(1);
	check_equal(ibv_destroy_qp(server.qp), EBUSY);
	check_equal(detach(server.qp, 1), 0);
	check_equal(detach(server.qp, 1), EINVAL);
}

static void member_post(struct member *m)
{
	struct ibv_recv_wr wr = { .sg_list = &m->buffer, .num_sge = 1 }, *bad;

	m->buffer = memory_take(m->host, 400);
	check_equal(ibv_post_recv(m->own.qp, &wr, &bad), 0);
}

static void member_create(struct member *m, struct host *host)
{
	m->host = host;
	qp_swap(host, &m->own);
	qp_create(host);
	qp_init(host);
	check_equal(qp_try_rtr(host, host), 0);
	qp_swap(host, &m->own);
	member_post(m);
}

static void member_destroy(struct member *m)
{
	qp_swap(m->host, &m->own);
	qp_destroy(m->host);
	qp_swap(m->host, &m->own);
}

static void member_expect(struct member *m, const struct transfer *t,
			  int number)
{
	struct ibv_wc wc = completion_await(m->own.recv_cq);
	const __u8 *grh_end = pointer_to(m->buffer.addr + GRH_BYTES);
	size_t address = options.ipv6 ? 16 : 4;
	union ibv_gid gid = group(number);

	check_equal(wc.status, IBV_WC_SUCCESS);
	check_equal(wc.byte_len, GRH_BYTES + t->length);
	check_equal(wc.src_qp, client.qp->qp_num);
	/* Both kinds of header end with the destination. */
	check_same_bytes(grh_end - address, gid.raw + 16 - address, address);
	memory_accept(m->buffer.addr, GRH_BYTES);
	memcpy(memory_model(m->buffer.addr + GRH_BYTES),
	       memory_model(t->local[0].addr), t->length);
	member_post(m);
}

/* Each member whose bit is set gets one copy, and the others none. */
static void expect_copies(int number, unsigned int bits)
{
	struct transfer t;
	struct ibv_wc wc;

	init_for_group(&t, number);
	transfer_post_send(&t);
	transfer_await_send(&t);
	for (int i = 0; i < MEMBERS; i++)
		if (bits & 1 << i)
			member_expect(&members[i], &t, number);
	let_stragglers_arrive();
	for (int i = 0; i < MEMBERS; i++)
		check_equal(ibv_poll_cq(members[i].own.recv_cq, 1, &wc), 0);
}

/* Two members on each host, the sender's included. */
static void both_hosts(void)
{
	connect_ud();
	for (int i = 0; i < MEMBERS; i++) {
		member_create(&members[i], i % 2 ? &client : &server);
		check_equal(attach(members[i].own.qp, 1), 0);
	}
	/* Attaching twice is attaching once. */
	check_equal(attach(members[0].own.qp, 1), 0);
	check_equal(attach(members[2].own.qp, 2), 0);
	expect_copies(2, 1 << 2);
	expect_copies(3, 0);
	for (int i = 0; i < MEMBERS; i++) {
		expect_copies(1, ~0U << i);
		check_equal(detach(members[i].own.qp, 1), 0);
	}
	expect_copies(1, 0);
	check_equal(detach(members[2].own.qp, 2), 0);
	for (int i = 0; i < MEMBERS; i++)
		member_destroy(&members[i]);
}

static void max_mcast_grp(void)
{
	int limit = server.limits.max_mcast_grp;

	connect_ud();
	for (int i = 0; i < limit; i++)
		check_equal(attach(server.qp, i), 0);
	check_equal(attach(server.qp, limit), ENOMEM);
	run_in_group(0);
	run_in_group(limit - 1);
	for (int i = 0; i < limit; i++)
		check_equal(detach(server.qp, i), 0);
}

/* The server's own QP is the last member of "count" full groups. */
void multicast_fill_groups(int count)
{
	int limit = server.limits.max_mcast_qp_attach;
	struct ibv_qp **qps = check_made(calloc(limit, sizeof(*qps)));
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_UD };

	connect_ud();
	attr.send_cq = server.send_cq;
	attr.recv_cq = server.recv_cq;
	for (int i = 0; i < limit; i++)
		qps[i] = check_made(ibv_create_qp(server.pd, &attr));
	for (int number = 0; number < count; number++) {
		for (int i = 1; i < limit; i++)
			check_equal(attach(qps[i], number), 0);
		check_equal(attach(server.qp, number), 0);
		check_equal(attach(qps[0], number), ENOMEM);
	}
	run_in_group(count - 1);
	for (int number = 0; number < count; number++)
		for (int i = 0; i < limit; i++)
			check_equal(detach(i ? qps[i] : server.qp, number), 0);
	for (int i = 0; i < limit; i++)
		check_equal(ibv_destroy_qp(qps[i]), 0);
	free(qps);
}

const struct test_case multicast_cases[] = {
	CASE(one_member),
	CASE(both_hosts),
	CASE(max_mcast_grp),
	CASE_WITH("max_mcast_qp_attach", multicast_fill_groups, 1),
	{},
};
