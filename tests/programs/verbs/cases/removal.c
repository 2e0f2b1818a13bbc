// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Things are pulled away under traffic. After a case has printed "ready",
 * someone must remove the client's link or, for "stream", anything at all.
 */

#include <unistd.h>

#include "harness.h"

#define RECEIVES 4
#define IN_FLIGHT 12
#define TIMEOUT_17_MS 12
/* What a program puts in memory that it has taken back, and nowhere else. */
#define SECRET 0xee

static int try_receive(__u64 wr_id)
{
	struct ibv_recv_wr wr = { .wr_id = wr_id }, *bad;

	return ibv_post_recv(client.qp, &wr, &bad);
}

static void connect_with_receives(void)
{
	pair_connect();
	for (int i = 0; i < RECEIVES; i++)
		check_equal(try_receive(i), 0);
	transfer_run_each_opcode(3000);
}

static void expect_flush_then_failures(struct transfer *t)
{
	double since = seconds_now();
	struct ibv_wc wc;
	struct ibv_pd *pd;
	int polled;

	snprintf(activity, sizeof(activity), "after the removal");
	for (int i = 0; i < RECEIVES; i++)
		completion_expect(client.recv_cq, i, IBV_WC_WR_FLUSH_ERR);
	while (!(polled = ibv_poll_cq(client.recv_cq, 1, &wc)))
		keep_waiting(since, "polling to fail");
	check(polled < 0, "a completion too many");

	/* The core cuts the program off a little after the driver does. */
	while ((pd = ibv_alloc_pd(client.context))) {
		ibv_dealloc_pd(pd);
		keep_waiting(since, "system calls to fail");
	}
	check(try_receive(0), "a receive was accepted");
	check(transfer_try_send(t), "a request was accepted");
}

/* Keeps data flowing, and learns of the removal by polling alone. */
static void polling(void)
{
	struct transfer t;
	struct ibv_wc wc;
	int polled;

	connect_with_receives();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 100 * KIB);
	/* Every later WRITE, whole or cut short, leaves the same bytes. */
	transfer_finish(&t);
	puts("ready");
	while (!transfer_try_send(&t)) {
		double since = seconds_now();

		while (!(polled = ibv_poll_cq(client.send_cq, 1, &wc)))
			keep_waiting(since, "a completion");
		/* A request posted as the device died is never seen. */
		if (polled < 0 || wc.status)
			break;
	}
	expect_flush_then_failures(&t);
}

static bool sleep_until_event(void)
{
	struct ibv_cq *cq;
	void *context;

	if (ibv_get_cq_event(client.channel, &cq, &context))
		return false;
	ibv_ack_cq_events(cq, 1);
	return true;
}

/* Sleeps with a SEND that waits for a receive, so that a timer is running. */
static void sleeping(void)
{
	struct transfer t;

	connect_with_receives();
	transfer_init(&t, IBV_WR_SEND, 100);
	transfer_post_send(&t);
	check_equal(ibv_req_notify_cq(client.recv_cq, 0), 0);
	puts("ready");
	/* The core may discard the flush's event before we wake up. */
	if (sleep_until_event())
		check(!sleep_until_event(), "an event too many");
	transfer_send_ends(&t, IBV_WC_WR_FLUSH_ERR);
	expect_flush_then_failures(&t);
}

/* NULL if the work succeeded, or else what became of it. */
static const char *outcome(struct ibv_cq *cq)
{
	double since = seconds_now();
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		keep_waiting(since, "a completion");
	if (polled < 0)
		return "no device";
	return wc.status ? ibv_wc_status_str(wc.status) : NULL;
}

/* The server's failures are for the client to find out. */
static const char *repeat(struct transfer *t)
{
	const char *end = NULL;
	struct ibv_wc wc;

	for (int i = 0; i < RC_OPCODE_COUNT; i++)
		if (transfer_takes_recv(&t[i]))
			transfer_try_recv(&t[i]);
	if (transfer_try_send(t))
		return "no device";
	for (int i = 0; i < RC_OPCODE_COUNT; i++) {
		const char *next = outcome(client.send_cq);

		check(next || !end, "a request succeeded after '%s'", end);
		end = end ?: next;
	}
	while (ibv_poll_cq(server.recv_cq, 1, &wc) > 0)
		continue;
	return end;
}

/* Repeats transfers that leave memory as it is, and prints what ends that. */
static void stream(void)
{
	struct transfer t[RC_OPCODE_COUNT];
	const char *end;

	pair_connect();
	for (int i = 0; i < RC_OPCODE_COUNT; i++) {
		transfer_init(&t[i], rc_opcodes[i], random_below(40 * KIB));
		transfer_post(&t[i]);
		transfer_complete(&t[i]);
		if (i)
			t[i - 1].send.next = &t[i].send;
	}
	puts("ready");
	/* The pause leaves one slow CPU some time for the removal. */
	while (!(end = repeat(t)))
		usleep(1000);
	printf("ended with: %s\n", end);
}

