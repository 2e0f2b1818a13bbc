// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Messages of 1 GiB, and one byte past the port's limit. They are too large to
 * model, so the target is compared with the source.
 */

#include <sys/mman.h>

#include "harness.h"

#define GUARD 4099

/* The memory is the process's until it exits. */
static struct ibv_mr *register_new(struct host *host, size_t size)
{
	void *bytes = memory_map(size);

	/* Only a hint: faults are slow under emulation. */
	madvise(bytes, size, MADV_HUGEPAGE);
	return check_made(ibv_reg_mr(host->pd, bytes, size, FULL_ACCESS));
}

static void one_gibibyte(int opcode)
{
	static const __u8 zeros[GUARD];
	struct ibv_mr *local = register_new(&client, GIB + 2 * GUARD);
	struct ibv_mr *remote = register_new(&server, GIB + 2 * GUARD);
	bool read = opcode == IBV_WR_RDMA_READ;
	__u8 *source = (read ? remote : local)->addr;
	__u8 *target = (read ? local : remote)->addr;
	struct transfer t;

	options.patience *= 10;
	setup.mtu = options.mtu ?: IBV_MTU_4096;
	pair_connect();
	random_fill(source, GIB + 2 * GUARD);
	transfer_init(&t, opcode, 0);
	t.length = GIB;
	t.local[0] = (struct ibv_sge){ (uintptr_t)local->addr + GUARD, GIB,
				       local->lkey };
	t.remote[0] = (struct ibv_sge){ (uintptr_t)remote->addr + GUARD, GIB,
					transfer_is_send(&t) ? remote->lkey :
							       remote->rkey };
	transfer_post(&t);
	transfer_await_send(&t);
	if (transfer_takes_recv(&t))
		transfer_await_recv(&t);

	check_same_bytes(target, zeros, GUARD);
	check_same_bytes(target + GUARD, source + GUARD, GIB);
	check_same_bytes(target + GUARD + GIB, zeros, GUARD);
	check_equal(ibv_dereg_mr(local), 0);
	check_equal(ibv_dereg_mr(remote), 0);
}

/* Names one region many times, so that every piece is valid. */
static void too_long(void)
{
	const int pieces = 16;
	__u32 piece = client.port.max_msg_sz / pieces;
	struct ibv_mr *mr = register_new(&client, piece + pieces);
	struct transfer t;

	setup.cap.max_send_sge = pieces;
	for (int op = 0; op < RC_OPCODE_COUNT; op++) {
		pair_connect();
		transfer_init(&t, rc_opcodes[op], 0);
		t.send.num_sge = pieces;
		for (int i = 0; i < pieces; i++)
			t.local[i] = (struct ibv_sge){ (uintptr_t)mr->addr,
						       piece, mr->lkey };
		t.local[0].length += client.port.max_msg_sz % pieces + 1;
		transfer_post(&t);
		transfer_send_ends(&t, IBV_WC_LOC_LEN_ERR);
	}
	check_equal(ibv_dereg_mr(mr), 0);
}

const struct test_case huge_cases[] = {
	CASE_WITH("send", one_gibibyte, IBV_WR_SEND),
	CASE_WITH("write", one_gibibyte, IBV_WR_RDMA_WRITE),
	CASE_WITH("read", one_gibibyte, IBV_WR_RDMA_READ),
	CASE(too_long),
	{},
};
