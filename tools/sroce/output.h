/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A command prints a list of records, once for both forms: as lines of
 * "name value" pairs, or as an array of JSON objects.
 */
#ifndef SROCE_TOOL_OUTPUT_H
#define SROCE_TOOL_OUTPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void output_use_json(void);
bool output_is_json(void);
/* Ends the program if anything could not be written. */
void flush_output(void);

void begin_list(void);
void end_list(void);
void begin_record(void);
void end_record(void);

/* In text only: goes on in an indented line. */
void fold_record(void);
/* A record in a record. In text it is an indented line that starts with @name. */
void begin_group(const char *name);
void end_group(void);

void print_string(const char *name, const char *value);
void print_number(const char *name, uint64_t value);
/*
 * Text has the unit after the value, and JSON after the name: _kbps or _ns.
 * Text shows 0 as the word @zero, and JSON as null, unless that is NULL.
 */
void print_rate(const char *name, uint32_t kbps, const char *zero);
void print_time(const char *name, uint32_t ns, const char *zero);

/* Each prints one line and exits: with 1, and with 2. */
_Noreturn void fail(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
_Noreturn void usage_error(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* Returns its argument, unless that is NULL. */
void *allocated(void *memory);

#endif
