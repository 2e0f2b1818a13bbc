/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Errors, time and small files. */
#ifndef SROCE_INTEROP_UTIL_H
#define SROCE_INTEROP_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A copy that is built without make does not know it. */
#ifndef SROCE_VERSION
#define SROCE_VERSION "unknown"
#endif

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

#define EXIT_USAGE 2

/* These print to standard error, which is no part of the report. */
void note(const char *format, ...) PRINTF(1);
_Noreturn void fail(const char *format, ...) PRINTF(1);
_Noreturn void usage_error(const char *format, ...) PRINTF(1);
_Noreturn void flush_and_exit(int status);

int64_t now_us(void);
int64_t deadline_in(uint32_t ms);
/* Returns false once the deadline has passed, even if @fd is ready. */
bool wait_for_fd(int fd, short events, int64_t deadline);

/* A file's first line, or "". Returns whether there was one. */
bool read_line(char *line, size_t size, const char *format, ...) PRINTF(3);
/* Ends the text within @size, and leaves only printable ASCII in it. */
void make_printable(char *text, size_t size);

#endif
