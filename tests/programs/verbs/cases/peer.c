// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Transfers to and from the kinds of memory that --memory names. */

#include <signal.h>

#include "kinds.h"

#define LENGTH 9000
#define PIECES 6

static struct host *const hosts[] = { &client, &server };

/* Puts each host's next piece shortly before the end of a chunk. */
static void approach_chunk_end(__u32 distance)
{
	for (int i = 0; i < 2; i++)
		hosts[i]->memory.taken =
			GPU_CHUNK - 80 - random_below(distance);
}

/* Every length of a copy's head and tail, at random alignments. */
static void short_lengths(void)
{
	pair_connect();
	for (__u32 length = 0; length < 160; length++) {
		approach_chunk_end(length / 2 + 1);
		transfer_run(rc_opcodes[length % RC_OPCODE_COUNT], length);
	}
}

static void across_chunks(void)
{
	pair_connect();
	for (int round = 0; round < 4; round++) {
		for (int i = 0; i < RC_OPCODE_COUNT; i++) {
			approach_chunk_end(2000);
			transfer_run(rc_opcodes[i], 2100 + random_below(3000));
		}
	}
	transfer_run_each_opcode(3 * GPU_CHUNK + 1);
}

static void datagrams(void)
{
	setup.type = IBV_QPT_UD;
	pair_connect();
	for (int round = 0; round < 16; round++) {
		approach_chunk_end(round * round + 1);
		transfer_run(IBV_WR_SEND, random_below(1024));
	}
}

/* Names a piece through a region of its own, which is at @base's page. */
static struct ibv_mr *rename_piece(struct host *host, struct ibv_sge *sge,
				   __u64 base)
{
	struct memory *memory = &host->memory;
	size_t offset = sge->addr - (uintptr_t)memory->bytes;
	struct span span = { offset, sge->length, base + offset };
	struct ibv_mr *mr;

	mr = check_made(memory->kind->try_register(memory, host->pd, span,
						   FULL_ACCESS));
	*sge = (struct ibv_sge){ span.iova, span.length, mr->lkey };
	return mr;
}

/* As programs do it: by the GPU's address, or by the offset in a dma-buf. */
static void inner_regions(void)
{
	pair_connect();
	for (int i = 0; i < 3 * RC_OPCODE_COUNT; i++) {
		struct transfer t, named;
		struct ibv_mr *mr[2];

		client.memory.taken = random_below(2 * GPU_CHUNK);
		server.memory.taken = random_below(2 * GPU_CHUNK);
		transfer_init(&t, rc_opcodes[i % RC_OPCODE_COUNT],
			      1 + random_below(GPU_CHUNK + LENGTH));
		named = t;
		named.send.sg_list = named.local;
		named.recv.sg_list = named.remote;
		mr[0] = rename_piece(&client, named.local,
				     (uintptr_t)client.memory.gpu_address);
		mr[1] = rename_piece(&server, named.remote,
				     (uintptr_t)server.memory.gpu_address);
		transfer_post(&named);
		transfer_complete(&t);
		memory_check();
		check_equal(ibv_dereg_mr(mr[0]), 0);
		check_equal(ibv_dereg_mr(mr[1]), 0);
	}
}

/* Every other piece is borrowed from the other host's memory. */
static void alternate(struct host *host, struct ibv_sge *sge, __u32 length,
		      const struct ibv_mr *borrowed)
{
	for (int i = 0; i < PIECES; i++) {
		__u32 part = i == PIECES - 1 ? length :
					       random_below(length / 2 + 1);

		sge[i] = memory_take(hosts[i % 2], part);
		if (hosts[i % 2] != host)
			sge[i].lkey = borrowed->lkey;
		length -= part;
	}
}

static struct ibv_mr *borrow(struct host *host, const struct memory *memory)
{
	return check_made(memory_try_register(
		host->pd, (uintptr_t)memory->bytes, memory->size, FULL_ACCESS));
}

