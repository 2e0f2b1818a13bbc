// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Batches: how many entries each may take, and the events that it has to give. */

#include <limits.h>
#include <string.h>

#include "internal.h"

#define NSEC_PER_SEC 1000000000L

struct cufile_batch {
	pthread_cond_t changed;
	unsigned int users;
	unsigned int capacity; /* for the next two together */
	unsigned int unfinished;
	unsigned int ready;
	struct CUfileIOEvents events[];
};

/* By address. A batch outlives the driver, of which it holds nothing. */
static struct cufile_table batches;

static struct cufile_batch *get_batch(void *handle)
{
	struct cufile_batch *batch;

	cufile_lock();
	batch = cufile_table_find(&batches, (uintptr_t)handle);
	if (batch)
		batch->users++;
	cufile_unlock();
	return batch;
}

static void put_batch(struct cufile_batch *batch)
{
	cufile_lock();
	cufile_put_locked(&batch->users);
	cufile_unlock();
}

static void free_batch(struct cufile_batch *batch)
{
	pthread_cond_destroy(&batch->changed);
	free(batch);
}

struct CUfileError cuFileBatchIOSetUp(void **handle, unsigned int capacity)
{
	struct cufile_batch *batch;
	int err;

	if (!handle || !capacity || capacity > CUFILE_MAX_BATCH)
		return cufile_status(CU_FILE_INVALID_VALUE);
	batch = calloc(1, sizeof(*batch) + capacity * sizeof(*batch->events));
	if (!batch)
		return cufile_status(CU_FILE_INTERNAL_ERROR);
	batch->capacity = capacity;
	pthread_cond_init(&batch->changed, NULL);

	cufile_lock();
	err = cufile_table_add(&batches, (uintptr_t)batch, batch);
	cufile_unlock();
	if (err) {
		free_batch(batch);
		return cufile_status(CU_FILE_INTERNAL_ERROR);
	}
	*handle = batch;
	return cufile_status(CU_FILE_SUCCESS);
}

static bool reserve(struct cufile_batch *batch, unsigned int count)
{
	bool fits;

	cufile_lock();
	fits = count <= batch->capacity - batch->unfinished - batch->ready;
	if (fits)
		batch->unfinished += count;
	cufile_unlock();
	return fits;
}

static void unreserve(struct cufile_batch *batch, unsigned int count)
{
	cufile_lock();
	batch->unfinished -= count;
	pthread_cond_broadcast(&batch->changed);
	cufile_unlock();
}

struct CUfileError cuFileBatchIOSubmit(void *handle, unsigned int count,
				       struct CUfileIOParams *params,
				       unsigned int flags)
{
	enum CUfileOpError err = CU_FILE_BATCH_FULL;
	struct cufile_batch *batch;

	batch = count && params && !flags ? get_batch(handle) : NULL;
	if (!batch)
		return cufile_status(CU_FILE_INVALID_VALUE);
	if (reserve(batch, count)) {
		err = cufile_entries_submit(batch, params, count);
		if (err)
			unreserve(batch, count);
	}
	put_batch(batch);
	return cufile_status(err);
}

void cufile_batch_report(struct cufile_batch *batch,
			 const struct CUfileIOEvents *event)
{
	cufile_lock();
	batch->unfinished--;
	batch->events[batch->ready++] = *event;
	pthread_cond_broadcast(&batch->changed);
	cufile_unlock();
}

/* No timeout is one of 68 years. */
static struct timespec deadline_after(const struct timespec *timeout)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	if (!timeout || timeout->tv_sec > INT_MAX) {
		deadline.tv_sec += INT_MAX;
		return deadline;
	}
	deadline.tv_nsec += timeout->tv_nsec % NSEC_PER_SEC;
	deadline.tv_sec += timeout->tv_sec + timeout->tv_nsec / NSEC_PER_SEC +
			   deadline.tv_nsec / NSEC_PER_SEC;
	deadline.tv_nsec %= NSEC_PER_SEC;
	return deadline;
}

/* kvikio asks for more events than can come, after it has cancelled. */
static void wait_locked(struct cufile_batch *batch, unsigned int least,
			const struct timespec *timeout)
{
	struct timespec deadline = deadline_after(timeout);

	while (batch->ready < least && batch->unfinished)
		if (pthread_cond_clockwait(&batch->changed, &cufile.lock,
					   CLOCK_MONOTONIC, &deadline))
			return;
}

static unsigned int take_locked(struct cufile_batch *batch,
				struct CUfileIOEvents *events,
				unsigned int most)
{
	unsigned int count = batch->ready < most ? batch->ready : most;

	memcpy(events, batch->events, count * sizeof(*events));
	batch->ready -= count;
	memmove(batch->events, batch->events + count,
		batch->ready * sizeof(*events));
	return count;
}

struct CUfileError cuFileBatchIOGetStatus(void *handle, unsigned int least,
					  unsigned int *count,
					  struct CUfileIOEvents *events,
					  struct timespec *timeout)
{
	struct cufile_batch *batch;

	if (!count || !events || least > *count ||
	    (timeout && (timeout->tv_sec < 0 || timeout->tv_nsec < 0)))
		return cufile_status(CU_FILE_INVALID_VALUE);
	batch = get_batch(handle);
	if (!batch)
		return cufile_status(CU_FILE_INVALID_VALUE);
	cufile_lock();
	wait_locked(batch, least, timeout);
	*count = take_locked(batch, events, *count);
	cufile_unlock();
	put_batch(batch);
	return cufile_status(CU_FILE_SUCCESS);
}

/* A request cannot be recalled, so this waits until none can touch memory. */
static void discard_locked(struct cufile_batch *batch)
{
	while (batch->unfinished)
		pthread_cond_wait(&batch->changed, &cufile.lock);
	batch->ready = 0;
}

struct CUfileError cuFileBatchIOCancel(void *handle)
{
	struct cufile_batch *batch = get_batch(handle);

	if (!batch)
		return cufile_status(CU_FILE_INVALID_VALUE);
	cufile_lock();
	discard_locked(batch);
	cufile_unlock();
	put_batch(batch);
	return cufile_status(CU_FILE_SUCCESS);
}

void cuFileBatchIODestroy(void *handle)
{
	struct cufile_batch *batch;

	cufile_lock();
	batch = cufile_table_remove(&batches, (uintptr_t)handle);
	if (batch) {
		cufile_drain_locked(&batch->users);
		discard_locked(batch);
	}
	cufile_unlock();
	if (batch)
		free_batch(batch);
}
