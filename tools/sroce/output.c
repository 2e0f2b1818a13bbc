// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Prints records and errors. */

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "escape.h"
#include "output.h"

#define EXIT_USAGE 2

static bool json;
/* Nothing has been printed in this line, object or array. */
static bool fresh;

void output_use_json(void)
{
	json = true;
}

bool output_is_json(void)
{
	return json;
}

void flush_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		fail("cannot write the output: %s", strerror(errno));
}

static void separate(void)
{
	if (!fresh)
		putchar(json ? ',' : ' ');
	fresh = false;
}

static void enter(const char *bracket)
{
	if (json)
		fputs(bracket, stdout);
	fresh = true;
}

/* The bracket waits for a record, so that a refused request prints nothing. */
void begin_list(void)
{
	fresh = true;
}

void end_list(void)
{
	if (json)
		puts(fresh ? "[]" : "]");
}

void begin_record(void)
{
	enter(fresh ? "[{" : ",{");
}

void end_record(void)
{
	putchar(json ? '}' : '\n');
	fresh = false;
}

void fold_record(void)
{
	if (json)
		return;
	fputs("\n    ", stdout);
	fresh = true;
}

static void print_name(const char *name, const char *json_suffix)
{
	separate();
	printf(json ? "\"%s%s\":" : "%s%s ", name, json ? json_suffix : "");
}

void begin_group(const char *name)
{
	fold_record();
	if (json) {
		print_name(name, "");
		enter("{");
	} else {
		printf("%-30s", name);
	}
}

void end_group(void)
{
	if (json)
		putchar('}');
	fresh = false;
}

void print_string(const char *name, const char *value)
{
	print_name(name, "");
	if (json)
		write_json_string(stdout, value);
	else
		write_printable(stdout, value);
}

void print_number(const char *name, uint64_t value)
{
	print_name(name, "");
	printf("%" PRIu64, value);
}

/* Each of the four @units is a thousand times the one before. */
static void print_quantity(uint32_t value, const char *zero,
			   const char *const *units, int digits)
{
	double scaled = value;

	if (!value && zero) {
		fputs(json ? "null" : zero, stdout);
	} else if (json) {
		printf("%" PRIu32, value);
	} else {
		for (; scaled >= 1000; units++)
			scaled /= 1000;
		printf("%.*g%s", digits, scaled, *units);
	}
}

/* With all its digits, so that it can be given back to "set". */
void print_rate(const char *name, uint32_t kbps, const char *zero)
{
	static const char *const units[] = { "kbit", "mbit", "gbit", "tbit" };

	print_name(name, "_kbps");
	print_quantity(kbps, zero, units, 10);
}

void print_time(const char *name, uint32_t ns, const char *zero)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	print_name(name, "_ns");
	print_quantity(ns, zero, units, 4);
}

static void complain(const char *format, va_list arguments, const char *end)
{
	char message[512];

	vsnprintf(message, sizeof(message), format, arguments);
	fputs("sroce: ", stderr);
	write_printable(stderr, message);
	fputs(end, stderr);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	complain(format, arguments, "\n");
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	complain(format, arguments, "; try \"sroce help\"\n");
	va_end(arguments);
	exit(EXIT_USAGE);
}

void *allocated(void *memory)
{
	if (!memory)
		fail("out of memory");
	return memory;
}
