// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The batch calls. */

#include <linux/userfaultfd.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "cases.h"

#define THREADS 3
#define ENTRIES 8 /* in the batch of each */

CUfileIOParams_t batch_entry(bool writes, struct range range)
{
	return (CUfileIOParams_t){
		.mode = CUFILE_BATCH,
		.opcode = writes ? CUFILE_WRITE : CUFILE_READ,
		.fh = handle,
		.u.batch.devPtr_base = rig.memory,
		.u.batch.devPtr_offset = range.in_memory,
		.u.batch.file_offset = range.in_file,
		.u.batch.size = range.length,
	};
}

/* An entry is its own cookie, as in NIXL. */
static void submit(CUfileBatchHandle_t batch, CUfileIOParams_t *entries,
		   unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		entries[i].cookie = &entries[i];
	MUST(cuFileBatchIOSubmit(batch, count, entries, 0));
}

static size_t model_entry(const CUfileIOParams_t *entry)
{
	struct range range = {
		.in_memory = entry->u.batch.devPtr_offset,
		.in_file = entry->u.batch.file_offset,
		.length = entry->u.batch.size,
	};

	return rig_model(&rig, entry->opcode == CUFILE_WRITE, range);
}

/* Takes at most three at a time. Each entry must come back once, and no other. */
static void collect(CUfileBatchHandle_t batch, CUfileIOParams_t *entries,
		    unsigned int left, unsigned int least,
		    struct timespec *timeout)
{
	size_t total = left;

	while (left) {
		CUfileIOEvents_t events[3];
		unsigned int count = ARRAY_SIZE(events);

		MUST(cuFileBatchIOGetStatus(batch, least, &count, events,
					    timeout));
		EXPECT(count <= ARRAY_SIZE(events) && count <= left, true);
		EXPECT(timeout || count >= least || count == left, true);
		for (unsigned int i = 0; i < count; i++, left--) {
			CUfileIOParams_t *entry = events[i].cookie;

			EXPECT((size_t)(entry - entries) < total &&
				       entry->cookie,
			       true);
			entry->cookie = NULL;
			EXPECT(events[i].status, CUFILE_COMPLETE);
			EXPECT(events[i].ret, model_entry(entry));
		}
	}
}

/* The first thread polls, and the others sleep. */
static void *run_batch(void *argument)
{
	struct timespec millisecond = { .tv_nsec = 1000000 };
	unsigned int number = (uintptr_t)argument;
	CUfileIOParams_t entries[ENTRIES];
	CUfileBatchHandle_t batch;

	for (unsigned int i = 0; i < ENTRIES; i++)
		entries[i] = batch_entry(i % 2, rig_slice(i * THREADS + number,
							  ENTRIES * THREADS));
	MUST(cuFileBatchIOSetUp(&batch, ENTRIES));
	submit(batch, entries, 2);
	submit(batch, entries + 2, ENTRIES - 2);
	collect(batch, entries, ENTRIES, number + 1,
		number ? NULL : &millisecond);
	cuFileBatchIODestroy(batch);
	return NULL;
}

void test_batches(void)
{
	pthread_t threads[THREADS];

	rig_scramble_memory(&rig);
	for (uintptr_t i = 0; i < THREADS; i++)
		EXPECT(pthread_create(&threads[i], NULL, run_batch, (void *)i),
		       0);
	for (unsigned int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	rig_check(&rig);
}

/* The model has them done, as they must be after whatever the caller does. */
static void submit_reads(CUfileBatchHandle_t batch)
{
	CUfileIOParams_t entries[ENTRIES];

	rig_scramble_memory(&rig);
	for (unsigned int i = 0; i < ENTRIES; i++) {
		entries[i] = batch_entry(false, rig_slice(i, ENTRIES));
		model_entry(&entries[i]);
	}
	MUST(cuFileBatchIOSubmit(batch, ENTRIES, entries, 0));
}

static void expect_events(CUfileBatchHandle_t batch, unsigned int wanted)
{
	CUfileIOEvents_t events[ENTRIES];
	unsigned int count = ENTRIES;

	MUST(cuFileBatchIOGetStatus(batch, ENTRIES, &count, events, NULL));
	EXPECT(count, wanted);
}

static void test_short_entries(CUfileBatchHandle_t batch)
{
	CUfileIOParams_t entries[] = {
		batch_entry(false, (struct range){ 0, FILE_SIZE - 10, 4096 }),
		batch_entry(false, (struct range){ 8192, FILE_SIZE, 4096 }),
		batch_entry(true, (struct range){ 16384, 0, 0 }),
	};

	submit(batch, entries, ARRAY_SIZE(entries));
	collect(batch, entries, ARRAY_SIZE(entries), 1, NULL);
	rig_check(&rig);
}

/* The calls that end a batch, or take its buffer or file away, wait for it. */
void test_batch_ends(void)
{
	CUfileBatchHandle_t batch;

	MUST(cuFileBatchIOSetUp(&batch, ENTRIES));
	submit_reads(batch);
	MUST(cuFileBatchIOCancel(batch));
	rig_check(&rig);
	expect_events(batch, 0);
	test_short_entries(batch);

	submit_reads(batch);
	MUST(cuFileBufDeregister(rig.memory));
	rig_check(&rig);
	expect_events(batch, ENTRIES);
	MUST(cuFileBufRegister(rig.memory, MEMORY_SIZE, 0));

	submit_reads(batch);
	cuFileHandleDeregister(handle);
	rig_check(&rig);
	expect_events(batch, ENTRIES);
	MUST(register_fd(&handle, rig.fd));

	submit_reads(batch);
	cuFileBatchIODestroy(batch);
	rig_check(&rig);
}

/* Whoever touches the page waits until the descriptor is closed. */
static int stall(void *page, size_t size)
{
	struct uffdio_register range = {
		.range = { (uintptr_t)page, size },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffdio_api api = { .api = UFFD_API };
	int fd = syscall(SYS_userfaultfd, 0);

	EXPECT(ioctl(fd, UFFDIO_API, &api), 0);
	EXPECT(ioctl(fd, UFFDIO_REGISTER, &range), 0);
	return fd;
}

/* While an entry cannot finish, a wait times out and the driver stays open. */
void test_stalled_batch(void)
{
	struct timespec timeout = { .tv_nsec = 50000000 };
	size_t size = getpagesize();
	void *page = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CUfileIOParams_t entry =
		batch_entry(false, (struct range){ 0, 0, size });
	int stalled = stall(page, size);
	CUfileBatchHandle_t batch;
	CUfileIOEvents_t event;
	unsigned int count = 1;

	entry.u.batch.devPtr_base = page;
	MUST(cuFileBatchIOSetUp(&batch, 1));
	MUST(cuFileBatchIOSubmit(batch, 1, &entry, 0));
	MUST(cuFileBatchIOGetStatus(batch, 1, &count, &event, &timeout));
	EXPECT(count, 0);
	EXPECT_STATUS(cuFileBatchIOSubmit(batch, 1, &entry, 0),
		      CU_FILE_BATCH_FULL);
	EXPECT_STATUS(cuFileDriverClose(), CU_FILE_DRIVER_CLOSING);
	close(stalled);
	expect_events(batch, 1);
	EXPECT(memcmp(page, rig.file_model, size), 0);
	rig.moved += size;
	cuFileBatchIODestroy(batch);
	munmap(page, size);
}
