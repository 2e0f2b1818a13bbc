// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Explicit on-demand paging: both hosts' memory is registered unpinned. */

#include <signal.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"

#define LENGTH (5 * PAGE + 1)
#define DEPTH 8

static void connect_on_demand(enum ibv_qp_type type)
{
	if (!host_pages_on_demand(&server))
		skip("this kernel has no on-demand paging");
	setup.type = type;
	setup.mr_access = FULL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC |
			  IBV_ACCESS_ON_DEMAND;
	pair_connect();
}

static long long faults(const struct host *host)
{
	return host_counter(host, "page_faults");
}

/* Maps a file over a host's memory, or for -1 pages that nobody has touched. */
static void remap(struct host *host, int fd)
{
	struct memory *memory = &host->memory;
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;

	check(mmap(memory->bytes, memory->size, PROT_READ | PROT_WRITE,
		   MAP_FIXED | flags, fd, 0) != MAP_FAILED,
	      "mmap failed");
	if (fd < 0)
		memset(memory->model, 0, memory->size);
}

static void discard(struct host *host)
{
	check_equal(madvise(host->memory.bytes, host->memory.size,
			    MADV_DONTNEED),
		    0);
}

/* Once with each host's side absent, be it the source or the destination. */
static void run_untouched(enum ibv_wr_opcode opcode, __u32 length)
{
	for (int side = 0; side < 2; side++) {
		struct host *host = side ? &server : &client;
		long long before = faults(host);
		struct transfer t;

		transfer_init(&t, opcode, length);
		remap(host, -1);
		transfer_finish(&t);
		/* An atomic write carries its data in the request. */
		if (side || opcode != IBV_WR_ATOMIC_WRITE)
			check(faults(host) > before, "no fault was counted");
	}
}

