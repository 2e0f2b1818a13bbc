// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Errors, the progress bar and results. */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "command.h"

#define BAR "##############################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define REDRAW_SECONDS 0.1

static bool bar_is_shown;

void die(int status, const char *format, ...)
{
	int saved = errno;
	va_list arguments;

	progress_clear();
	fputs("sroce-dio: ", stderr);
	errno = saved;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputs(status == EXIT_USAGE ? " (see --help)\n" : "\n", stderr);
	exit(status);
}

void check_dio(int result)
{
	switch (-MIN(result, 0)) {
	case 0:
		return;
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTUNREACH:
	case ENODEV:
	case ENOTCONN:
	case ETIMEDOUT:
		die(EXIT_NO_CONNECTION, "%s", sroce_dio_last_error());
	default:
		die(EXIT_FAILED, "%s", sroce_dio_last_error());
	}
}

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static double mib_per_second(uint64_t bytes, double seconds)
{
	return seconds > 0 ? bytes / seconds / MIB : 0;
}

void progress_show(const char *label, uint64_t done, uint64_t total,
		   double start)
{
	static double drawn;
	double now = seconds_now(), part = (double)done / total;

	if (now - drawn < REDRAW_SECONDS)
		return;
	drawn = now;
	if (!isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\r%-7s [%-*.*s] %3d%% %9.1f MiB/s", label, BAR_WIDTH,
		(int)(part * BAR_WIDTH), BAR, (int)(part * 100),
		mib_per_second(done, now - start));
	bar_is_shown = true;
}

void progress_clear(void)
{
	if (bar_is_shown)
		fputs("\r\033[K", stderr);
	bar_is_shown = false;
}

/* Between the target and the memory. With a software device, the CPU's work. */
static uint64_t copied_bytes(const struct outcome *outcome)
{
	return outcome->stats.direct_bytes + outcome->stats.edge_bytes +
	       outcome->stats.bounced_bytes + outcome->stats.staged_bytes +
	       outcome->staged_bytes;
}

/* With --staged, a file's bytes are staged by both the command and the library. */
static uint64_t staged_bytes(const struct outcome *outcome)
{
	return MAX(outcome->staged_bytes, outcome->stats.staged_bytes);
}

void print_way(const char *why_staged)
{
	if (why_staged)
		printf("The file is staged: %s.\n", why_staged);
	else
		puts("The file's path is direct, by NFS over RDMA.");
}

/* No reason has a character that JSON escapes. */
void print_json_way(const char *why_staged)
{
	printf(", \"way\": \"%s\"", why_staged ? "staged" : "direct");
	if (why_staged)
		printf(", \"why_staged\": \"%s\"", why_staged);
}

void print_json_fields(const struct outcome *outcome)
{
	printf("\"bytes\": %" PRIu64 ", ", outcome->bytes);
	printf("\"seconds\": %.6f, ", outcome->seconds);
	printf("\"mib_per_second\": %.1f, ",
	       mib_per_second(outcome->bytes, outcome->seconds));
	printf("\"commands\": %" PRIu64 ", ", outcome->stats.commands);
	printf("\"bounced_bytes\": %" PRIu64 ", ",
	       outcome->stats.bounced_bytes);
	printf("\"staged_bytes\": %" PRIu64 ", ", staged_bytes(outcome));
	printf("\"copied_bytes\": %" PRIu64, copied_bytes(outcome));
	if (outcome->is_of_file)
		print_json_way(outcome->why_staged);
}

void print_heading(void)
{
	printf("%-7s %13s %9s %13s %13s %13s\n", "", "bytes", "MiB/s",
	       "bounced", "staged", "copied");
}

void print_row(const char *label, const struct outcome *outcome)
{
	printf("%-7s %13" PRIu64 " %9.1f", label, outcome->bytes,
	       mib_per_second(outcome->bytes, outcome->seconds));
	printf(" %13" PRIu64 " %13" PRIu64 " %13" PRIu64 "\n",
	       outcome->stats.bounced_bytes, staged_bytes(outcome),
	       copied_bytes(outcome));
}
