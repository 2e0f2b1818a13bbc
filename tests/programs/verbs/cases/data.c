// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RC delivers every byte once and in order. These hold on a faulty path too. */

#include "harness.h"

#define BATCH_PACKETS 64
#define BATCH_BYTES (64 * KIB - 1)
#define PACKET_OVERHEAD 16 /* BTH and ICRC */
#define READ_PIECE_PACKETS 256
#define PIPELINE 48

/* Connects a new pair at the next MTU; false after the last. */
static bool connect_at_next_mtu(void)
{
	if (!client.qp)
		setup.mtu = options.mtu ?: IBV_MTU_256;
	else if (options.mtu || setup.mtu++ == IBV_MTU_4096)
		return false;
	pair_connect();
	return true;
}

static void around(enum ibv_wr_opcode opcode, __u32 length)
{
	transfer_run(opcode, length - 1);
	transfer_run(opcode, length);
	transfer_run(opcode, length + 1);
}

static void sizes(int opcode)
{
	while (connect_at_next_mtu()) {
		__u32 mtu = mtu_bytes(setup.mtu);
		__u32 batch = BATCH_BYTES / (mtu + PACKET_OVERHEAD);

		if (batch > BATCH_PACKETS)
			batch = BATCH_PACKETS;
		around(opcode, 1);
		around(opcode, mtu);
		around(opcode, 2 * mtu);
		transfer_run(opcode, 3 * mtu + 2);
		/* A first packet of another size shifts the edge by one. */
		transfer_run(opcode, (batch - 1) * mtu);
		around(opcode, batch * mtu);
		around(opcode, (batch + 1) * mtu);
		transfer_run(opcode, 2 * batch * mtu + 1);
	}
}

static void read_pieces(void)
{
	setup.memory_size = 2 * READ_PIECE_PACKETS *
				    mtu_bytes(options.mtu ?: IBV_MTU_4096) +
			    16 * KIB;
	/* A READ with more pieces than slots must reuse them. */
	setup.reads_in_flight = 2;
	while (connect_at_next_mtu()) {
		__u32 piece = READ_PIECE_PACKETS * mtu_bytes(setup.mtu);

		around(IBV_WR_RDMA_READ, piece);
		transfer_run(IBV_WR_RDMA_READ, 2 * piece + 1);
	}
}

/* Posts the transfers in one call, so that they are in flight together. */
static void run_pipeline(struct transfer *t)
{
	for (int i = 0; i < PIPELINE; i++) {
		transfer_post_recv(&t[i]);
		if (i)
			t[i - 1].send.next = &t[i].send;
	}
	transfer_post_send(t);
	for (int i = 0; i < PIPELINE; i++)
		transfer_complete(&t[i]);
	memory_check();
}

static void mixed_round(void)
{
	static struct transfer t[PIPELINE];
	__u32 mtu = mtu_bytes(setup.mtu);

	for (int i = 0; i < PIPELINE; i++)
		transfer_init(&t[i], rc_opcodes[random_below(RC_OPCODE_COUNT)],
			      random_below(random_below(4) ? mtu : 16 * mtu));
	run_pipeline(t);
}

static void mixed(void)
{
	setup.memory_size = PIPELINE * 16 * mtu_bytes(setup.mtu);
	pair_connect();
	for (int round = 0; round < 4; round++)
		mixed_round();
}

/* Messages of one size can share a batch. */
static void small_bursts(void)
{
	static struct transfer t[PIPELINE];

	pair_connect();
	for (int op = 0; op < RC_OPCODE_COUNT; op++) {
		for (int i = 0; i < PIPELINE; i++)
			transfer_init(&t[i], rc_opcodes[op], 61);
		run_pipeline(t);
	}
}

static void psn_wrap(void)
{
	for (int op = 0; op < RC_OPCODE_COUNT; op++) {
		setup.psn = PSN_MASK - random_below(12);
		pair_connect();
		transfer_run(rc_opcodes[op], 12 * mtu_bytes(setup.mtu));
		transfer_run(rc_opcodes[op], 1);
	}
}

