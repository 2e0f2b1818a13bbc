// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * libsroce-dio with CUDA's pointers, on threads that have no current context.
 * It prints how many bytes it moved, and the library's account of them.
 */

#include <err.h>
#include <inttypes.h>
#include <sroce-dio.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

#define BATCH 12
/* The buffer begins and ends inside pages of its allocation. */
#define BUFFER_SIZE (MEMORY_SIZE - 2 * RIG_MARGIN)

#define MUST(call) must(call, #call)

static struct rig rig;
static struct sroce_dio *dio;
static struct sroce_dio_file *file; /* NULL for a namespace */
static struct sroce_dio_buffer *buffer;

static int64_t must(int64_t result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, sroce_dio_last_error());
	return result;
}

static int64_t transfer(bool writes, struct range range)
{
	size_t from = range.in_memory - RIG_MARGIN;
	size_t at = range.in_file, length = range.length;

	if (file && writes)
		return sroce_dio_pwrite(file, buffer, from, at, length);
	if (file)
		return sroce_dio_pread(file, buffer, from, at, length);
	if (writes)
		MUST(sroce_dio_write(dio, buffer, from, at, length));
	else
		MUST(sroce_dio_read(dio, buffer, from, at, length));
	return length;
}

static void test_ranges(bool writes)
{
	for (size_t i = 0; i < ARRAY_SIZE(rig_ranges); i++) {
		rig_scramble_memory(&rig);
		EXPECT(MUST(transfer(writes, rig_ranges[i])),
		       rig_model(&rig, writes, rig_ranges[i]));
		rig_check(&rig);
	}
}

/* Reads and writes alternate. */
static void test_batch(void)
{
	struct sroce_dio_request requests[BATCH];
	struct sroce_dio_completion done[BATCH];

	rig_scramble_memory(&rig);
	for (unsigned int i = 0; i < BATCH; i++) {
		struct range range = rig_slice(i, BATCH);

		requests[i] = (struct sroce_dio_request){
			.tag = i,
			.operation = i % 2 ? SROCE_DIO_WRITE : SROCE_DIO_READ,
			.buffer = buffer,
			.buffer_offset = range.in_memory - RIG_MARGIN,
			.offset = range.in_file,
			.length = range.length,
			.file = file,
		};
	}
	MUST(sroce_dio_submit(dio, requests, sizeof(*requests), BATCH));
	EXPECT(sroce_dio_wait(dio, done, sizeof(*done), BATCH, BATCH, -1),
	       BATCH);
	for (unsigned int i = 0; i < BATCH; i++) {
		MUST(done[i].status);
		EXPECT(done[i].length,
		       rig_model(&rig, done[i].tag % 2,
				 rig_slice(done[i].tag, BATCH)));
	}
	rig_check(&rig);
}

/* Out to the host, back to another place, and within the buffer. */
static void test_copies(void)
{
	char *model = rig.memory_model + RIG_MARGIN;
	struct sroce_dio_buffer *host;
	static char bytes[300001];

	MUST(sroce_dio_register(dio, bytes, sizeof(bytes), 0, &host));
	MUST(sroce_dio_copy(dio, host, 0, buffer, 77, sizeof(bytes)));
	EXPECT(memcmp(bytes, model + 77, sizeof(bytes)), 0);
	MUST(sroce_dio_copy(dio, buffer, 400003, host, 0, sizeof(bytes)));
	memcpy(model + 400003, bytes, sizeof(bytes));
	rig_check(&rig);
	MUST(sroce_dio_copy(dio, buffer, 900001, buffer, 5, sizeof(bytes)));
	memcpy(model + 900001, model + 5, sizeof(bytes));
	rig_check(&rig);
	MUST(sroce_dio_deregister(host));
}

/* Without it, CUDA's earlier copies might land after the device's writes. */
static void test_sync_memops(void)
{
	CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;
	unsigned int is_set;
	void *value = &is_set;

	EXPECT(cuPointerGetAttributes(1, &attribute, &value,
				      (uintptr_t)rig.memory),
	       0);
	EXPECT(is_set, true);
}

static void print_stats(void)
{
	struct sroce_dio_stats stats;

	MUST(sroce_dio_get_stats(dio, &stats, sizeof(stats)));
	printf("moved %zu direct %" PRIu64 " bounced %" PRIu64
	       " staged %" PRIu64 "\n",
	       rig.moved, stats.direct_bytes, stats.bounced_bytes,
	       stats.staged_bytes);
}

/* @target is an address and an NQN, or empty. */
static void open_handle(char **target)
{
	struct sroce_dio_options options = {};

	if (*target) {
		options.address = target[0];
		options.subsystem_nqn = target[1];
		MUST(sroce_dio_open(&options, sizeof(options), &dio));
	} else {
		MUST(sroce_dio_open_files(&options, sizeof(options), &dio));
		MUST(sroce_dio_file_open(dio, rig.fd, 0, &file));
	}
}

int main(int argc, char **argv)
{
	if (argc != 4 && argc != 6)
		errx(2,
		     "usage: sroce-dio-cuda-test KIND PATH BACKING [ADDRESS NQN]");
	rig_open(&rig, argv + 1);
	open_handle(argv + 4);
	MUST(sroce_dio_register(dio, rig.memory + RIG_MARGIN, BUFFER_SIZE, 0,
				&buffer));
	if (!strcmp(rig.kind, "device"))
		test_sync_memops();
	test_ranges(false);
	test_ranges(true);
	test_batch();
	print_stats();
	test_copies();
	sroce_dio_close(dio);
	rig_close(&rig);
	return 0;
}
