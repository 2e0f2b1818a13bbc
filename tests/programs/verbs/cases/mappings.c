// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A registered mapping of a BAR gives no more than the mapping still does. */

#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "kinds.h"

#define LENGTH 3000

/* The second chunk of the mapping that the server has registered. */
static __u8 *connect_to_chunk(void)
{
	pair_connect();
	transfer_run_each_opcode(3 * GPU_CHUNK);
	return server.memory.gpu_address + GPU_CHUNK;
}

static void expect(enum ibv_wr_opcode opcode, bool allowed)
{
	struct transfer t;

	pair_connect();
	server.memory.taken = GPU_CHUNK;
	transfer_init(&t, opcode, LENGTH);
	if (allowed)
		transfer_finish(&t);
	else
		transfer_refused(&t, IBV_WC_REM_ACCESS_ERR);
}

static void expect_closed(void)
{
	expect(IBV_WR_RDMA_WRITE, false);
	expect(IBV_WR_RDMA_READ, false);
}

static struct ibv_mr *try_all(int access)
{
	return memory_try_register(server.pd, (uintptr_t)server.memory.bytes,
				   server.memory.size, access);
}

static void partly_unmapped(void)
{
	check_equal(munmap(connect_to_chunk(), PAGE), 0);
	check(!try_all(FULL_ACCESS), "a range with a hole was accepted");
	expect_closed();
}

static void replaced_by_ram(void)
{
	__u8 *chunk = connect_to_chunk();
	__u8 *zeroes = memory_map(GPU_CHUNK);

	check(mmap(chunk, GPU_CHUNK, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1,
		   0) == chunk,
	      "mmap failed");
	expect_closed();
	check_same_bytes(chunk, zeroes, GPU_CHUNK);
}

/* The new owner of the addresses has given nobody a key. */
static void replaced_by_device(void)
{
	connect_to_chunk();
	gpu_map(&server.memory, server.memory.gpu_address);
	expect_closed();
}

static void moved_away(void)
{
	void *elsewhere = memory_map(GPU_CHUNK);

	check(mremap(connect_to_chunk(), GPU_CHUNK, GPU_CHUNK,
		     MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) == elsewhere,
	      "mremap failed");
	expect_closed();
}

static void read_only(void)
{
	struct ibv_mr *mr;

	check_equal(mprotect(connect_to_chunk(), GPU_CHUNK, PROT_READ), 0);
	expect(IBV_WR_RDMA_WRITE, false);
	check(!try_all(FULL_ACCESS), "it was registered for writing");
	mr = check_made(try_all(IBV_ACCESS_REMOTE_READ));
	check(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0,
			   FULL_ACCESS),
	      "it was made writable");
	check_equal(ibv_dereg_mr(server.memory.mr), 0);
	server.memory.mr = mr;
	expect(IBV_WR_RDMA_READ, true);
}

static void survives_fork(void)
{
	pid_t child;

	connect_to_chunk();
	child = fork();
	if (!child)
		_exit(0);
	check_equal(waitpid(child, NULL, 0), child);
	expect(IBV_WR_RDMA_WRITE, true);
}

/* Checkpointing tools do this to a process, and it flushes every mapping. */
static void survives_clear_refs(void)
{
	int fd = open_or_fail("/proc/self/clear_refs");

	connect_to_chunk();
	check_equal(write(fd, "4", 1), 1);
	expect(IBV_WR_RDMA_WRITE, true);
}

const struct test_case mappings_cases[] = {
	CASE(partly_unmapped),	   CASE(replaced_by_ram),
	CASE(replaced_by_device),  CASE(moved_away),
	CASE(read_only),	   CASE(survives_fork),
	CASE(survives_clear_refs), {},
};
