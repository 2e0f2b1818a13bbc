// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens, describes and closes a handle. */

#include <limits.h>
#include <stdlib.h>

#include "file/files.h"
#include "nvme/target.h"

#define DEFAULT_TIMEOUT_MS 30000

static int take_options(struct sroce_dio_options *options, const void *given,
			size_t size)
{
	int err =
		check_size(given, size,
			   SIZE_THROUGH(struct sroce_dio_options, timeout_ms));

	err = err ?: struct_in(options, sizeof(*options), given, size);
	if (err)
		return err;
	if (options->timeout_ms > INT_MAX)
		return dio_error(EINVAL, "the timeout is at most %d ms",
				 INT_MAX);
	if (options->queues > SROCE_DIO_MAX_QUEUES)
		return dio_error(EINVAL, "a handle has at most %d queues",
				 SROCE_DIO_MAX_QUEUES);
	return 0;
}

static int open_handle(const struct sroce_dio_options *given, size_t size,
		       int (*start)(struct sroce_dio *dio,
				    const struct sroce_dio_options *options),
		       struct sroce_dio **opened)
{
	struct sroce_dio_options options;
	int err = take_options(&options, given, size);
	struct sroce_dio *dio;

	if (err)
		return err;
	if (!opened)
		return dio_error(EINVAL, "there is nowhere to put the handle");
	dio = calloc(1, sizeof(*dio));
	if (!dio)
		return dio_cannot(ENOMEM, "make a handle");
	dio->timeout_ms = options.timeout_ms ?: DEFAULT_TIMEOUT_MS;
	pthread_mutex_init(&dio->lock, NULL);
	pthread_cond_init(&dio->changed, NULL);
	TAILQ_INIT(&dio->finished);

	err = start(dio, &options);
	if (err)
		sroce_dio_close(dio);
	else
		*opened = dio;
	return err;
}

int sroce_dio_open(const struct sroce_dio_options *options, size_t size,
		   struct sroce_dio **dio)
{
	return open_handle(options, size, target_open, dio);
}

int sroce_dio_open_files(const struct sroce_dio_options *options, size_t size,
			 struct sroce_dio **dio)
{
	return open_handle(options, size, files_open, dio);
}

void sroce_dio_close(struct sroce_dio *dio)
{
	struct request *request;

	if (!dio)
		return;
	dio->closing = true;
	if (dio->target)
		target_stop(dio->target);
	if (dio->files)
		workers_stop(dio->files);
	while ((request = TAILQ_FIRST(&dio->finished))) {
		TAILQ_REMOVE(&dio->finished, request, link);
		free(request);
	}
	/* Their MRs must go before the PDs. */
	while (!LIST_EMPTY(&dio->buffers))
		sroce_dio_deregister(LIST_FIRST(&dio->buffers));
	if (dio->target)
		target_destroy(dio->target);
	if (dio->files)
		files_destroy(dio->files);
	pthread_cond_destroy(&dio->changed);
	pthread_mutex_destroy(&dio->lock);
	free(dio);
}

static int check_namespace(const struct sroce_dio *dio)
{
	if (!dio)
		return dio_error(EINVAL, "the handle is NULL");
	return dio->target ? 0 : dio_error(EINVAL, "the handle is for files");
}

int sroce_dio_reconnect(struct sroce_dio *dio)
{
	int err = check_namespace(dio);

	if (err)
		return err;
	pthread_mutex_lock(&dio->lock);
	err = target_connect(dio->target);
	pthread_mutex_unlock(&dio->lock);
	return err;
}

int sroce_dio_get_info(struct sroce_dio *dio, struct sroce_dio_info *info,
		       size_t size)
{
	int err = check_size(info, size,
			     SIZE_THROUGH(struct sroce_dio_info, read_only));

	err = err ?: check_namespace(dio);
	if (err)
		return err;
	pthread_mutex_lock(&dio->lock);
	dio->target->info.connected = !!dio->target->conn;
	struct_out(info, size, &dio->target->info, sizeof(*info));
	pthread_mutex_unlock(&dio->lock);
	return 0;
}

int sroce_dio_get_stats(struct sroce_dio *dio, struct sroce_dio_stats *stats,
			size_t size)
{
	int err = check_size(dio ? stats : NULL, size,
			     SIZE_THROUGH(struct sroce_dio_stats, edge_bytes));

	if (err)
		return err;
	pthread_mutex_lock(&dio->lock);
	struct_out(stats, size, &dio->stats, sizeof(*stats));
	pthread_mutex_unlock(&dio->lock);
	return 0;
}
