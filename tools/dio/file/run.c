// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends a request the direct way or the staged way. */

#include "files.h"

/* Not an errno value. */
#define MUST_STAGE INT64_MIN

/* Each way returns the number of bytes moved. */

static int64_t go_staged(struct files *files,
			 const struct sroce_dio_request *asked,
			 struct sroce_dio_stats *stats)
{
	struct file_access access = { .file = asked->file, .is_staged = true };
	int64_t moved;

	gate_enter(files, &access);
	moved = staging_transfer(files, asked);
	gate_leave(files, &access);
	stats->staged_bytes = MAX(moved, 0);
	return moved;
}

static int64_t call_server(const struct sroce_dio_request *asked,
			   const struct ibv_mr *mr,
			   struct sroce_dio_stats *stats)
{
	bool is_read = asked->operation == SROCE_DIO_READ;
	struct nfs_transfer transfer = {
		.operation = is_read ? NFS_READ : NFS_WRITE,
		.mr = mr,
		.iova = asked->buffer->iova + asked->buffer_offset,
		.offset = asked->offset,
		.length = asked->length,
		.cancelled = &asked->file->dio->closing,
	};
	int err = nfs_run_transfer(&asked->file->nfs, &transfer);

	stats->commands = transfer.calls;
	stats->direct_bytes = transfer.done;
	return err ?: (int64_t)transfer.done;
}

static int64_t write_past_cache(const struct sroce_dio_request *asked,
				const struct ibv_mr *mr,
				struct sroce_dio_stats *stats)
{
	int64_t moved = cache_write_back(asked->file);
	int fd = asked->file->fd;

	if (moved < 0)
		return moved;
	/* A page that is mapped or busy stays, and only the kernel can update it. */
	cache_drop(fd);
	if (cache_holds(fd, asked->offset, asked->length))
		return MUST_STAGE;
	moved = call_server(asked, mr, stats);
	cache_drop(fd);
	/* On a hard mount, the kernel would wait for a server that is gone. */
	if (moved == -ETIMEDOUT || moved == -ECANCELED || moved == -ENODEV)
		return moved;
	return cache_refresh_attributes(fd) ?: moved;
}

static int64_t go_direct(struct files *files,
			 const struct sroce_dio_request *asked,
			 struct sroce_dio_stats *stats)
{
	struct sroce_dio_file *file = asked->file;
	struct file_access access = { .file = file };
	struct ibv_mr *mr;
	int64_t moved;

	if (file->why_staged ||
	    buffer_get_mr(asked->buffer, file->nfs.server->route.pd, &mr))
		return MUST_STAGE;
	if (asked->operation == SROCE_DIO_READ)
		return cache_write_back(file) ?: call_server(asked, mr, stats);
	gate_enter(files, &access);
	moved = write_past_cache(asked, mr, stats);
	gate_leave(files, &access);
	return moved;
}

static int64_t carry_out(struct files *files, const struct request *request,
			 struct sroce_dio_stats *stats)
{
	const struct sroce_dio_request *asked = &request->asked;
	int64_t moved;

	if (!asked->length)
		return 0;
	if (asked->operation == DIO_COPY)
		return staging_copy(files, request) ?: (int64_t)asked->length;
	moved = cache_check(asked->file) ?: go_direct(files, asked, stats);
	return moved == MUST_STAGE ? go_staged(files, asked, stats) : moved;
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