static void psn_wrap_in_pipeline(void)
{
	setup.memory_size = PIPELINE * 16 * mtu_bytes(setup.mtu);
	setup.psn = PSN_MASK - PIPELINE / 2;
	pair_connect();
	mixed_round();
}

/* Cuts length into pieces of odd sizes, a quarter of them empty. */
static void scatter(struct host *host, struct ibv_sge *sge, int count,
		    __u32 length)
{
	for (; count > 1; count--) {
		__u32 piece = random_below(2 * length / (count + 1) + 1);

		*sge = memory_take(host, random_below(4) ? piece : 0);
		length -= sge++->length;
	}
	*sge = memory_take(host, length);
}

static void scatter_gather(void)
{
	int most = client.limits.max_sge < server.limits.max_sge ?
			   client.limits.max_sge :
			   server.limits.max_sge;
	const int counts[] = { 2, 7, most, most };
	const __u32 lengths[] = { 3000, 40001, 20, 20002 };
	struct transfer t;

	check(most <= MAX_PIECES, "MAX_PIECES is too small for this device");
	setup.cap.max_send_sge = most;
	setup.cap.max_recv_sge = most;
	pair_connect();
	for (int i = 0; i < 4 * RC_OPCODE_COUNT; i++) {
		transfer_init(&t, rc_opcodes[i / 4], lengths[i % 4]);
		t.send.num_sge = counts[i % 4];
		scatter(&client, t.local, t.send.num_sge, t.length);
		if (transfer_is_send(&t)) {
			t.recv.num_sge = t.send.num_sge;
			scatter(&server, t.remote, t.recv.num_sge, t.length);
		}
		transfer_finish(&t);
	}
}

static void no_pieces(void)
{
	struct transfer t;

	pair_connect();
	for (int op = 0; op < RC_OPCODE_COUNT; op++) {
		transfer_init(&t, rc_opcodes[op], 0);
		t.send.num_sge = 0;
		t.recv.num_sge = 0;
		transfer_finish(&t);
	}
}

/* A fenced request sends what the READ before it has fetched. */
static void fence(int opcode)
{
	struct transfer read, fenced;

	pair_connect();
	for (__u32 length = 8; length <= 32 * KIB; length *= 16) {
		transfer_init(&read, IBV_WR_RDMA_READ, length);
		transfer_init(&fenced, opcode, length);
		fenced.local[0] = read.local[0];
		fenced.send.send_flags |= IBV_SEND_FENCE;
		read.send.next = &fenced.send;
		transfer_post_recv(&fenced);
		transfer_post_send(&read);
		transfer_complete(&read);
		transfer_complete(&fenced);
		memory_check();
	}
}

/* This order needs no fence: the responder executes requests in turn. */
static void read_after_write(void)
{
	struct transfer write, read;

	pair_connect();
	transfer_init(&write, IBV_WR_RDMA_WRITE, 30001);
	transfer_init(&read, IBV_WR_RDMA_READ, write.length);
	read.remote[0] = write.remote[0];
	write.send.next = &read.send;
	transfer_post_send(&write);
	transfer_complete(&write);
	transfer_complete(&read);
	memory_check();
}

const struct test_case data_cases[] = {
	CASE_WITH("send", sizes, IBV_WR_SEND),
	CASE_WITH("send_imm", sizes, IBV_WR_SEND_WITH_IMM),
	CASE_WITH("write", sizes, IBV_WR_RDMA_WRITE),
	CASE_WITH("write_imm", sizes, IBV_WR_RDMA_WRITE_WITH_IMM),
	CASE_WITH("read", sizes, IBV_WR_RDMA_READ),
	CASE(read_pieces),
	CASE(mixed),
	CASE(small_bursts),
	CASE(psn_wrap),
	CASE(psn_wrap_in_pipeline),
	CASE(scatter_gather),
	CASE(no_pieces),
	CASE_WITH("fenced_send", fence, IBV_WR_SEND),
	CASE_WITH("fenced_write", fence, IBV_WR_RDMA_WRITE),
	CASE(read_after_write),
	{},
};
