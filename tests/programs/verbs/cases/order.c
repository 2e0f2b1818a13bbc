// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A thread on another CPU polls on a WRITE's bytes while they are placed.
 *
 * Every word of WRITE number n holds n. The reader goes through a block from its
 * end to its start, so a word that is older than the one after it was stored late.
 */

#include <pthread.h>
#include <sched.h>

#include "harness.h"

#define SHORT_WRITE 512
#define BLOCK 128
#define WORD sizeof(__u64)
#define WRITES 2000

#define RETURN_CAPS 1
#define ALIGNED_128_BYTES 2

struct watch {
	const __u64 *words;
	size_t length;
	pthread_barrier_t started;
	bool over;
};

static void check_descending(const __u64 *words, size_t count, size_t block)
{
	__u64 later = 0;

	for (size_t i = count; i--;) {
		__u64 word = __atomic_load_n(&words[i], __ATOMIC_ACQUIRE);

		check(word >= later,
		      "word %zu is of WRITE %llu, and the next of WRITE %llu",
		      i, word, later);
		later = block && !((uintptr_t)&words[i] % block) ? 0 : word;
	}
}

static void keep_to_cpu(int number)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(number, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		skip("it needs two CPUs");
}

static void *poll_words(void *argument)
{
	struct watch *watch = argument;
	size_t block = watch->length > SHORT_WRITE ? BLOCK : 0;

	keep_to_cpu(1);
	pthread_barrier_wait(&watch->started);
	while (!__atomic_load_n(&watch->over, __ATOMIC_RELAXED))
		check_descending(watch->words, watch->length / WORD, block);
	return NULL;
}

/* memcpy() chooses its direction by the addresses' low bytes, so they vary. */
static void write_number(struct transfer *t, __u64 sources, __u64 number)
{
	__u64 *words;

	t->local[0].addr = sources + random_below(256 / WORD) * WORD;
	words = pointer_to(t->local[0].addr);
	for (size_t i = 0; i < t->length / WORD; i++)
		words[i] = number;
	transfer_post(t);
	transfer_await_send(t);
}

static void watch_writes(__u32 length, __u32 offset)
{
	struct watch watch = { .length = length };
	struct ibv_sge source, target;
	struct transfer t;
	pthread_t reader;

	snprintf(activity, sizeof(activity), "%u bytes at offset %u", length,
		 offset);
	transfer_init(&t, IBV_WR_RDMA_WRITE, length);
	source = memory_take(&client, length + 256 + WORD);
	target = memory_take(&server, length + 512);
	t.remote[0].addr = (target.addr | 255) + 1 + offset;
	watch.words = memset(pointer_to(t.remote[0].addr), 0, length);

	pthread_barrier_init(&watch.started, NULL, 2);
	check_equal(pthread_create(&reader, NULL, poll_words, &watch), 0);
	pthread_barrier_wait(&watch.started);
	for (__u64 number = 1; number <= WRITES; number++)
		write_number(&t, (source.addr | (WORD - 1)) + 1, number);
	__atomic_store_n(&watch.over, true, __ATOMIC_RELAXED);
	check_equal(pthread_join(reader, NULL), 0);
	check_same_bytes((const __u8 *)watch.words, pointer_to(t.local[0].addr),
			 length);
	memory_accept(source.addr, source.length);
	memory_accept(target.addr, target.length);
}

static void ascending(int length)
{
	keep_to_cpu(0);
	pair_connect();
	watch_writes(length, 192);
	watch_writes(length, 72);
}

static void check_answer(enum ibv_wr_opcode opcode, int capabilities)
{
	check_equal(ibv_query_qp_data_in_order(server.qp, opcode, RETURN_CAPS),
		    capabilities);
	check_equal(ibv_query_qp_data_in_order(server.qp, opcode, 0), 0);
}

/* Elsewhere than on x86, libibverbs answers by itself. */
static void query(int type)
{
#ifdef __x86_64__
	int of_writes = type == IBV_QPT_UD ? 0 : ALIGNED_128_BYTES;
#else
	int of_writes = 0;
#endif

	setup.type = type;
	pair_connect();
	check_answer(IBV_WR_RDMA_WRITE, of_writes);
	check_answer(IBV_WR_RDMA_READ, 0);
	check_answer(IBV_WR_SEND, 0);
}

const struct test_case order_cases[] = {
	CASE_WITH("one_entry", ascending, 64),
	CASE_WITH("eight_entries", ascending, SHORT_WRITE),
	CASE_WITH("blocks", ascending, 1000),
	CASE_WITH("packets", ascending, 4600),
	CASE_WITH("query_rc", query, IBV_QPT_RC),
	CASE_WITH("query_uc", query, IBV_QPT_UC),
	CASE_WITH("query_xrc", query, IBV_QPT_XRC_SEND),
	CASE_WITH("query_ud", query, IBV_QPT_UD),
	{},
};
