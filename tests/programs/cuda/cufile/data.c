// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* cuFileRead() and cuFileWrite(). */

#include <pthread.h>

#include "cases.h"

#define THREADS 6
#define PIECES 4 /* for each */

/* kvikio passes a base and an offset, and NIXL passes their sum. */
static void transfer(bool writes, struct range range, bool as_sum)
{
	size_t offset = as_sum ? 0 : range.in_memory;
	char *base = rig.memory + range.in_memory - offset;
	ssize_t done;

	if (writes)
		done = cuFileWrite(handle, base, range.length, range.in_file,
				   offset);
	else
		done = cuFileRead(handle, base, range.length, range.in_file,
				  offset);
	EXPECT(done, rig_model(&rig, writes, range));
}

void test_ranges(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(rig_ranges); i++) {
		rig_scramble_memory(&rig);
		transfer(false, rig_ranges[i], i % 2);
		rig_check(&rig);
		rig_scramble_memory(&rig);
		transfer(true, rig_ranges[i], !(i % 2));
		rig_check(&rig);
	}
	transfer(false, (struct range){ 0, 1, MEMORY_SIZE }, false);
	transfer(true, (struct range){ 5, 9, 0 }, false);
	rig_check(&rig);
}

static void *transfer_pieces(void *number)
{
	for (unsigned int i = 0; i < PIECES; i++)
		transfer(i % 2,
			 rig_slice(i * THREADS + (uintptr_t)number,
				   PIECES * THREADS),
			 i / 2);
	return NULL;
}

void test_threads(void)
{
	pthread_t threads[THREADS];

	rig_scramble_memory(&rig);
	for (uintptr_t i = 0; i < THREADS; i++)
		EXPECT(pthread_create(&threads[i], NULL, transfer_pieces,
				      (void *)i),
		       0);
	for (unsigned int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	rig_check(&rig);
}

/* Reads across, at and past the end. Then a write leaves a hole. */
void test_end_of_file(void)
{
	rig_scramble_memory(&rig);
	transfer(false, (struct range){ 100, FILE_SIZE - 4097, 70000 }, false);
	transfer(false, (struct range){ 100000, FILE_SIZE, 4096 }, false);
	transfer(false, (struct range){ 200000, FILE_SIZE + 5, 10 }, false);
	rig_check(&rig);
	transfer(true, (struct range){ 300000, FILE_SIZE + 9000, 1001 }, false);
	transfer(false, (struct range){ 400000, FILE_SIZE - 2, 65536 }, false);
	rig_check(&rig);
}