enum object {
	MR,
	QP,
	QP_RESET,
	OBJECT_KINDS
};

/* A host's only piece of memory, in a region of its own. */
struct side {
	struct host *host;
	struct ibv_sge piece;
	struct ibv_mr *mr;
};

static void side_open(struct side *side, struct host *host, __u32 length)
{
	side->host = host;
	side->piece = memory_take(host, length);
	side->mr = memory_register(host->pd, &side->piece, FULL_ACCESS);
	side->piece.lkey = side->mr->lkey;
	memset(pointer_to(side->piece.addr), host == &client, length);
	check_equal(ibv_req_notify_cq(host->recv_cq, 0), 0);
}

static void post_between(struct transfer *t, const struct side *sides)
{
	for (int i = 0; i < IN_FLIGHT; i++) {
		transfer_init(&t[i], rc_opcodes[random_below(RC_OPCODE_COUNT)],
			      0);
		t[i].local[0] = sides[0].piece;
		t[i].remote[0] = sides[1].piece;
		if (!transfer_is_send(&t[i]))
			t[i].remote[0].lkey = sides[1].mr->rkey;
		transfer_post_recv(&t[i]);
		if (i)
			t[i - 1].send.next = &t[i].send;
	}
	transfer_post_send(t);
}

static void pull(struct side *side, enum object object)
{
	struct host *host = side->host;

	check_equal(ibv_destroy_cq(host->recv_cq), EBUSY);
	if (object == MR) {
		check_equal(ibv_dereg_mr(side->mr), 0);
		side->mr = NULL;
	} else if (object == QP) {
		qp_destroy(host);
	} else {
		qp_move(host, IBV_QPS_RESET);
	}
	memset(pointer_to(side->piece.addr), SECRET, side->piece.length);
	memory_accept(side->piece.addr, side->piece.length);
}

static enum ibv_wc_status error_for(const struct transfer *t,
				    const struct host *host, enum object object)
{
	if (object != MR)
		return IBV_WC_RETRY_EXC_ERR;
	if (host == &client)
		return IBV_WC_LOC_PROT_ERR;
	return transfer_is_send(t) ? IBV_WC_REM_OP_ERR : IBV_WC_REM_ACCESS_ERR;
}

/* Returns whether the pull caught work in flight. */
static bool expect_ends(const struct transfer *t, const struct host *host,
			enum object object)
{
	bool failed = false;

	for (int i = 0; i < IN_FLIGHT; i++) {
		struct ibv_wc wc = completion_await(client.send_cq);

		check_equal(wc.wr_id, t[i].send.wr_id);
		if (failed)
			check_equal(wc.status, IBV_WC_WR_FLUSH_ERR);
		else if (wc.status)
			check_equal(wc.status, error_for(&t[i], host, object));
		failed = wc.status;
	}
	return failed;
}

static bool pull_once(int which, enum object object)
{
	static struct transfer t[IN_FLIGHT];
	__u32 length = 16 * KIB + random_below(48 * KIB);
	struct side sides[2], *other = &sides[!which];
	bool caught = true;

	pair_connect();
	side_open(&sides[0], &client, length);
	side_open(&sides[1], &server, length);
	post_between(t, sides);
	if (random_below(4))
		usleep(random_below(8000));
	snprintf(activity, sizeof(activity), "pulling object %d of side %d",
		 object, which);
	pull(&sides[which], object);
	if (which || object == MR)
		caught = expect_ends(t, sides[which].host, object);

	let_stragglers_arrive();
	qp_destroy(other->host);
	check(!memchr(pointer_to(other->piece.addr), SECRET, length),
	      "memory was read after it had been taken back");
	memory_accept(other->piece.addr, length);
	memory_check();
	for (int i = 0; i < 2; i++)
		if (sides[i].mr)
			check_equal(ibv_dereg_mr(sides[i].mr), 0);
	return caught;
}

/* This needs a path with some delay, to keep work in flight. */
static void objects(void)
{
	__u8 ack_timeout = setup.ack_timeout;

	setup.retry_count = 1;
	for (int i = 0; i < 2 * OBJECT_KINDS; i++) {
		double since = seconds_now();

		setup.ack_timeout = i / 2 == MR ? ack_timeout : TIMEOUT_17_MS;
		while (!pull_once(i % 2, i / 2))
			keep_waiting(since, "work to be caught in flight");
	}
}

const struct test_case removal_cases[] = {
	CASE(polling), CASE(sleeping), CASE(stream), CASE(objects), {},
};
