// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The direct way passes the kernel's NFS client by. These calls keep that
 * client's cache consistent with it.
 */

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"

/* From Linux 6.5 on. Older C libraries do not know it. */
#define SYSCALL_CACHESTAT 451

/*
 * The whole file, as dirty pages anywhere can move its end. They must be
 * committed too, or a server's restart would have them sent again over ours.
 */
int cache_write_back(struct sroce_dio_file *file)
{
	if (fdatasync(file->fd))
		file->writeback_error = errno;
	return cache_check(file);
}

/* The error lasts, because the caller's own fdatasync() no longer reports it. */
int cache_check(const struct sroce_dio_file *file)
{
	int err = file->writeback_error;

	return err ? dio_cannot(err, "write back the file's cached pages") : 0;
}

/* A range would spare the pages that it covers in part. */
void cache_drop(int fd)
{
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

bool cache_holds(int fd, uint64_t offset, uint64_t length)
{
	const uint64_t range[] = { offset, length };
	struct {
		uint64_t cached, others[4];
	} pages = {};

	syscall(SYSCALL_CACHESTAT, fd, range, &pages, 0);
	return pages.cached;
}

int cache_refresh_attributes(int fd)
{
	struct statx unused;

	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC,
		  STATX_SIZE | STATX_CTIME, &unused))
		return dio_cannot(errno, "refresh the file's cached size");
	return 0;
}
