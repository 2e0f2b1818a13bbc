/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the parts of the sroce-dio command share. */
#ifndef DIO_COMMAND_H
#define DIO_COMMAND_H

#include <inttypes.h>
#include <stdbool.h>
#include <sys/param.h>

#include "parse.h"
#include "sroce-dio.h"

#define MIB (1024 * 1024)
#define NOT_GIVEN UINT64_MAX

enum {
	EXIT_FAILED = 1,
	EXIT_USAGE,
	EXIT_DIFFERENT,
	EXIT_NO_CONNECTION,
};

struct settings {
	struct sroce_dio_options target;
	struct address address; /* target.address, once it is parsed */
	bool has_target_option;
	const char *path; /* in place of a target */
	const char *file;
	const char *memory;
	uint64_t memory_offset;
	uint64_t offset, length;
	uint64_t request_size;
	unsigned int depth;
	bool staged, overwrite, json;
};

/* options.c. Returns the index of the first word that is no option. */
int parse_options(int argc, char **argv, struct settings *settings);
uint64_t take_quantity(enum quantity quantity, const char *name,
		       const char *text, uint64_t least, uint64_t most);
void take_address(struct settings *settings, const char *text);
void take_storage(struct settings *settings, const char *text);

/* memory.c. The process's end releases it. */
struct memory {
	char *map; /* NULL if only the device can reach it */
	struct sroce_dio_buffer *buffer;
};

struct memory memory_in_ram(struct sroce_dio *dio, uint64_t size);
struct memory memory_as_chosen(struct sroce_dio *dio,
			       const struct settings *settings, uint64_t size);
void memory_copy(struct sroce_dio *dio, const struct memory *to,
		 uint64_t to_offset, const struct memory *from,
		 uint64_t from_offset, uint64_t length);

/* storage.c */
struct storage {
	struct sroce_dio *dio;
	struct sroce_dio_info info; /* for a file, only the two sizes */

	/* For a file */
	struct sroce_dio_file *file, *staged_file;
	int fd;
	bool can_grow;
};

/* @mode is for open(). */
struct storage storage_open(const struct settings *settings, int mode);
void storage_flush(const struct storage *storage);

/* transfer.c */
struct outcome {
	uint64_t bytes;
	double seconds;
	struct sroce_dio_stats stats;
	uint64_t staged_bytes; /* by the command, and not by the library */
	bool is_of_file;
	const char *why_staged;
};

struct transfer {
	const struct settings *settings;
	struct storage storage;
	enum sroce_dio_operation operation;
	uint64_t length;
	bool reuses_memory; /* else the memory holds the whole range */
	struct memory memory, staging;
	/* Fills a part of the memory before a write, or uses it after a read. */
	void (*visit)(struct transfer *transfer, uint64_t memory_offset,
		      uint64_t length);
};

void transfer_prepare(struct transfer *transfer, uint64_t length);
struct outcome transfer_run(struct transfer *transfer, const char *label,
			    bool staged);

/* attributes.c */
char *format_text(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
char *join(const char *folder, const char *name);
bool attribute_set(const char *folder, const char *name, const char *value);
/* Returns the first line, or "". */
const char *attribute_get(const char *folder, const char *name);

/* identity.c. After NULL, nvmet's random UUID must do. */
const char *namespace_uuid(const struct sroce_dio_options *target,
			   const char *drive);

/* listeners.c */
struct listener {
	const char *family; /* as nvmet names it; NULL ends a list */
	char address[NI_MAXHOST];
	bool is_loopback;
	bool is_open;
};

struct listener *listeners_find(const struct address *address);
bool listener_has_address(const struct listener *listener, const char *text);

/* storage.c, verbs.c and target.c. Each returns the exit status. */
int run_info(const struct settings *settings);
int run_read(const struct settings *settings);
int run_write(const struct settings *settings);
int run_verify(const struct settings *settings);
int run_bench(const struct settings *settings);
int run_serve(const struct settings *settings);
int run_unserve(const struct settings *settings);

/* output.c */
void die(int status, const char *format, ...)
	__attribute__((format(printf, 2, 3), noreturn));
void check_dio(int result);
double seconds_now(void);
void progress_show(const char *label, uint64_t done, uint64_t total,
		   double start);
void progress_clear(void);
void print_json_fields(const struct outcome *outcome);
/* Which way a file's bytes go. */
void print_way(const char *why_staged);
void print_json_way(const char *why_staged);
void print_heading(void);
void print_row(const char *label, const struct outcome *outcome);

#endif