static void mixed_list(void)
{
	struct ibv_mr *for_client, *for_server;

	setup.cap.max_send_sge = PIECES;
	setup.cap.max_recv_sge = PIECES;
	pair_connect();
	for_client = borrow(&client, &server.memory);
	for_server = borrow(&server, &client.memory);
	for (int i = 0; i < 6 * RC_OPCODE_COUNT; i++) {
		struct transfer t;

		transfer_init(&t, rc_opcodes[i % RC_OPCODE_COUNT],
			      random_below(i % 2 ? 200 : 40000));
		alternate(&client, t.local, t.length, for_client);
		t.send.num_sge = PIECES;
		if (transfer_is_send(&t)) {
			alternate(&server, t.remote, t.length, for_server);
			t.recv.num_sge = PIECES;
		}
		transfer_finish(&t);
	}
	check_equal(ibv_dereg_mr(for_client), 0);
	check_equal(ibv_dereg_mr(for_server), 0);
}

static void atomics(void)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_ATOMIC_FETCH_AND_ADD,
		IBV_WR_ATOMIC_CMP_AND_SWP,
		IBV_WR_ATOMIC_WRITE,
	};
	long long before = host_counter(&server, "io_atomics");

	setup.wr_api = true;
	pair_connect();
	for (int i = 0; i < 6; i++) {
		struct transfer t;

		transfer_init(&t, opcodes[i % 3], 8);
		/* The first comparison matches, and the second does not. */
		t.compare_add = *(__u64 *)pointer_to(t.remote[0].addr) + i / 3;
		transfer_finish(&t);
	}
	check_equal(host_counter(&server, "io_atomics") - before,
		    server.memory.kind->io ? 6 : 0);
}

static long long count_on_both(const char *name)
{
	return host_counter(&client, name) +
	       (client.device == server.device ? 0 :
						 host_counter(&server, name));
}

static long long count_repeats(void)
{
	return count_on_both("retransmitted_packets") + count_on_both("probes");
}

/* On a busy machine a packet may be sent again, which reads it again. */
static void copied_once(void)
{
	const long long length = 2 * GPU_CHUNK + 5;
	long long written = count_on_both("io_bytes_written");
	long long read = count_on_both("io_bytes_read");
	long long repeats = count_repeats();
	bool near = client.memory.kind->io, far = server.memory.kind->io;

	pair_connect();
	transfer_run_each_opcode(length);
	check_equal(count_on_both("io_bytes_written") - written,
		    length * (4 * far + near));
	read = count_on_both("io_bytes_read") - read -
	       length * (4 * near + far);
	repeats = count_repeats() - repeats;
	check(read >= 0 && read <= repeats * length,
	      "%lld more bytes were read, with %lld repeats", read, repeats);
}

static void show_chunks(const char *name, const struct memory *memory)
{
	struct gpu_layout layout = gpu_layout(memory);

	printf("%s:", name);
	for (size_t i = 0; i < memory->size / GPU_CHUNK; i++)
		printf(" %u", layout.chunk[i]);
	puts("");
}

static void announce_and_wait(const char *what)
{
	sigset_t go_on;

	sigemptyset(&go_on);
	sigaddset(&go_on, SIGCONT);
	sigprocmask(SIG_BLOCK, &go_on, NULL);
	puts(what);
	sigwaitinfo(&go_on, NULL);
}

/* Someone outside the guest fills the source, and judges the result. */
static void watched(void)
{
	struct transfer t;

	pair_connect();
	transfer_init(&t, IBV_WR_RDMA_WRITE, 0);
	t.length = setup.memory_size;
	t.local[0].addr = (uintptr_t)client.memory.bytes;
	t.local[0].length = t.length;
	t.remote[0].addr = (uintptr_t)server.memory.bytes;
	t.remote[0].length = t.length;
	show_chunks("source", &client.memory);
	show_chunks("destination", &server.memory);
	announce_and_wait("ready");
	transfer_post(&t);
	transfer_await_send(&t);
	announce_and_wait("written");
	memory_accept(t.local[0].addr, t.length);
	transfer_model(&t);
}

const struct test_case peer_cases[] = {
	CASE(short_lengths), CASE(across_chunks), CASE(datagrams),
	CASE(inner_regions), CASE(mixed_list),	  CASE(atomics),
	CASE(copied_once),   CASE(watched),	  {},
};
