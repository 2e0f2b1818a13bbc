// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The way of a batch's entries through libsroce-dio. All batches share its one
 * queue of completions, so a thread collects those and hands each to its batch.
 * That also releases files and buffers while the program is not asking.
 */

#include "internal.h"
#include "thread.h"

struct cufile_entry {
	struct cufile_transfer transfer;
	struct cufile_batch *batch;
	void *cookie;
};

static struct {
	bool started;
	pthread_cond_t wake;
	unsigned int in_flight; /* each is a user of the driver */
} collector = { .wake = PTHREAD_COND_INITIALIZER };

static void free_entry(struct cufile_entry *entry)
{
	cufile_transfer_end(&entry->transfer);
	free(entry);
}

static void finish_entry(struct cufile_entry *entry, int status, size_t length)
{
	struct cufile_batch *batch = entry->batch;
	struct CUfileIOEvents event = { entry->cookie, CUFILE_COMPLETE,
					length };

	if (status) {
		cufile_log_failure();
		event.status = status == -ETIMEDOUT ? CUFILE_TIMEOUT :
						      CUFILE_FAILED;
		event.ret = status;
	}
	/* First, so that whoever sees the event can close the driver. */
	free_entry(entry);
	cufile_batch_report(batch, &event);
}

static void collect_one(void)
{
	struct sroce_dio_completion done;

	cufile_lock();
	while (!collector.in_flight)
		pthread_cond_wait(&collector.wake, &cufile.lock);
	cufile_unlock();
	if (sroce_dio_wait(cufile.dio, &done, sizeof(done), 1, 1, -1) != 1)
		return;
	cufile_lock();
	collector.in_flight--;
	cufile_unlock();
	finish_entry((void *)(uintptr_t)done.tag, done.status, done.length);
}

static void *collect(void *unused)
{
	for (;;)
		collect_one();
	return unused;
}

static bool start_collector_locked(void)
{
	pthread_t thread;

	if (collector.started)
		return true;
	collector.started = !thread_create(&thread, collect, NULL);
	if (collector.started)
		pthread_detach(thread);
	return collector.started;
}

/* Under the lock, so that none can be collected before it is counted. */
static enum CUfileOpError
submit_locked(const struct sroce_dio_request *requests, unsigned int count)
{
	if (!count)
		return CU_FILE_SUCCESS;
	if (!start_collector_locked())
		return CU_FILE_INTERNAL_ERROR;
	if (sroce_dio_submit(cufile.dio, requests, sizeof(*requests), count)) {
		cufile_log_failure();
		return CU_FILE_BATCH_SUBMIT_FAILED;
	}
	collector.in_flight += count;
	pthread_cond_signal(&collector.wake);
	return CU_FILE_SUCCESS;
}

static enum CUfileOpError submit_unless_empty(struct cufile_entry **entries,
					      unsigned int count)
{
	struct sroce_dio_request requests[CUFILE_MAX_BATCH];
	enum CUfileOpError err;
	unsigned int n = 0;

	for (unsigned int i = 0; i < count; i++)
		if (entries[i]->transfer.request.length)
			requests[n++] = entries[i]->transfer.request;
	cufile_lock();
	err = submit_locked(requests, n);
	cufile_unlock();
	return err;
}

static enum CUfileOpError make_entry(struct cufile_batch *batch,
				     const struct CUfileIOParams *params,
				     struct cufile_entry **made)
{
	struct cufile_entry *entry = malloc(sizeof(*entry));
	enum CUfileOpError err;

	if (!entry)
		return CU_FILE_INTERNAL_ERROR;
	err = cufile_transfer_begin(&entry->transfer, params);
	if (err) {
		free(entry);
		return err;
	}
	entry->transfer.request.tag = (uintptr_t)entry;
	entry->batch = batch;
	entry->cookie = params->cookie;
	*made = entry;
	return CU_FILE_SUCCESS;
}

/* Either the batch gets an event for each, or this fails and none is begun. */
enum CUfileOpError cufile_entries_submit(struct cufile_batch *batch,
					 const struct CUfileIOParams *params,
					 unsigned int count)
{
	struct cufile_entry *entries[CUFILE_MAX_BATCH],
		*empty[CUFILE_MAX_BATCH];
	unsigned int made, empties = 0;
	enum CUfileOpError err;

	for (made = 0; made < count; made++) {
		err = make_entry(batch, &params[made], &entries[made]);
		if (err)
			goto undo;
		if (!entries[made]->transfer.request.length)
			empty[empties++] = entries[made];
	}
	err = submit_unless_empty(entries, count);
	if (err)
		goto undo;
	while (empties)
		finish_entry(empty[--empties], 0, 0);
	return CU_FILE_SUCCESS;

undo:
	while (made)
		free_entry(entries[--made]);
	return err;
}
