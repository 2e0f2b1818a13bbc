// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets a case up, with one of three kinds of buffer. */

#include <fcntl.h>
#include <linux/udmabuf.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rig.h"

/* The buffer starts in the middle of a later page of its memory. */
#define SKIP 4099
#define MEMORY_SIZE (BUFFER_SIZE + 65536)

void expect(long long got, long long wanted, const char *what, const char *file,
	    int line)
{
	if (got == wanted)
		return;
	fprintf(stderr, "%s:%d: %s is %lld, not %lld (last error: %s)\n", file,
		line, what, got, wanted, sroce_dio_last_error());
	exit(EXIT_FAILURE);
}

static char *map(int fd, size_t size)
{
	char *bytes =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(bytes != MAP_FAILED);
	return bytes;
}

static int make_pages(void)
{
	int fd = memfd_create("buffer", MFD_ALLOW_SEALING);

	EXPECT(ftruncate(fd, MEMORY_SIZE), 0);
	EXPECT(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
	return fd;
}

static void register_udmabuf(struct rig *rig, int pages)
{
	struct udmabuf_create create = { .memfd = pages, .size = MEMORY_SIZE };
	int fd = ioctl(open("/dev/udmabuf", O_RDWR), UDMABUF_CREATE, &create);

	EXPECT(sroce_dio_register_dmabuf(rig->dio, fd, SKIP, BUFFER_SIZE, 0,
					 &rig->buffer),
	       0);
	close(fd);
}

static void register_buffer(struct rig *rig)
{
	bool is_path = *rig->memory == '/';
	int fd = is_path ? open(rig->memory, O_RDWR) : make_pages();
	char *alias = map(fd, MEMORY_SIZE);

	rig->bytes = map(fd, MEMORY_SIZE) + SKIP;
	if (!strcmp(rig->memory, "udmabuf")) {
		register_udmabuf(rig, fd);
		return;
	}
	EXPECT(sroce_dio_register(rig->dio, alias + SKIP, BUFFER_SIZE, 0,
				  &rig->buffer),
	       0);
	/* A handle for files pins it on its first use in each way. */
	if (rig->file) {
		EXPECT(sroce_dio_copy(rig->dio, rig->buffer, 0, rig->buffer, 1,
				      1),
		       0);
		EXPECT(sroce_dio_pread(rig->file, rig->buffer, 0, 0, 1), 1);
	}
	/* The library would now crash if it touched the buffer. */
	if (!is_path)
		EXPECT(mprotect(alias, MEMORY_SIZE, PROT_NONE), 0);
}

/* Fills memory with noise, and returns a copy. */
static char *scramble(char *bytes, size_t size)
{
	static uint64_t state = 1;
	uint64_t *model = malloc(size);

	CHECK(model);
	for (size_t i = 0; i < size / sizeof(*model); i++) {
		state = state * 6364136223846793005ULL + 1;
		model[i] = state ^ state >> 32;
	}
	memcpy(bytes, model, size);
	return (char *)model;
}

static void open_namespace(struct rig *rig)
{
	/* No probe may advance a batch while a case is spoiling the target. */
	if (rig->spoil)
		rig->options.keep_alive_ms = UINT32_MAX;
	EXPECT(sroce_dio_open(&rig->options, sizeof(rig->options), &rig->dio),
	       0);
	EXPECT(sroce_dio_get_info(rig->dio, &rig->info, sizeof(rig->info)), 0);
	if (rig->options.queues)
		EXPECT(rig->info.queues, rig->options.queues);
}

static void open_file(struct rig *rig)
{
	EXPECT(sroce_dio_open_files(&rig->options, sizeof(rig->options),
				    &rig->dio),
	       0);
	rig->fd = open(rig->path, O_RDWR | O_DIRECT);
	EXPECT(sroce_dio_file_open(rig->dio, rig->fd, 0, &rig->file), 0);
	EXPECT(!!sroce_dio_file_why_staged(rig->file), rig->is_staged);
	rig->info.size = lseek(rig->fd, 0, SEEK_END);
}

void rig_open(struct rig *rig)
{
	if (rig->path)
		open_file(rig);
	else
		open_namespace(rig);
	CHECK(rig->info.size >= BUFFER_SIZE);
	register_buffer(rig);
	rig->disk = map(open(rig->backing, O_RDWR), rig->info.size);
	rig->disk_model = scramble(rig->disk, rig->info.size);
	rig->bytes_model = scramble(rig->bytes, BUFFER_SIZE);
}

struct sroce_dio_stats rig_stats(struct rig *rig)
{
	struct sroce_dio_stats stats;

	EXPECT(sroce_dio_get_stats(rig->dio, &stats, sizeof(stats)), 0);
	return stats;
}

struct sroce_dio_request rig_request(struct rig *rig, uint32_t operation,
				     uint64_t buffer_offset, uint64_t offset,
				     uint64_t length)
{
	return (struct sroce_dio_request){ .operation = operation,
					   .buffer = rig->buffer,
					   .buffer_offset = buffer_offset,
					   .offset = offset,
					   .length = length,
					   .file = rig->file };
}

int64_t rig_run(struct rig *rig, const struct sroce_dio_request *request)
{
	bool is_read = request->operation == SROCE_DIO_READ;
	int err;

	if (request->file)
		return (is_read ? sroce_dio_pread : sroce_dio_pwrite)(
			request->file, request->buffer, request->buffer_offset,
			request->offset, request->length);
	err = (is_read ? sroce_dio_read : sroce_dio_write)(
		rig->dio, request->buffer, request->buffer_offset,
		request->offset, request->length);
	return err ?: (int64_t)request->length;
}

void rig_model(struct rig *rig, const struct sroce_dio_request *request)
{
	char *bytes = rig->bytes_model + request->buffer_offset;
	char *disk = rig->disk_model + request->offset;

	if (request->operation == SROCE_DIO_READ)
		memcpy(bytes, disk, request->length);
	else
		memcpy(disk, bytes, request->length);
}

void rig_check(struct rig *rig)
{
	CHECK(!memcmp(rig->bytes, rig->bytes_model, BUFFER_SIZE));
	CHECK(!memcmp(rig->disk, rig->disk_model, rig->info.size));
}
