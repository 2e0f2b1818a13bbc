// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A file's request fails with its own cause, and the next one works. */

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rig.h"

#define NOBODY 65534

static void check_still_works(struct rig *rig)
{
	struct sroce_dio_request read =
		rig_request(rig, SROCE_DIO_READ, 1, 2, 50000);
	struct sroce_dio_request write =
		rig_request(rig, SROCE_DIO_WRITE, MIB, 3, 50000);

	EXPECT(rig_run(rig, &read), read.length);
	rig_model(rig, &read);
	EXPECT(rig_run(rig, &write), write.length);
	rig_model(rig, &write);
}

/* The library's fdatasync() takes an error that the caller's would have had. */
static void lose_cached_write(struct rig *rig)
{
	int fd = open(rig->path, O_RDWR);
	struct sroce_dio_file *file;

	EXPECT(sroce_dio_file_open(rig->dio, fd, 0, &file), 0);
	EXPECT(pwrite(fd, "lost", 4, 2 * rig->info.size), 4);
	for (int i = 0; i < 2; i++)
		EXPECT(sroce_dio_pread(file, rig->buffer, 0, 0, 1), -ENOSPC);
	EXPECT(sroce_dio_file_close(file), 0);
	close(fd);
	/* Each descriptor that was open is told once. */
	fsync(rig->fd);
}

/* The spoiled disk has room for a part of the write. */
void test_full_disk(struct rig *rig)
{
	EXPECT(system(rig->spoil), 0);
	EXPECT(sroce_dio_pwrite(rig->file, rig->buffer, 0, rig->info.size,
				3 * MIB),
	       -ENOSPC);
	check_still_works(rig);
	if (!rig->is_staged)
		lose_cached_write(rig);
	EXPECT(system(rig->mend), 0);
	EXPECT(ftruncate(rig->fd, rig->info.size), 0);
}

static struct sroce_dio_file *open_as_nobody(struct rig *rig, int fd)
{
	struct sroce_dio_file *file;

	EXPECT(seteuid(NOBODY), 0);
	EXPECT(sroce_dio_file_open(rig->dio, fd, 0, &file), 0);
	EXPECT(seteuid(0), 0);
	return file;
}

void test_permissions(struct rig *rig)
{
	struct sroce_dio_file *file;

	EXPECT(chmod(rig->backing, 0666), 0);
	file = open_as_nobody(rig, rig->fd);
	CHECK(!sroce_dio_file_why_staged(file));
	EXPECT(chmod(rig->backing, 0644), 0);
	EXPECT(sroce_dio_pwrite(file, rig->buffer, 0, 0, 9), -EACCES);
	EXPECT(sroce_dio_pread(file, rig->buffer, 0, 0, 9), 9);
	memcpy(rig->bytes_model, rig->disk_model, 9);
	EXPECT(chmod(rig->backing, 0600), 0);
	EXPECT(sroce_dio_pread(file, rig->buffer, 9, 0, 9), -EACCES);

	/* Only the kernel has the right of the user who opened it. */
	file = open_as_nobody(rig, rig->fd);
	CHECK(sroce_dio_file_why_staged(file));
	EXPECT(sroce_dio_pread(file, rig->buffer, 9, 9, 9), 9);
	memcpy(rig->bytes_model, rig->disk_model, 18);
	check_still_works(rig);
}

/* With NFS 3, the server forgets a removed file even while it is open. */
void test_stale_handle(struct rig *rig)
{
	struct sroce_dio_file *file;
	char ours[256], theirs[256];
	int fd;

	snprintf(ours, sizeof(ours), "%s.removed", rig->path);
	snprintf(theirs, sizeof(theirs), "%s.removed", rig->backing);
	fd = open(ours, O_RDWR | O_CREAT, 0600);
	EXPECT(sroce_dio_file_open(rig->dio, fd, 0, &file), 0);
	CHECK(!sroce_dio_file_why_staged(file));
	EXPECT(unlink(theirs), 0);
	EXPECT(sroce_dio_pread(file, rig->buffer, 0, 0, 9), -ESTALE);
	EXPECT(sroce_dio_pwrite(file, rig->buffer, 0, 0, 9), -ESTALE);
	check_still_works(rig);
}

void test_dead_server(struct rig *rig)
{
	check_still_works(rig);
	EXPECT(system(rig->spoil), 0);
	EXPECT(sroce_dio_pread(rig->file, rig->buffer, 0, 0, MIB), -ETIMEDOUT);
	EXPECT(sroce_dio_pwrite(rig->file, rig->buffer, 0, 0, MIB), -ETIMEDOUT);
	puts(sroce_dio_last_error());
	EXPECT(system(rig->mend), 0);
	check_still_works(rig);
}

/* Memory that may not be locked is staged. */
void test_unpinned(struct rig *rig)
{
	const struct rlimit limit = { 0, RLIM_INFINITY };
	uint64_t staged = rig_stats(rig).staged_bytes;
	struct sroce_dio_buffer *buffer;
	static char bytes[MIB];

	EXPECT(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
	EXPECT(seteuid(NOBODY), 0);
	EXPECT(sroce_dio_register(rig->dio, bytes, MIB, 0, &buffer), 0);
	EXPECT(sroce_dio_pread(rig->file, buffer, 0, 1, MIB), MIB);
	EXPECT(seteuid(0), 0);
	CHECK(!memcmp(bytes, rig->disk_model + 1, MIB));
	EXPECT(rig_stats(rig).staged_bytes - staged, MIB);
}
