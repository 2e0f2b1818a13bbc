// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Any range of a file moves, and the kernel's view of the file keeps up. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"

static void transfer(struct rig *rig, uint32_t operation,
		     uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	struct sroce_dio_request request =
		rig_request(rig, operation, buffer_offset, offset, length);
	struct sroce_dio_stats before = rig_stats(rig), after;

	EXPECT(rig_run(rig, &request), length);
	after = rig_stats(rig);
	EXPECT(after.direct_bytes - before.direct_bytes,
	       rig->is_staged ? 0 : length);
	EXPECT(after.staged_bytes - before.staged_bytes,
	       rig->is_staged ? length : 0);
	rig_model(rig, &request);
}

void test_file_ranges(struct rig *rig)
{
	/* XDR pads to 4 bytes. */
	const uint64_t lengths[] = { 0, 1, 2, 3, 4, 1021, 4096, 12289 };
	uint64_t place = 0;

	for (size_t i = 0; i < 4 * ARRAY_SIZE(lengths); i++) {
		transfer(rig, i & 1 ? SROCE_DIO_WRITE : SROCE_DIO_READ,
			 place + i, place + (i & 2 ? 4095 : 0), lengths[i / 4]);
		place += 32768;
	}
	rig_check(rig);
	transfer(rig, SROCE_DIO_READ, 7, 5, 2 * MIB + 3);
	transfer(rig, SROCE_DIO_WRITE, MIB + 1, rig->info.size - 2 * MIB - 1,
		 2 * MIB + 1);
}

/* Reads into the start of the buffer, past the end of the file. */
static void read_tail(struct rig *rig, uint64_t offset, uint64_t left)
{
	struct sroce_dio_request request =
		rig_request(rig, SROCE_DIO_READ, 0, offset, 3 * MIB);
	struct sroce_dio_completion done;

	EXPECT(rig_run(rig, &request), left);
	EXPECT(sroce_dio_submit(rig->dio, &request, sizeof(request), 1), 0);
	EXPECT(sroce_dio_wait(rig->dio, &done, sizeof(done), 1, 1, -1), 1);
	EXPECT(done.status, 0);
	EXPECT(done.length, left);
}

static off_t size_of(int fd)
{
	struct stat status;

	EXPECT(fstat(fd, &status), 0);
	return status.st_size;
}

void test_file_ends(struct rig *rig)
{
	const uint64_t size = rig->info.size, far = 5ULL << 30;
	int backing = open(rig->backing, O_WRONLY | O_APPEND);

	read_tail(rig, size, 0);
	read_tail(rig, far, 0);
	read_tail(rig, size - MIB - 3, MIB + 3);
	memcpy(rig->bytes_model, rig->disk_model + size - MIB - 3, MIB + 3);
	rig_check(rig);

	/* An append by the server's own host, and one by us */
	EXPECT(write(backing, "theirs", 6), 6);
	EXPECT(sroce_dio_pwrite(rig->file, rig->buffer, 99, size + 6, 5), 5);
	EXPECT(size_of(rig->fd), size + 11);
	read_tail(rig, size, 11);
	memmove(rig->bytes_model + 6, rig->bytes_model + 99, 5);
	memcpy(rig->bytes_model, "theirs", 6);
	rig_check(rig);

	/* A hole, which ends beyond 32 bits */
	EXPECT(sroce_dio_pwrite(rig->file, rig->buffer, 1, far, 1), 1);
	EXPECT(size_of(rig->fd), far + 1);
	read_tail(rig, far - MIB - 1, MIB + 2);
	memset(rig->bytes_model, 0, MIB + 1);
	rig->bytes_model[MIB + 1] = 'h';
	EXPECT(ftruncate(rig->fd, size), 0);
	close(backing);
}

static void check_kernel_reads(struct rig *rig, int fd)
{
	static char bytes[9000];

	EXPECT(pread(fd, bytes, sizeof(bytes), 0), sizeof(bytes));
	CHECK(!memcmp(bytes, rig->disk_model, sizeof(bytes)));
}

static void kernel_write(struct rig *rig, int fd, char byte, off_t offset)
{
	EXPECT(pwrite(fd, &byte, 1, offset), 1);
	rig->disk_model[offset] = byte;
}

/* Returns whether it went the file's usual way, and was not staged instead. */
static bool write_over_cache(struct rig *rig, uint64_t buffer_offset)
{
	struct sroce_dio_request write =
		rig_request(rig, SROCE_DIO_WRITE, buffer_offset, 100, 5000);
	uint64_t staged = rig_stats(rig).staged_bytes;

	EXPECT(rig_run(rig, &write), write.length);
	rig_model(rig, &write);
	return rig->is_staged || rig_stats(rig).staged_bytes == staged;
}

/* The kernel may hold a page for a moment after its I/O, so not all are direct. */
void test_file_cache(struct rig *rig)
{
	int fd = open(rig->path, O_RDWR);

	for (int round = 0, usual = 0; usual < 3; round++) {
		CHECK(round < 1000);
		/* What the kernel holds is seen, and does not land later. */
		kernel_write(rig, fd, 2 * round, 4000);
		transfer(rig, SROCE_DIO_READ, 0, 0, 80000);
		kernel_write(rig, fd, 2 * round + 1, 200);
		check_kernel_reads(rig, fd);

		/* What it has cached is replaced. */
		usual += write_over_cache(rig, MIB + round);
		check_kernel_reads(rig, fd);
	}
	close(fd);
}

void test_mapped_file(struct rig *rig)
{
	int fd = open(rig->path, O_RDWR);
	char *map = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	CHECK(map != MAP_FAILED);
	rig->disk_model[50] = ++map[50];
	transfer(rig, SROCE_DIO_READ, 0, 0, 80000);
	CHECK(!write_over_cache(rig, MIB));
	CHECK(!memcmp(map, rig->disk_model, 8192));
	check_kernel_reads(rig, fd);
	munmap(map, MIB);
	EXPECT(fsync(fd), 0);
	close(fd);
}

