// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads and writes any range of a file through the kernel's own file system. */

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "files.h"

static int open_without_o_direct(struct sroce_dio_file *file)
{
	int mode = file->readable ? O_RDWR : O_WRONLY;
	char path[32];
	int result;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->fd);
	mode = file->writable ? mode : O_RDONLY;
	mode |= O_CLOEXEC | (fcntl(file->fd, F_GETFL) & O_SYNC);
	pthread_mutex_lock(&file->lock);
	if (file->buffered_fd < 0)
		file->buffered_fd = open(path, mode);
	result = file->buffered_fd;
	if (result < 0)
		result = dio_cannot(errno, "reopen the file without O_DIRECT");
	pthread_mutex_unlock(&file->lock);
	return result;
}

int64_t kernel_io(const struct sroce_dio_request *asked, uint64_t start,
		  void *bytes, uint64_t length)
{
	bool is_read = asked->operation == SROCE_DIO_READ;
	struct sroce_dio_file *file = asked->file;
	int fd = file->fd;
	uint64_t done = 0;

	while (fd >= 0 && done < length) {
		off_t offset = asked->offset + start + done;
		char *at = (char *)bytes + done;
		ssize_t moved = is_read ? pread(fd, at, length - done, offset) :
					  pwrite(fd, at, length - done, offset);

		if (moved > 0)
			done += moved;
		else if (!moved)
			return is_read ? (int64_t)done :
					 dio_cannot(EIO, "write the file");
		else if (errno == EINVAL && file->has_o_direct &&
			 fd == file->fd)
			fd = open_without_o_direct(file);
		else if (errno != EINTR)
			return dio_cannot(errno, is_read ? "read the file" :
							   "write the file");
	}
	return fd < 0 ? fd : (int64_t)done;
}