static void untouched(int type)
{
	setup.wr_api = true;
	connect_on_demand(type);
	if (type == IBV_QPT_UD || type == IBV_QPT_UC) {
		run_untouched(IBV_WR_SEND, type == IBV_QPT_UD ? 1000 : LENGTH);
		if (type == IBV_QPT_UC)
			run_untouched(IBV_WR_RDMA_WRITE_WITH_IMM, LENGTH);
		return;
	}
	for (int i = 0; i < RC_OPCODE_COUNT; i++)
		run_untouched(rc_opcodes[i], LENGTH);
	run_untouched(IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	run_untouched(IBV_WR_ATOMIC_CMP_AND_SWP, 8);
	run_untouched(IBV_WR_ATOMIC_WRITE, 8);
}

/* Reading maps the shared page of zeroes, which a write must not reach. */
static void write_after_read(void)
{
	struct transfer read, write;

	connect_on_demand(IBV_QPT_RC);
	transfer_init(&read, IBV_WR_RDMA_READ, LENGTH);
	transfer_init(&write, IBV_WR_RDMA_WRITE, LENGTH);
	write.remote[0] = read.remote[0];
	for (int round = 0; round < 2; round++) {
		discard(&server);
		memset(server.memory.model, 0, server.memory.size);
		transfer_finish(&read);
		transfer_finish(&write);
		check_same_bytes(server.memory.bytes, server.memory.model,
				 server.memory.size);
	}
}

/* A file keeps the bytes while its pages are taken from under the device. */
static int back_with_file(struct host *host)
{
	int fd = memfd_create("memory", 0);

	check_equal(write(fd, host->memory.model, host->memory.size),
		    host->memory.size);
	remap(host, fd);
	return fd;
}

static void unmapped_under_traffic(void)
{
	static struct transfer t[DEPTH];
	struct host *hosts[] = { &client, &server };
	long long before;
	int files[2];

	setup.memory_size = MIB;
	connect_on_demand(IBV_QPT_RC);
	before = faults(&server);
	files[0] = back_with_file(&client);
	files[1] = back_with_file(&server);
	for (int round = 0; round < 8; round++) {
		for (int i = 0; i < DEPTH; i++) {
			if (i % 4 == 3)
				transfer_init(&t[i],
					      IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
			else
				transfer_init(&t[i],
					      rc_opcodes[random_below(
						      RC_OPCODE_COUNT)],
					      random_below(100 * KIB));
		}
		for (int i = 0; i < DEPTH; i++)
			transfer_post(&t[i]);
		for (int i = 0; i < DEPTH; i++) {
			discard(hosts[i % 2]);
			remap(hosts[!(i % 2)], files[!(i % 2)]);
			transfer_complete(&t[i]);
		}
		memory_check();
	}
	check(faults(&server) - before >= 8, "too few faults");
}

static void expect_error(enum ibv_wr_opcode opcode, struct host *host,
			 int protection, enum ibv_wc_status status)
{
	void *page = memory_map(PAGE);
	struct ibv_mr *mr =
		check_made(ibv_reg_mr(host->pd, page, PAGE, setup.mr_access));
	struct ibv_sge hole = { (uintptr_t)page, 8, mr->lkey };
	struct transfer t;

	pair_connect();
	transfer_init(&t, opcode, 8);
	*(host == &client ? t.local : t.remote) = hole;
	if (protection == PROT_NONE)
		check_equal(munmap(page, PAGE), 0);
	else
		check_equal(mprotect(page, PAGE, protection), 0);
	transfer_refused(&t, status);
	check_equal(ibv_dereg_mr(mr), 0);
}

static void unusable(int protection)
{
	connect_on_demand(IBV_QPT_RC);
	expect_error(IBV_WR_RDMA_WRITE, &server, protection,
		     IBV_WC_REM_ACCESS_ERR);
	expect_error(IBV_WR_ATOMIC_FETCH_AND_ADD, &server, protection,
		     IBV_WC_REM_ACCESS_ERR);
	expect_error(IBV_WR_SEND, &server, protection, IBV_WC_REM_OP_ERR);
	expect_error(IBV_WR_RDMA_READ, &client, protection,
		     IBV_WC_LOC_PROT_ERR);
	if (protection != PROT_NONE)
		return;
	expect_error(IBV_WR_RDMA_READ, &server, protection,
		     IBV_WC_REM_ACCESS_ERR);
	expect_error(IBV_WR_SEND, &client, protection, IBV_WC_LOC_PROT_ERR);
}

/* Such pages are absent from the kernel's own map. */
static void secret_memory(void)
{
	int fd = syscall(SYS_memfd_secret, 0);
	struct transfer t;

	if (fd < 0)
		skip("this kernel has no secret memory");
	connect_on_demand(IBV_QPT_RC);
	check_equal(ftruncate(fd, server.memory.size), 0);
	transfer_init(&t, IBV_WR_RDMA_READ, LENGTH);
	remap(&server, fd);
	memcpy(server.memory.bytes, server.memory.model, server.memory.size);
	transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
}

static int advise(struct host *host, bool write, struct ibv_sge piece)
{
	return ibv_advise_mr(host->pd,
			     write ? IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE :
				     IBV_ADVISE_MR_ADVICE_PREFETCH,
			     IBV_ADVISE_MR_FLAG_FLUSH, &piece, 1);
}

static void prefetch(void)
{
	struct transfer t;
	long long before;

	connect_on_demand(IBV_QPT_RC);
	transfer_init(&t, IBV_WR_SEND, LENGTH);
	remap(&server, -1);
	before = faults(&client) + faults(&server);
	check_equal(advise(&client, false, t.local[0]), 0);
	check_equal(advise(&server, true, t.remote[0]), 0);
	transfer_finish(&t);
	check_equal(faults(&client) + faults(&server), before);

	t.local[0].length = client.memory.size;
	check_equal(advise(&client, false, t.local[0]), EFAULT);
	t.remote[0].lkey ^= 1;
	check(advise(&server, false, t.remote[0]), "a wrong key was accepted");
}

static _Noreturn void prefetch_for_hours(void)
{
	static struct ibv_sge list[4000];
	struct ibv_mr *mr;

	hosts_swap();
	mr = check_made(ibv_reg_mr(client.pd, memory_map(GIB), GIB,
				   IBV_ACCESS_ON_DEMAND));
	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] =
			(struct ibv_sge){ (uintptr_t)mr->addr, GIB, mr->lkey };
	ualarm(100000, 0);
	exit(ibv_advise_mr(client.pd, IBV_ADVISE_MR_ADVICE_PREFETCH,
			   IBV_ADVISE_MR_FLAG_FLUSH, list, ARRAY_SIZE(list)));
}

static void prefetch_can_be_killed(void)
{
	double since = seconds_now();
	pid_t child;
	int status;

	connect_on_demand(IBV_QPT_RC);
	child = fork();
	if (!child)
		prefetch_for_hours();
	while (waitpid(child, &status, WNOHANG) != child)
		keep_waiting(since, "the prefetch to end");
	check_equal(status, SIGALRM);
}

static void implicit_is_refused(void)
{
	connect_on_demand(IBV_QPT_RC);
	check(!ibv_reg_mr(client.pd, NULL, SIZE_MAX, setup.mr_access),
	      "it was accepted");
	check_equal(errno, EOPNOTSUPP);
}

const struct test_case paging_cases[] = {
	CASE_WITH("untouched_rc", untouched, IBV_QPT_RC),
	CASE_WITH("untouched_uc", untouched, IBV_QPT_UC),
	CASE_WITH("untouched_ud", untouched, IBV_QPT_UD),
	CASE_WITH("untouched_xrc", untouched, IBV_QPT_XRC_SEND),
	CASE(write_after_read),
	CASE(unmapped_under_traffic),
	CASE_WITH("unmapped", unusable, PROT_NONE),
	CASE_WITH("read_only", unusable, PROT_READ),
	CASE(secret_memory),
	CASE(prefetch),
	CASE(prefetch_can_be_killed),
	CASE(implicit_is_refused),
	{},
};