#define HALF_PAGE 2048

struct neighbour {
	struct rig *rig;
	struct sroce_dio_file *file;
	uint64_t offset;
};

static void *write_half_page(void *argument)
{
	struct neighbour *writer = argument;
	struct rig *rig = writer->rig;

	for (int round = 0; round < 100; round++) {
		struct sroce_dio_request write =
			rig_request(rig, SROCE_DIO_WRITE, MIB + round,
				    writer->offset, HALF_PAGE);
		struct sroce_dio_request read =
			rig_request(rig, SROCE_DIO_READ, writer->offset,
				    writer->offset, HALF_PAGE);

		write.file = writer->file;
		EXPECT(rig_run(rig, &write), HALF_PAGE);
		rig_model(rig, &write);
		EXPECT(rig_run(rig, &read), HALF_PAGE);
		rig_model(rig, &read);
		CHECK(!memcmp(rig->bytes + writer->offset,
			      rig->bytes + MIB + round, HALF_PAGE));
	}
	return NULL;
}

/* The kernel writes whole pages back, with whatever it has cached of them. */
void test_both_ways(struct rig *rig)
{
	struct neighbour direct = { rig, rig->file, 0 };
	struct neighbour staged = { rig, NULL, HALF_PAGE };
	int fd = open(rig->path, O_RDWR);
	pthread_t thread;

	EXPECT(sroce_dio_file_open(rig->dio, fd, SROCE_DIO_ALWAYS_STAGE,
				   &staged.file),
	       0);
	EXPECT(pthread_create(&thread, NULL, write_half_page, &staged), 0);
	write_half_page(&direct);
	EXPECT(pthread_join(thread, NULL), 0);
	EXPECT(sroce_dio_file_close(staged.file), 0);
	close(fd);
}

static void refuse_descriptor(struct rig *rig, const char *path, int mode,
			      int err)
{
	struct sroce_dio_file *file;
	int fd = open(path, mode);

	CHECK(fd >= 0);
	EXPECT(sroce_dio_file_open(rig->dio, fd, 0, &file), err);
	close(fd);
}

static void refuse_operation(struct rig *rig, int mode, uint32_t operation)
{
	struct sroce_dio_request request = rig_request(rig, operation, 0, 0, 9);
	int fd = open(rig->path, mode);

	EXPECT(sroce_dio_file_open(rig->dio, fd, 0, &request.file), 0);
	EXPECT(rig_run(rig, &request), -EBADF);
	EXPECT(sroce_dio_file_close(request.file), 0);
	close(fd);
}

/* Closing abandons the requests, and releases the file and the buffer. */
static void close_while_busy(struct rig *rig)
{
	static char bytes[MIB];
	struct sroce_dio_request request =
		rig_request(rig, SROCE_DIO_READ, 0, 0, sizeof(bytes));
	struct sroce_dio *dio;

	EXPECT(sroce_dio_open_files(&rig->options, sizeof(rig->options), &dio),
	       0);
	EXPECT(sroce_dio_register(dio, bytes, MIB, 0, &request.buffer), 0);
	EXPECT(sroce_dio_submit(dio, &request, sizeof(request), 1), -EINVAL);
	EXPECT(sroce_dio_file_open(dio, rig->fd, 0, &request.file), 0);
	for (int i = 0; i < 20; i++)
		EXPECT(sroce_dio_submit(dio, &request, sizeof(request), 1), 0);
	sroce_dio_close(dio);
}

void test_file_arguments(struct rig *rig)
{
	struct sroce_dio_options options = { .address = "192.0.2.1" };
	struct sroce_dio_request flush = { .operation = SROCE_DIO_FLUSH,
					   .file = rig->file };
	struct sroce_dio_file *file;
	struct sroce_dio *dio;

	EXPECT(sroce_dio_open_files(&options, sizeof(options), &dio), -EINVAL);
	EXPECT(sroce_dio_file_open(rig->dio, -1, 0, &file), -EBADF);
	EXPECT(sroce_dio_file_open(rig->dio, rig->fd, 2, &file), -EINVAL);
	refuse_descriptor(rig, "/", O_RDONLY, -EINVAL);
	refuse_descriptor(rig, "/dev/null", O_RDWR, -EINVAL);
	refuse_descriptor(rig, rig->path, O_PATH, -EBADF);
	refuse_descriptor(rig, rig->path, O_WRONLY | O_APPEND, -EINVAL);
	refuse_operation(rig, O_RDONLY, SROCE_DIO_WRITE);
	refuse_operation(rig, O_WRONLY, SROCE_DIO_READ);

	EXPECT(sroce_dio_pread(NULL, rig->buffer, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_pread(rig->file, NULL, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_pread(rig->file, rig->buffer, 1, 0, BUFFER_SIZE),
	       -ERANGE);
	EXPECT(sroce_dio_pwrite(rig->file, rig->buffer, 0, INT64_MAX, 1),
	       -ERANGE);
	EXPECT(sroce_dio_read(rig->dio, rig->buffer, 0, 0, 1), -EINVAL);
	EXPECT(sroce_dio_flush(rig->dio), -EINVAL);
	EXPECT(sroce_dio_reconnect(rig->dio), -EINVAL);
	EXPECT(sroce_dio_get_info(rig->dio, &rig->info, sizeof(rig->info)),
	       -EINVAL);
	EXPECT(sroce_dio_submit(rig->dio, &flush, sizeof(flush), 1), -EINVAL);
	close_while_busy(rig);
}
