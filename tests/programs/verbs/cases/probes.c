// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What registering the server's kind of memory costs, and what is refused. */

#include <unistd.h>
#include <sys/resource.h>

#include "kinds.h"

static struct memory *const memory = &server.memory;

static struct ibv_mr *try_all(int access)
{
	struct span all = { 0, memory->size, 0 };

	return memory->kind->try_register(memory, server.pd, all, access);
}

/* The server's memory, with no region yet. */
static void create_only(void)
{
	memory->size = setup.memory_size;
	memory->kind->create(memory);
}

static void destroy_only(void)
{
	memory->kind->destroy(memory);
	memory->bytes = NULL;
}

/* Libraries learn that dma-bufs are supported from which error they get. */
static void libraries(void)
{
	struct ibv_pd *pd = server.pd;

	/* UCX, then NCCL and libfabric. */
	check_refused(ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, -1,
					FULL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC),
		      EBADF);
	check_refused(ibv_reg_dmabuf_mr(pd, 0, 0, 0, -1, 0), EBADF);
	check_refused(ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, -1,
					IBV_ACCESS_LOCAL_WRITE),
		      EBADF);
}

static void bad_dmabuf_ranges(void)
{
	struct ibv_pd *pd = server.pd;
	size_t size = setup.memory_size;
	int fd;

	pair_connect();
	fd = memory->dmabuf;
	check_refused(ibv_reg_dmabuf_mr(pd, 0, 0, 0, fd, 0), EINVAL);
	check_refused(ibv_reg_dmabuf_mr(pd, 0, size + 1, 0, fd, 0), EINVAL);
	check_refused(ibv_reg_dmabuf_mr(pd, size, 1, 0, fd, 0), EINVAL);
	check_refused(ibv_reg_dmabuf_mr(pd, -1ULL * PAGE, 2 * PAGE, 0, fd, 0),
		      EINVAL);
	check_refused(ibv_reg_dmabuf_mr(pd, 0, PAGE, 0, STDOUT_FILENO, 0),
		      EINVAL);
	transfer_run_each_opcode(100);
}

static void past_the_end(void)
{
	struct span span = { setup.memory_size - PAGE, 2 * PAGE, 0 };

	pair_connect();
	check(!memory->kind->try_register(memory, server.pd, span, FULL_ACCESS),
	      "it was accepted");
}

static long pinned_bytes(void)
{
	return file_number("/proc/self/status", "VmPin:") * KIB;
}

static void accounting(void)
{
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };
	struct ibv_mr *mr;
	long before;

	create_only();
	before = pinned_bytes();
	limit.rlim_cur = before + memory->size * 3 / 2;
	check_equal(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	/* The limit does not bind root. */
	check_equal(seteuid(NOBODY), 0);
	mr = check_made(try_all(FULL_ACCESS));
	check_equal(pinned_bytes() - before, memory->size);
	check_refused(try_all(FULL_ACCESS), ENOMEM);
	check_equal(pinned_bytes() - before, memory->size);
	check_equal(ibv_dereg_mr(mr), 0);
	check_equal(pinned_bytes(), before);
	check_equal(seteuid(0), 0);
	destroy_only();
}

/* Whether or not it can be changed, the region goes on working. */
static void reregistration(void)
{
	struct transfer t;
	struct ibv_mr *mr;
	int failure;

	pair_connect();
	transfer_init(&t, IBV_WR_RDMA_READ, 3000);
	mr = memory_register(server.pd, t.remote, IBV_ACCESS_REMOTE_READ);
	failure = ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			       FULL_ACCESS);
	t.remote[0].lkey = mr->rkey;
	transfer_finish(&t);
	t.send.opcode = IBV_WR_RDMA_WRITE;
	memset(pointer_to(t.local[0].addr), 1, t.length);
	memory_accept(t.local[0].addr, t.length);
	if (failure)
		transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	else
		transfer_finish(&t);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void refused_with(int gpu_flags)
{
	long before = pinned_bytes();

	setup.gpu_flags = gpu_flags;
	create_only();
	check(!try_all(FULL_ACCESS), "it was accepted");
	check_equal(pinned_bytes(), before);
	destroy_only();
}

static void isolated_gpu(void)
{
	setup.gpu_flags = GPU_ISOLATED;
	pair_connect();
	transfer_run_each_opcode(GPU_CHUNK + 1);
}

const struct test_case probes_cases[] = {
	CASE(libraries),
	CASE(bad_dmabuf_ranges),
	CASE(past_the_end),
	CASE(accounting),
	CASE(reregistration),
	CASE(isolated_gpu),
	CASE_WITH("short_scatterlist", refused_with, GPU_SHORT),
	CASE_WITH("revoked_meanwhile", refused_with, GPU_FLEETING),
	/* For a link that has no PCI device to offer the exporter. */
	CASE_WITH("refused", refused_with, 0),
	{},
};
