// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The caller takes jobs too, and waits only for those that another thread has
 * begun. A worker that is slow to wake therefore delays nothing.
 */

#include <pthread.h>
#include <sys/param.h>

#include "workers.h"

static unsigned int workers;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the batch */
static pthread_cond_t offered = PTHREAD_COND_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;

static struct batch {
	void (*job)(void *argument, unsigned int number);
	void *argument;
	unsigned int count, begun, ended;
} batch;

/* The lock is held, except during a job. */
static void take_jobs(void)
{
	while (batch.begun < batch.count) {
		unsigned int number = batch.begun++;

		pthread_mutex_unlock(&lock);
		batch.job(batch.argument, number);
		pthread_mutex_lock(&lock);
		if (++batch.ended == batch.count)
			pthread_cond_signal(&finished);
	}
}

static void *work(void *unused)
{
	pthread_mutex_lock(&lock);
	for (;;) {
		take_jobs();
		pthread_cond_wait(&offered, &lock);
	}
	return NULL;
}

int workers_start(unsigned int threads)
{
	for (; workers + 1 < threads; workers++) {
		pthread_t thread;
		int err = pthread_create(&thread, NULL, work, NULL);

		if (err)
			return err;
	}
	return 0;
}

void workers_run(void (*job)(void *argument, unsigned int number),
		 void *argument, unsigned int count, size_t bytes)
{
	size_t threads = MIN(MIN(count, workers + 1), bytes / WORKER_MIN_BYTES);

	pthread_mutex_lock(&lock);
	batch = (struct batch){ job, argument, count, 0, 0 };
	for (; threads > 1; threads--)
		pthread_cond_signal(&offered);
	take_jobs();
	while (batch.ended < count)
		pthread_cond_wait(&finished, &lock);
	pthread_mutex_unlock(&lock);
}
