// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends a request the direct way or the staged way. */

#include "files.h"

static int finish_write(int fd, int err)
{
	cache_drop(fd);
	/* On a hard mount, the kernel would wait for a server that is gone. */
	if (err == -ETIMEDOUT || err == -ECANCELED || err == -ENODEV)
		return err;
	return cache_refresh_attributes(fd) ?: err;
}

static int64_t transfer_direct(const struct sroce_dio_request *asked,
			       const struct ibv_mr *mr,
			       struct sroce_dio_stats *stats)
{
	const struct sroce_dio_file *file = asked->file;
	bool is_read = asked->operation == SROCE_DIO_READ;
	struct nfs_transfer transfer = {
		.operation = is_read ? NFS_READ : NFS_WRITE,
		.mr = mr,
		.iova = asked->buffer->iova + asked->buffer_offset,
		.offset = asked->offset,
		.length = asked->length,
		.cancelled = &file->dio->closing,
	};
	int err = nfs_run_transfer(&file->nfs, &transfer);

	stats->commands = transfer.calls;
	stats->direct_bytes = transfer.done;
	if (!is_read)
		err = finish_write(file->fd, err);
	return err ?: (int64_t)transfer.done;
}

/* Returns 1 with the buffer's MR if the request can go directly, or else 0. */
static int prepare_direct(const struct sroce_dio_request *asked,
			  struct ibv_mr **mr)
{
	const struct sroce_dio_file *file = asked->file;
	int err;

	if (file->why_staged ||
	    buffer_get_mr(asked->buffer, file->nfs.server->route.pd, mr))
		return 0;
	err = cache_write_back(file->fd);
	if (err || asked->operation == SROCE_DIO_READ)
		return err ?: 1;
	/* A page that is mapped stays, and only the kernel can update it. */
	cache_drop(file->fd);
	return !cache_holds(file->fd, asked->offset, asked->length);
}

/* Returns the number of bytes moved. */
static int64_t carry_out(struct files *files, const struct request *request,
			 struct sroce_dio_stats *stats)
{
	const struct sroce_dio_request *asked = &request->asked;
	struct ibv_mr *mr;
	int64_t moved;
	int direct;

	if (!asked->length)
		return 0;
	if (asked->operation == DIO_COPY)
		return staging_copy(files, request) ?: (int64_t)asked->length;
	direct = prepare_direct(asked, &mr);
	if (direct)
		return direct < 0 ? direct : transfer_direct(asked, mr, stats);
	moved = staging_transfer(files, asked);
	stats->staged_bytes = MAX(moved, 0);
	return moved;
}

void files_run(struct files *files, struct request *request)
{
	struct sroce_dio_stats stats = {};
	struct sroce_dio *dio = files->dio;
	int64_t moved;

	pthread_mutex_unlock(&dio->lock);
	moved = carry_out(files, request, &stats);
	pthread_mutex_lock(&dio->lock);
	dio->stats.commands += stats.commands;
	dio->stats.direct_bytes += stats.direct_bytes;
	dio->stats.staged_bytes += stats.staged_bytes;
	if (moved < 0)
		request_fail(request, moved);
	else
		request->length = moved;
	request_finish(dio, request);
}
