// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * One operation as the first on a new QP, which knows nothing of its peer yet.
 * The messages are long enough to leave in batches.
 */

#include "harness.h"

static void first_operation(int opcode)
{
	pair_connect();
	transfer_run(opcode, 100 * KIB + 1);
	transfer_run(opcode, 20 * KIB);
}

const struct test_case fresh_cases[] = {
	CASE_WITH("send", first_operation, IBV_WR_SEND),
	CASE_WITH("write", first_operation, IBV_WR_RDMA_WRITE),
	CASE_WITH("read", first_operation, IBV_WR_RDMA_READ),
	{},
};
