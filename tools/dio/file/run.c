// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Sends a request the direct way or the staged way.
 *
 * The direct way passes the kernel's NFS client by. To stay consistent with
 * that client, a request first has it write back what it holds, and a write
 * then has it forget what it knows.
 */

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"

/*
 * The whole file, as dirty pages anywhere can move its end. They must be
 * committed too, or a server's restart would have them sent again over ours.
 */
static int write_back_cache(int fd)
{
	if (fdatasync(fd))
		return dio_cannot(errno, "write back the file's cached pages");
	return 0;
}

/* If the server is gone, a hard mount would wait for it to give the size. */
static int invalidate_cache(int fd, bool server_answers)
{
	struct statx unused;

	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	if (server_answers && statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
				    STATX_SIZE | STATX_CTIME, &unused))
		return -errno;
	return 0;
}

static int finish_write(int fd, int err)
{
	int stale = invalidate_cache(
		fd, err != -ETIMEDOUT && err != -ECANCELED && err != -ENODEV);

	if (err || !stale)
		return err;
	return dio_cannot(-stale, "refresh the file's cached attributes");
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
	int err = write_back_cache(file->fd);

	if (err)
		return err;
	err = nfs_run_transfer(&file->nfs, &transfer);
	stats->commands = transfer.calls;
	stats->direct_bytes = transfer.done;
	if (!is_read)
		err = finish_write(file->fd, err);
	return err ?: (int64_t)transfer.done;
}

/* Returns the number of bytes moved. */
static int64_t carry_out(struct files *files, const struct request *request,
			 struct sroce_dio_stats *stats)
{
	const struct sroce_dio_request *asked = &request->asked;
	struct ibv_mr *mr;
	int64_t moved;

	if (!asked->length)
		return 0;
	if (asked->operation == DIO_COPY)
		return staging_copy(files, request) ?: (int64_t)asked->length;
	if (!asked->file->why_staged &&
	    !buffer_get_mr(asked->buffer, asked->file->nfs.server->route.pd,
			   &mr))
		return transfer_direct(asked, mr, stats);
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
