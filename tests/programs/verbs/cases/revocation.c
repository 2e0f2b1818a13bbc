// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory that moves or is taken away while it is in use. What is left behind is
 * poisoned at once, so a late write or read shows in the model.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "kinds.h"

#define LENGTH (150 * KIB + 1)
#define DEPTH 8

static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
					      IBV_WR_RDMA_READ };

/* One transfer, repeated. Whole or cut short, each leaves the same bytes. */
static struct {
	struct transfer t;
	pthread_t thread;
	atomic_int completed;
	atomic_bool stop;
	enum ibv_wc_status status;
} stream;

static void *keep_queue_full(void *unused)
{
	int outstanding = 0;

	do {
		struct ibv_wc wc;

		for (; outstanding < DEPTH && !stream.status && !stream.stop;
		     outstanding++)
			transfer_post(&stream.t);
		wc = completion_await(client.send_cq);
		if (stream.status)
			check_equal(wc.status, IBV_WC_WR_FLUSH_ERR);
		else
			stream.status = wc.status;
		if (!wc.status && transfer_takes_recv(&stream.t))
			transfer_await_recv(&stream.t);
		stream.completed++;
	} while (--outstanding);
	return unused;
}

static void await_progress(void)
{
	int goal = stream.completed + 2;
	double since = seconds_now();

	while (stream.completed < goal)
		keep_waiting(since, "traffic");
}

static void start_stream(enum ibv_wr_opcode opcode)
{
	pair_connect();
	transfer_init(&stream.t, opcode, LENGTH);
	transfer_finish(&stream.t);
	stream.status = IBV_WC_SUCCESS;
	stream.stop = false;
	check_equal(pthread_create(&stream.thread, NULL, keep_queue_full, NULL),
		    0);
	await_progress();
}

static enum ibv_wc_status join_stream(void)
{
	check_equal(pthread_join(stream.thread, NULL), 0);
	return stream.status;
}

static enum ibv_wc_status error_for(const struct host *loser,
				    const struct transfer *t)
{
	if (loser == &client)
		return IBV_WC_LOC_PROT_ERR;
	return transfer_is_send(t) ? IBV_WC_REM_OP_ERR : IBV_WC_REM_ACCESS_ERR;
}

/* The key stays dead for a new connection. Both hosts then get new memory. */
static void expect_lost(struct host *loser)
{
	struct transfer *t = &stream.t;

	memset(loser->memory.model, GPU_POISON, loser->memory.size);
	check_equal(join_stream(), error_for(loser, t));
	if (loser == &server && transfer_is_send(t))
		transfer_recv_ends(t, IBV_WC_LOC_PROT_ERR);
	pair_connect();
	transfer_refused(t, error_for(loser, t));
	memory_destroy(&client);
	memory_destroy(&server);
}

static void revoked(int on_server)
{
	struct host *loser = on_server ? &server : &client;

	for (int i = 0; i < 3; i++) {
		start_stream(opcodes[i]);
		loser->memory.kind->revoke(&loser->memory);
		expect_lost(loser);
	}
}

static void behind_window(void)
{
	struct ibv_mw_bind bind = { .send_flags = IBV_SEND_SIGNALED };
	struct ibv_mw *window;
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_RDMA_WRITE, LENGTH);
	window = check_made(ibv_alloc_mw(server.pd, IBV_MW_TYPE_1));
	bind.bind_info = (struct ibv_mw_bind_info){ server.memory.mr,
						    t.remote[0].addr, LENGTH,
						    IBV_ACCESS_REMOTE_WRITE };
	check_equal(ibv_bind_mw(server.qp, window, &bind), 0);
	completion_expect(server.send_cq, 0, IBV_WC_SUCCESS);
	t.remote[0].lkey = window->rkey;
	transfer_finish(&t);

	server.memory.kind->revoke(&server.memory);
	memset(server.memory.model, GPU_POISON, server.memory.size);
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	check_equal(ibv_dealloc_mw(window), 0);
}

static void client_unloaded(void)
{
	start_stream(IBV_WR_RDMA_WRITE);
	check_equal(system("rmmod sroce_mock_client"), 0);
	server.memory.kind->revoke(&server.memory);
	/* Its successor must not revive the region. */
	check_equal(system("modprobe sroce_mock_client"), 0);
	expect_lost(&server);
}

static void *keep_moving(void *unused)
{
	while (!stream.stop) {
		gpu_try_move(&client.memory);
		gpu_try_move(&server.memory);
		stream.completed++;
		/* Lets a transfer get part of the way. */
		usleep(random_below(3000));
	}
	return unused;
}

/* Each transfer has bytes of its own, so none can make up for a lost one. */
static void moved(void)
{
	static struct transfer t[DEPTH];

	setup.memory_size = DEPTH * GPU_CHUNK;
	pair_connect();
	if (!gpu_try_move(&server.memory))
		skip("this kernel pins every dma-buf that is mapped");
	for (int round = 0; round < 6; round++) {
		for (int i = 0; i < DEPTH; i++)
			transfer_init(&t[i], opcodes[random_below(3)], 60000);
		stream.stop = false;
		check_equal(pthread_create(&stream.thread, NULL, keep_moving,
					   NULL),
			    0);
		await_progress();
		for (int i = 0; i < DEPTH; i++)
			transfer_post(&t[i]);
		for (int i = 0; i < DEPTH; i++)
			transfer_complete(&t[i]);
		stream.stop = true;
		join_stream();
		memory_check();
	}
}

static void vfio_switched_off(void)
{
	for (int i = 0; i < 3; i++) {
		start_stream(opcodes[i]);
		vfio_set_decoding(false);
		check_equal(join_stream(), error_for(&server, &stream.t));
		vfio_set_decoding(true);
		pair_connect();
		transfer_finish(&stream.t);
	}
}

/* A reset revokes the buffer only while it lasts, so work may survive it. */
static void vfio_was_reset(void)
{
	enum ibv_wc_status status;

	start_stream(IBV_WR_RDMA_READ);
	vfio_reset();
	stream.stop = true;
	status = join_stream();
	if (status)
		check_equal(status, IBV_WC_REM_ACCESS_ERR);
	check_same_bytes(client.memory.bytes, client.memory.model,
			 client.memory.size);
	pair_connect();
	transfer_run_each_opcode(LENGTH);
}

static void until_killed(void)
{
	start_stream(IBV_WR_RDMA_WRITE);
	puts("ready");
	check_equal(join_stream(), IBV_WC_SUCCESS);
}

const struct test_case revocation_cases[] = {
	CASE_WITH("on_client", revoked, false),
	CASE_WITH("on_server", revoked, true),
	CASE(behind_window),
	CASE(client_unloaded),
	CASE(moved),
	CASE(vfio_switched_off),
	CASE(vfio_was_reset),
	CASE(until_killed),
	{},
};
