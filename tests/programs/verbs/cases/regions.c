// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Ways to register memory, and to change a registration. */

#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "harness.h"

#define LENGTH 9000
#define HUGE_PAGE (2 * MIB)

static struct ibv_sge piece;

static struct ibv_mr *begin(int access)
{
	pair_connect();
	piece = memory_take(&server, LENGTH);
	return memory_register(server.pd, &piece, access);
}

static void expect(enum ibv_wr_opcode opcode, __u32 rkey, bool allowed)
{
	struct transfer t;

	transfer_init(&t, opcode, LENGTH);
	t.remote[0] = piece;
	t.remote[0].lkey = rkey;
	if (allowed) {
		transfer_finish(&t);
		return;
	}
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	pair_connect();
}

static void rereg_translation(void)
{
	struct ibv_mr *mr = begin(FULL_ACCESS);
	struct ibv_sge old = piece, new = memory_take(&server, LENGTH);

	expect(IBV_WR_RDMA_WRITE, mr->rkey, true);
	check_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
				 pointer_to(new.addr), LENGTH, 0),
		    0);
	piece = new;
	expect(IBV_WR_RDMA_WRITE, mr->rkey, true);
	piece = old;
	expect(IBV_WR_RDMA_WRITE, mr->rkey, false);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void rereg_pd(void)
{
	struct ibv_pd *other = check_made(ibv_alloc_pd(server.context));
	struct ibv_mr *mr = begin(FULL_ACCESS);

	check_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, other, NULL, 0, 0),
		    0);
	expect(IBV_WR_RDMA_WRITE, mr->rkey, false);
	check_equal(ibv_dealloc_pd(other), EBUSY);
	check_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_PD, server.pd, NULL, 0,
				 0),
		    0);
	check_equal(ibv_dealloc_pd(other), 0);
	expect(IBV_WR_RDMA_WRITE, mr->rkey, true);
	check_equal(ibv_dereg_mr(mr), 0);
}

static int change_access(struct ibv_mr *mr, int access)
{
	return ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			    access);
}

/* The first change needs the pages pinned again, for writing. */
static void rereg_access(void)
{
	struct ibv_mr *mr = begin(IBV_ACCESS_REMOTE_READ);

	expect(IBV_WR_RDMA_WRITE, mr->rkey, false);
	check_equal(change_access(mr, FULL_ACCESS), 0);
	expect(IBV_WR_RDMA_WRITE, mr->rkey, true);
	check_equal(change_access(mr, IBV_ACCESS_REMOTE_READ), 0);
	expect(IBV_WR_RDMA_READ, mr->rkey, true);
	expect(IBV_WR_RDMA_WRITE, mr->rkey, false);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void rereg_failure_changes_nothing(void)
{
	struct ibv_mr *mr = begin(FULL_ACCESS);
	void *closed = memory_map(PAGE);

	check_equal(mprotect(closed, PAGE, PROT_NONE), 0);
	check_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, NULL,
				 closed, PAGE, 0),
		    IBV_REREG_MR_ERR_CMD);
	expect(IBV_WR_RDMA_WRITE, mr->rkey, true);
	check_equal(ibv_dereg_mr(mr), 0);
}

/* The core demands that an iova has the address's offset in its page. */
static struct ibv_mr *move_to(struct host *host, struct ibv_sge *sge,
			      __u64 base)
{
	__u64 iova = base + sge->addr % PAGE;
	struct ibv_mr *mr =
		check_made(ibv_reg_mr_iova(host->pd, pointer_to(sge->addr),
					   sge->length, iova, FULL_ACCESS));

	sge->addr = iova;
	sge->lkey = mr->lkey;
	return mr;
}

static void iova(void)
{
	struct ibv_mr *local, *remote;
	struct transfer t, real;

	pair_connect();
	for (int i = 0; i < RC_OPCODE_COUNT; i++) {
		transfer_init(&t, rc_opcodes[i], LENGTH);
		real = t;
		local = move_to(&client, t.local, 0);
		remote = move_to(&server, t.remote, 0xfedc000000000000);
		if (!transfer_is_send(&t))
			t.remote[0].lkey = remote->rkey;
		transfer_post(&t);
		transfer_complete(&real);
		memory_check();
		if (i == RC_OPCODE_COUNT - 1) {
			t.remote[0].addr = real.remote[0].addr;
			transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
		}
		check_equal(ibv_dereg_mr(local), 0);
		check_equal(ibv_dereg_mr(remote), 0);
	}
}

/* This needs four huge pages, as from vm.nr_overcommit_hugepages. */
static void huge_pages(void)
{
	if (access("/proc/sys/vm/nr_hugepages", F_OK))
		skip("this kernel has no huge pages");
	setup.map_flags = MAP_HUGETLB;
	setup.memory_size = 2 * HUGE_PAGE;
	pair_connect();
	for (int i = 0; i < RC_OPCODE_COUNT; i++) {
		client.memory.taken = HUGE_PAGE - LENGTH / 3;
		server.memory.taken = HUGE_PAGE - LENGTH / 2;
		transfer_run(rc_opcodes[i], LENGTH);
	}
}

/* The parent's pages stay the device's, and the child's are its own. */
static void forked(void)
{
	int gate[2], status;
	pid_t child;
	char byte;

	pair_connect();
	check_equal(pipe(gate), 0);
	child = fork();
	if (!child) {
		close(gate[1]);
		_exit(read(gate[0], &byte, 1) ||
		      memcmp(server.memory.bytes, server.memory.model,
			     server.memory.size));
	}
	transfer_run_each_opcode(LENGTH);
	close(gate[1]);
	check_equal(waitpid(child, &status, 0), child);
	check_equal(status, 0);
	transfer_run_each_opcode(LENGTH);
}

const struct test_case regions_cases[] = {
	CASE(rereg_translation),
	CASE(rereg_pd),
	CASE(rereg_access),
	CASE(rereg_failure_changes_nothing),
	CASE(iova),
	CASE(huge_pages),
	CASE(forked),
	{},
};
