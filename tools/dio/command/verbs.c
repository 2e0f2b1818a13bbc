// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The commands that move data. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"

#define BENCH_LENGTH (256 * MIB)

struct file_transfer {
	struct transfer transfer; /* first, so that a visitor finds the rest */
	FILE *file;
	struct memory chunk; /* the file's side of the memory */
	char *expected;
	uint64_t compared, differences, first_difference;
};

static void read_file(struct file_transfer *f, char *to, uint64_t length)
{
	if (fread(to, 1, length, f->file) != length)
		die(EXIT_FAILED, "%s: %s", f->transfer.settings->file,
		    feof(f->file) ? "it ends before the range does" :
				    strerror(errno));
}

static void fill(struct transfer *t, uint64_t offset, uint64_t length)
{
	struct file_transfer *f = (struct file_transfer *)t;

	read_file(f, f->chunk.map, length);
	memory_copy(t->storage.dio, &t->memory, offset, &f->chunk, 0, length);
}

static void save(struct transfer *t, uint64_t offset, uint64_t length)
{
	struct file_transfer *f = (struct file_transfer *)t;

	memory_copy(t->storage.dio, &f->chunk, 0, &t->memory, offset, length);
	if (fwrite(f->chunk.map, 1, length, f->file) != length)
		die(EXIT_FAILED, "%s: %m", t->settings->file);
}

static void compare(struct transfer *t, uint64_t offset, uint64_t length)
{
	struct file_transfer *f = (struct file_transfer *)t;
	uint64_t position = f->compared;

	f->compared += length;
	memory_copy(t->storage.dio, &f->chunk, 0, &t->memory, offset, length);
	read_file(f, f->expected, length);
	if (!memcmp(f->chunk.map, f->expected, length))
		return;
	for (uint64_t i = 0; i < length; i++)
		if (f->chunk.map[i] != f->expected[i] && !f->differences++)
			f->first_difference = position + i;
}

static void open_file(struct file_transfer *f, const char *path,
		      const char *mode)
{
	f->file = fopen(path, mode);
	if (!f->file)
		die(EXIT_FAILED, "%s: %m", path);
}

/* Opens the file to be read, and returns how much of it is wanted. */
static uint64_t open_source(struct file_transfer *f, const struct settings *s)
{
	struct stat status;
	uint64_t size;

	open_file(f, s->file, "r");
	if (fstat(fileno(f->file), &status))
		die(EXIT_FAILED, "%s: %m", s->file);
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode)) {
		if (s->length == NOT_GIVEN)
			die(EXIT_USAGE, "%s has no size: give --length",
			    s->file);
		return s->length;
	}
	if (fseeko(f->file, 0, SEEK_END))
		die(EXIT_FAILED, "%s: %m", s->file);
	size = ftello(f->file);
	rewind(f->file);
	if (s->length != NOT_GIVEN && s->length > size)
		die(EXIT_FAILED, "%s has only %" PRIu64 " bytes", s->file,
		    size);
	return MIN(size, s->length);
}

/* With no file, the memory is where the bytes come from or stay. */
static void prepare(struct file_transfer *f, const struct settings *s,
		    uint64_t length)
{
	struct transfer *t = &f->transfer;

	if (!s->file && !strchr(s->memory, ':'))
		die(EXIT_USAGE,
		    "give a FILE, or memory that outlives the command");
	t->reuses_memory = s->file;
	if (!s->file)
		t->visit = NULL;
	t->settings = s;
	t->storage = storage_open(s, t->operation == SROCE_DIO_WRITE ?
					     O_WRONLY | O_CREAT :
					     O_RDONLY);
	transfer_prepare(t, length);
	if (s->file)
		f->chunk = memory_in_ram(t->storage.dio, s->request_size);
}

