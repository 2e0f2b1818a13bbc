// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens the storage that the command line names: a namespace or a file. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

/* Requests that end at its multiples suit O_DIRECT. */
#define FILE_BLOCK_SIZE 4096

static void open_namespace(struct storage *storage, const struct settings *s)
{
	check_dio(sroce_dio_open(&s->target, sizeof(s->target), &storage->dio));
	check_dio(sroce_dio_get_info(storage->dio, &storage->info,
				     sizeof(storage->info)));
}

static struct sroce_dio_file *add_file(struct storage *storage,
				       const char *path, unsigned int flags)
{
	struct sroce_dio_file *file;

	if (sroce_dio_file_open(storage->dio, storage->fd, flags, &file))
		die(EXIT_FAILED, "%s: %s", path, sroce_dio_last_error());
	return file;
}

/* Copying a file onto itself would destroy it. */
static void check_distinct(int fd, const struct settings *s)
{
	struct stat ours, other;

	if (s->file && !fstat(fd, &ours) && !stat(s->file, &other) &&
	    ours.st_dev == other.st_dev && ours.st_ino == other.st_ino)
		die(EXIT_FAILED, "%s and %s are the same file", s->path,
		    s->file);
}

static void open_path(struct storage *storage, const struct settings *s,
		      int mode)
{
	struct sroce_dio_options options = {
		.timeout_ms = s->target.timeout_ms,
		.queues = MIN(s->depth, SROCE_DIO_MAX_QUEUES),
	};
	off_t size;

	/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
	storage->fd = open(s->path, mode | O_NONBLOCK, 0666);
	if (storage->fd < 0)
		die(EXIT_FAILED, "%s: %m", s->path);
	check_distinct(storage->fd, s);
	/* Staging then spares the page cache, where the file system can. */
	fcntl(storage->fd, F_SETFL, O_DIRECT);
	check_dio(
		sroce_dio_open_files(&options, sizeof(options), &storage->dio));
	storage->staged_file =
		add_file(storage, s->path, SROCE_DIO_ALWAYS_STAGE);
	storage->file = s->staged ? storage->staged_file :
				    add_file(storage, s->path, 0);
	size = lseek(storage->fd, 0, SEEK_END);
	if (size < 0)
		die(EXIT_FAILED, "%s: %m", s->path);
	storage->info.size = size;
	storage->info.block_size = FILE_BLOCK_SIZE;
	storage->can_grow = mode & O_CREAT;
}

struct storage storage_open(const struct settings *s, int mode)
{
	struct storage storage = {};

	if (s->path)
		open_path(&storage, s, mode);
	else
		open_namespace(&storage, s);
	return storage;
}

void storage_flush(const struct storage *storage)
{
	if (!storage->file)
		check_dio(sroce_dio_flush(storage->dio));
	else if (fdatasync(storage->fd))
		die(EXIT_FAILED, "cannot flush the file: %m");
}

static void print_namespace(const struct sroce_dio_info *info, bool json)
{
	if (json) {
		printf("{\"size\": %" PRIu64 ", ", info->size);
		printf("\"block_size\": %u, \"max_transfer\": %u, ",
		       info->block_size, info->max_transfer);
		printf("\"read_only\": %s}\n",
		       info->read_only ? "true" : "false");
	} else {
		printf("%" PRIu64 " bytes in blocks of %u, %s\n", info->size,
		       info->block_size,
		       info->read_only ? "read-only" : "writable");
		printf("at most %u bytes in a command\n", info->max_transfer);
	}
}

static void print_file(const struct storage *storage, bool json)
{
	const char *why = sroce_dio_file_why_staged(storage->file);

	if (json) {
		printf("{\"size\": %" PRIu64, storage->info.size);
		print_json_way(why);
		puts("}");
	} else {
		printf("%" PRIu64 " bytes\n", storage->info.size);
		print_way(why);
	}
}

int run_info(const struct settings *s)
{
	struct storage storage = storage_open(s, O_RDONLY);

	if (storage.file)
		print_file(&storage, s->json);
	else
		print_namespace(&storage.info, s->json);
	sroce_dio_close(storage.dio);
	return EXIT_SUCCESS;
}
