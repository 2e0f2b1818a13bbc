// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The kinds of memory that --memory names. */

#include <fcntl.h>
#include <limits.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

/* Maps a file, or with no file fresh RAM. The offset need not be aligned. */
static char *map_range(int fd, uint64_t offset, uint64_t size)
{
	uint64_t skip = offset % getpagesize();
	char *start = mmap(NULL, skip + size, PROT_READ | PROT_WRITE,
			   fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED,
			   fd, offset - skip);

	if (start == MAP_FAILED)
		die(EXIT_FAILED, "cannot map %" PRIu64 " bytes: %m", size);
	return start + skip;
}

static struct memory by_address(struct sroce_dio *dio, char *start,
				uint64_t size)
{
	struct memory memory = { .map = start };

	check_dio(sroce_dio_register(dio, start, size, 0, &memory.buffer));
	return memory;
}

struct memory memory_in_ram(struct sroce_dio *dio, uint64_t size)
{
	return by_address(dio, map_range(-1, 0, size), size);
}

static void check_room(const char *name, uint64_t room, uint64_t needed)
{
	if (room < needed)
		die(EXIT_FAILED,
		    "%s has %" PRIu64 " bytes, and %" PRIu64 " are needed",
		    name, room, needed);
}

static struct memory in_file(struct sroce_dio *dio, const char *path,
			     uint64_t offset, uint64_t size)
{
	int fd = open(path, O_RDWR);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		die(EXIT_FAILED, "%s: %m", path);
	if (S_ISREG(status.st_mode))
		check_room(path, status.st_size, offset + size);
	return by_address(dio, map_range(fd, offset, size), size);
}

static struct memory in_dmabuf(struct sroce_dio *dio, int fd, uint64_t offset,
			       uint64_t size)
{
	off_t room = lseek(fd, 0, SEEK_END);
	struct memory memory = {};

	if (room < 0)
		die(EXIT_FAILED, "file descriptor %d is no dma-buf: %m", fd);
	check_room("the dma-buf", room, offset + size);
	check_dio(sroce_dio_register_dmabuf(dio, fd, offset, size, 0,
					    &memory.buffer));
	return memory;
}

static struct memory in_udmabuf(struct sroce_dio *dio, uint64_t offset,
				uint64_t size)
{
	int device = open("/dev/udmabuf", O_RDWR);
	struct udmabuf_create create = {
		.size = roundup(offset + size, (uint64_t)getpagesize()),
	};
	struct memory memory;
	int pages, fd;

	if (device < 0)
		die(EXIT_FAILED, "/dev/udmabuf: %m");
	pages = memfd_create("sroce-dio", MFD_ALLOW_SEALING);
	if (pages < 0 || ftruncate(pages, create.size) ||
	    fcntl(pages, F_ADD_SEALS, F_SEAL_SHRINK))
		die(EXIT_FAILED, "cannot allocate pages for a udmabuf: %m");
	create.memfd = pages;
	fd = ioctl(device, UDMABUF_CREATE, &create);
	if (fd < 0)
		die(EXIT_FAILED,
		    "cannot create a udmabuf (see udmabuf.size_limit_mb): %m");
	memory = in_dmabuf(dio, fd, offset, size);
	memory.map = map_range(pages, offset, size);
	return memory;
}

static const char *after(const char *prefix, const char *text)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

struct memory memory_as_chosen(struct sroce_dio *dio,
			       const struct settings *settings, uint64_t size)
{
	uint64_t offset = settings->memory_offset;
	const char *kind = settings->memory;
	const char *path = after("mmap:", kind), *fd = after("dmabuf:", kind);

	if (path)
		return in_file(dio, path, offset, size);
	if (fd)
		return in_dmabuf(dio,
				 take_quantity(QUANTITY_COUNT, "dmabuf:", fd, 0,
					       INT_MAX),
				 offset, size);
	if (!strcmp(kind, "udmabuf"))
		return in_udmabuf(dio, offset, size);
	if (strcmp(kind, "ram"))
		die(EXIT_USAGE, "no kind of memory \"%s\"", kind);
	return by_address(dio, map_range(-1, offset, size), size);
}

void memory_copy(struct sroce_dio *dio, const struct memory *to,
		 uint64_t to_offset, const struct memory *from,
		 uint64_t from_offset, uint64_t length)
{
	if (!to->map || !from->map) {
		check_dio(sroce_dio_copy(dio, to->buffer, to_offset,
					 from->buffer, from_offset, length));
		return;
	}
	memcpy(to->map + to_offset, from->map + from_offset, length);
	/* The stores may be write-combined, and another CPU reads them next. */
	__sync_synchronize();
}