static int run_copy(struct file_transfer *f, const char *label)
{
	const struct settings *s = f->transfer.settings;
	struct outcome outcome = transfer_run(&f->transfer, label, s->staged);

	if (f->file && fclose(f->file))
		die(EXIT_FAILED, "%s: %m", s->file);
	if (s->json) {
		putchar('{');
		print_json_fields(&outcome);
		puts("}");
	} else {
		print_heading();
		print_row(label, &outcome);
		if (outcome.is_of_file)
			print_way(outcome.why_staged);
	}
	sroce_dio_close(f->transfer.storage.dio);
	return EXIT_SUCCESS;
}

int run_read(const struct settings *s)
{
	struct file_transfer f = {
		.transfer = { .operation = SROCE_DIO_READ, .visit = save },
	};

	prepare(&f, s, s->length);
	/* Only now, so that a mistake does not cost the file's contents. */
	if (s->file)
		open_file(&f, s->file, "w");
	return run_copy(&f, "read");
}

int run_write(const struct settings *s)
{
	struct file_transfer f = {
		.transfer = { .operation = SROCE_DIO_WRITE, .visit = fill },
	};

	if (!s->file && s->length == NOT_GIVEN)
		die(EXIT_USAGE, "give a FILE or --length");
	prepare(&f, s, s->file ? open_source(&f, s) : s->length);
	return run_copy(&f, "write");
}

static void print_verdict(const struct file_transfer *f,
			  const struct outcome *outcome)
{
	if (f->transfer.settings->json) {
		printf("{\"different_bytes\": %" PRIu64 ", ", f->differences);
		if (f->differences)
			printf("\"first_difference\": %" PRIu64 ", ",
			       f->first_difference);
		print_json_fields(outcome);
		puts("}");
	} else if (f->differences) {
		printf("%" PRIu64 " of %" PRIu64 " bytes differ",
		       f->differences, outcome->bytes);
		printf(", the first at offset %" PRIu64 " of the file\n",
		       f->first_difference);
	} else {
		printf("all %" PRIu64 " bytes are the same\n", outcome->bytes);
	}
}

int run_verify(const struct settings *s)
{
	struct file_transfer f = {
		.transfer = { .operation = SROCE_DIO_READ, .visit = compare },
		.expected = malloc(s->request_size),
	};
	struct outcome outcome;

	if (!f.expected)
		die(EXIT_FAILED, "out of memory");
	prepare(&f, s, open_source(&f, s));
	outcome = transfer_run(&f.transfer, "verify", s->staged);
	print_verdict(&f, &outcome);
	sroce_dio_close(f.transfer.storage.dio);
	free(f.expected);
	return f.differences ? EXIT_DIFFERENT : EXIT_SUCCESS;
}

static void print_comparison(const struct settings *s,
			     const struct outcome *direct,
			     const struct outcome *staged)
{
	if (s->json) {
		printf("{\"direct\": {");
		print_json_fields(direct);
		printf("}, \"staged\": {");
		print_json_fields(staged);
		puts("}}");
		return;
	}
	print_heading();
	print_row("direct", direct);
	print_row("staged", staged);
	if (direct->why_staged)
		print_way(direct->why_staged);
	else
		printf("The direct path is %.2f times as fast.\n",
		       staged->seconds / direct->seconds);
}

int run_bench(const struct settings *s)
{
	struct transfer t = {
		.operation = s->overwrite ? SROCE_DIO_WRITE : SROCE_DIO_READ,
		.reuses_memory = true,
		.settings = s,
		.storage = storage_open(s, s->overwrite ? O_WRONLY : O_RDONLY),
	};
	struct outcome direct, staged;

	transfer_prepare(&t, s->length);
	if (s->length == NOT_GIVEN)
		t.length = MIN(t.length, BENCH_LENGTH);
	if (!t.length)
		die(EXIT_FAILED, "the range is empty");
	/* Neither path should pay for page faults or the target's cold cache. */
	transfer_run(&t, "warm-up", true);
	if (s->path)
		transfer_run(&t, "warm-up", false);
	direct = transfer_run(&t, "direct", false);
	staged = transfer_run(&t, "staged", true);
	print_comparison(s, &direct, &staged);
	sroce_dio_close(t.storage.dio);
	return EXIT_SUCCESS;
}
