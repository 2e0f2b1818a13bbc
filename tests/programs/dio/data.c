// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every byte goes where it should, and no other changes. */

#include "rig.h"

#define BATCH 200

static uint64_t bytes_in_whole_blocks(uint64_t block, uint64_t offset,
				      uint64_t length)
{
	uint64_t first = (offset + block - 1) / block;
	uint64_t end = (offset + length) / block;

	return end > first ? (end - first) * block : 0;
}

static void transfer(struct rig *rig, uint32_t operation,
		     uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	struct sroce_dio_request request =
		rig_request(rig, operation, buffer_offset, offset, length);
	uint64_t direct =
		bytes_in_whole_blocks(rig->info.block_size, offset, length);
	struct sroce_dio_stats before = rig_stats(rig);

	EXPECT((operation == SROCE_DIO_READ ? sroce_dio_read : sroce_dio_write)(
		       rig->dio, rig->buffer, buffer_offset, offset, length),
	       0);
	CHECK(!memcmp(rig->bytes + buffer_offset, rig->disk + offset, length));
	EXPECT(rig_stats(rig).direct_bytes - before.direct_bytes, direct);
	EXPECT(rig_stats(rig).bounced_bytes - before.bounced_bytes,
	       length - direct);
	rig_model(rig, &request);
}

static void transfer_each_shape(struct rig *rig, uint32_t operation)
{
	const uint64_t block = rig->info.block_size;
	const uint64_t skips[] = { 0, 1, block / 2, block - 1 };
	const uint64_t lengths[] = {
		0,     1,	  block / 2, block - 1,
		block, block + 1, 2 * block, 5 * block - 1
	};
	/* Each has places of its own, so that none hides another's fault. */
	uint64_t place = operation == SROCE_DIO_READ ? 0 : BUFFER_SIZE / 2;

	for (size_t i = 0; i < ARRAY_SIZE(skips); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(lengths); j++) {
			transfer(rig, operation, place + j + i,
				 place + skips[i], lengths[j]);
			place += 8 * block;
		}
	}
}

void test_alignments(struct rig *rig)
{
	uint64_t most = rig->info.max_transfer, commands;

	transfer_each_shape(rig, SROCE_DIO_READ);
	transfer_each_shape(rig, SROCE_DIO_WRITE);
	rig_check(rig);

	/* The last bytes of both */
	transfer(rig, SROCE_DIO_WRITE, BUFFER_SIZE - 3, rig->info.size - 3, 3);
	transfer(rig, SROCE_DIO_READ, BUFFER_SIZE - 9, rig->info.size - 9, 9);

	/* A head, two commands of whole blocks, and a tail */
	CHECK(2 * most < BUFFER_SIZE);
	commands = rig_stats(rig).commands;
	transfer(rig, SROCE_DIO_READ, 7, 5, most + 3 * rig->info.block_size);
	EXPECT(rig_stats(rig).commands - commands, 4);
	rig_check(rig);
	transfer(rig, SROCE_DIO_WRITE, MIB + 1, 11, most + 70000);
	EXPECT(sroce_dio_flush(rig->dio), 0);
}

/* The result must be that of running the requests one by one. */
static void run_batch(struct rig *rig, struct sroce_dio_request *requests)
{
	struct sroce_dio_completion done[7];
	bool seen[BATCH] = {};
	int count, total = 0;

	for (int i = 0; i < BATCH; i++) {
		requests[i].tag = i;
		rig_model(rig, &requests[i]);
	}
	EXPECT(sroce_dio_submit(rig->dio, requests, sizeof(*requests), BATCH),
	       0);
	EXPECT(sroce_dio_deregister(rig->buffer), -EBUSY);
	/* A call that waits takes its turn, and leaves no completion. */
	EXPECT(sroce_dio_read(rig->dio, rig->buffer, 0, 0, 0), 0);
	while ((count = sroce_dio_wait(rig->dio, done, sizeof(*done), 3,
				       ARRAY_SIZE(done), -1)) > 0) {
		total += count;
		CHECK(count >= 3 || total == BATCH);
		while (count--) {
			EXPECT(done[count].status, 0);
			CHECK(done[count].tag < BATCH &&
			      !seen[done[count].tag]);
			seen[done[count].tag] = true;
		}
	}
	EXPECT(total, BATCH);
	rig_check(rig);
}

static void flush_follows_writes(struct rig *rig)
{
	struct sroce_dio_request write =
		rig_request(rig, SROCE_DIO_WRITE, 99, 1, MIB);
	struct sroce_dio_completion done;

	rig_model(rig, &write);
	EXPECT(sroce_dio_submit(rig->dio, &write, sizeof(write), 1), 0);
	EXPECT(sroce_dio_flush(rig->dio), 0);
	rig_check(rig);
	EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 0, 1, 0), 1);
	EXPECT(done.status, 0);
}

void test_batches(struct rig *rig)
{
	const uint64_t block = rig->info.block_size;
	struct sroce_dio_request requests[BATCH];

	/* Neighbours, which share their edge blocks */
	for (int i = 0; i < BATCH; i++)
		requests[i] = rig_request(rig, SROCE_DIO_WRITE, 3 * block * i,
					  i * (block / 3), block / 3);
	run_batch(rig, requests);

	/* Reads, writes and flushes that overlap in a few blocks */
	for (int i = 0; i < BATCH; i++) {
		requests[i] = rig_request(
			rig, random() % 3 ? SROCE_DIO_WRITE : SROCE_DIO_READ,
			3 * block * i, random() % (24 * block),
			random() % (3 * block));
		if (i % 50 == 49)
			requests[i] = (struct sroce_dio_request){
				.operation = SROCE_DIO_FLUSH
			};
	}
	run_batch(rig, requests);
	flush_follows_writes(rig);
}

void test_copies(struct rig *rig)
{
	const size_t length = rig->info.max_transfer + 5;
	struct sroce_dio_buffer *other;
	char *bytes = calloc(1, length);

	EXPECT(sroce_dio_register(rig->dio, bytes, length, 0, &other), 0);
	EXPECT(sroce_dio_copy(rig->dio, other, 0, rig->buffer, 3, length), 0);
	CHECK(!memcmp(bytes, rig->bytes_model + 3, length));
	EXPECT(sroce_dio_copy(rig->dio, rig->buffer, MIB, other, 1, 999), 0);
	memcpy(rig->bytes_model + MIB, bytes + 1, 999);
	EXPECT(sroce_dio_copy(rig->dio, rig->buffer, 10, rig->buffer, 0, 10),
	       0);
	memcpy(rig->bytes_model + 10, rig->bytes_model, 10);
	EXPECT(sroce_dio_deregister(other), 0);
	free(bytes);
}
