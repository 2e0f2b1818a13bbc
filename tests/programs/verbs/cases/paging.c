// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* On-demand paging: both hosts' memory is registered unpinned. */

#include <pthread.h>
#include <signal.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "harness.h"

#define LENGTH (5 * PAGE + 1)
#define DEPTH 8

/* Whether each host has one region for the whole address space. */
static bool implicit;

static void register_everything(struct host *host)
{
	check_equal(ibv_dereg_mr(host->memory.mr), 0);
	host->memory.mr = check_made(
		ibv_reg_mr(host->pd, NULL, SIZE_MAX, setup.mr_access));
}

static void connect_on_demand(enum ibv_qp_type type)
{
	if (!host_pages_on_demand(&server))
		skip("this kernel has no on-demand paging");
	setup.type = type;
	setup.mr_access = FULL_ACCESS | IBV_ACCESS_REMOTE_ATOMIC |
			  IBV_ACCESS_ON_DEMAND;
	pair_connect();
	if (implicit) {
		register_everything(&client);
		register_everything(&server);
	}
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
	struct ibv_mr *mr = check_made(
		ibv_reg_mr(host->pd, implicit ? NULL : page,
			   implicit ? SIZE_MAX : PAGE, setup.mr_access));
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

static void implicit_untouched(int type)
{
	implicit = true;
	untouched(type);
}

static void implicit_unusable(int protection)
{
	implicit = true;
	unusable(protection);
}

static void implicit_unmapped_under_traffic(void)
{
	implicit = true;
	unmapped_under_traffic();
}

/* The kernel's addresses, and those where rounding up to a page wraps. */
static void implicit_ends_with_user_space(void)
{
	static const __u64 addresses[] = {
		0,     1ULL << 56, 0xffff888000001000, 0xffffffff81000000,
		-PAGE, -16,
	};
	struct transfer t;

	implicit = true;
	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		struct ibv_sge piece;

		connect_on_demand(IBV_QPT_RC);
		piece = (struct ibv_sge){ addresses[i], 8,
					  server.memory.mr->rkey };
		check_equal(advise(&server, false, piece), EFAULT);
		transfer_init(&t, IBV_WR_RDMA_READ, piece.length);
		t.remote[0] = piece;
		transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
	}
}

static void *map_and_unmap(void *stop)
{
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
		munmap(memset(memory_map(PAGE), 1, PAGE), PAGE);
	return NULL;
}

/* Any change to the address space makes a fault in progress start again. */
static void implicit_beside_busy_allocator(void)
{
	bool stop = false;
	pthread_t thread;

	implicit = true;
	connect_on_demand(IBV_QPT_RC);
	check_equal(pthread_create(&thread, NULL, map_and_unmap, &stop), 0);
	for (int i = 0; i < RC_OPCODE_COUNT; i++)
		run_untouched(rc_opcodes[i], 100 * KIB);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	check_equal(pthread_join(thread, NULL), 0);
}

static void implicit_needs_on_demand(void)
{
	struct ibv_mr *mr;

	implicit = true;
	connect_on_demand(IBV_QPT_RC);
	mr = server.memory.mr;
	check_refused(ibv_reg_mr(server.pd, NULL, SIZE_MAX, FULL_ACCESS),
		      EINVAL);
	check_refused(ibv_reg_mr_iova2(server.pd, NULL, SIZE_MAX, 1,
				       setup.mr_access),
		      EINVAL);
	check(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			   FULL_ACCESS),
	      "the address space was pinned");
	check_equal(errno, EINVAL);
	transfer_run(IBV_WR_RDMA_WRITE, LENGTH);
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
	CASE_WITH("implicit_rc", implicit_untouched, IBV_QPT_RC),
	CASE_WITH("implicit_ud", implicit_untouched, IBV_QPT_UD),
	CASE_WITH("implicit_unmapped", implicit_unusable, PROT_NONE),
	CASE_WITH("implicit_read_only", implicit_unusable, PROT_READ),
	CASE(implicit_unmapped_under_traffic),
	CASE(implicit_ends_with_user_space),
	CASE(implicit_beside_busy_allocator),
	CASE(implicit_needs_on_demand),
	{},
};
