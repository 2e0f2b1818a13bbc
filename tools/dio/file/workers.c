// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The threads that run submitted requests. There is at most one for each queue. */

#include "files.h"

static struct request *take_request(struct files *files)
{
	struct request *request = TAILQ_FIRST(&files->waiting);

	if (request)
		TAILQ_REMOVE(&files->waiting, request, link);
	return request;
}

static void *work(void *argument)
{
	struct files *files = argument;
	struct sroce_dio *dio = files->dio;

	pthread_mutex_lock(&dio->lock);
	while (!dio->closing) {
		struct request *request = take_request(files);

		if (request)
			files_run(files, request);
		else
			pthread_cond_wait(&files->has_work, &dio->lock);
	}
	pthread_mutex_unlock(&dio->lock);
	return NULL;
}

int workers_start(struct files *files, size_t wanted)
{
	while (files->worker_count < MIN(wanted, files->queues)) {
		int err = thread_start(&files->workers[files->worker_count],
				       work, files);

		/* Fewer workers are only slower. */
		if (err)
			return files->worker_count ? 0 : err;
		files->worker_count++;
	}
	return 0;
}

void workers_add(struct files *files, struct request *request)
{
	TAILQ_INSERT_TAIL(&files->waiting, request, link);
	pthread_cond_signal(&files->has_work);
}

void workers_stop(struct files *files)
{
	struct sroce_dio *dio = files->dio;
	struct request *request;

	pthread_mutex_lock(&dio->lock);
	while ((request = take_request(files)))
		request_finish(dio, request);
	pthread_cond_broadcast(&files->has_work);
	pthread_mutex_unlock(&dio->lock);
	for (unsigned int i = 0; i < files->worker_count; i++)
		pthread_join(files->workers[i], NULL);
}
