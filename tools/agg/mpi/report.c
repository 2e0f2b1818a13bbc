// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What SROCE_AGG_VERBOSE shows. Only a communicator's rank 0 prints. */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "report.h"
#include "settings.h"

#define LINE_SIZE 512

static const char *const names[CALL_KINDS] = {
	[CALL_BARRIER] = "MPI_Barrier",
	[CALL_ALLREDUCE] = "MPI_Allreduce",
	[CALL_IALLREDUCE] = "MPI_Iallreduce",
	[CALL_REDUCE] = "MPI_Reduce",
	[CALL_BCAST] = "MPI_Bcast",
};

void report(MPI_Comm comm, const char *format, ...)
{
	char name[MPI_MAX_OBJECT_NAME], text[LINE_SIZE];
	int rank, size, length;
	va_list arguments;

	PMPI_Comm_rank(comm, &rank);
	if (!settings.is_verbose || rank)
		return;
	PMPI_Comm_get_name(comm, name, &length);
	PMPI_Comm_size(comm, &size);
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "sroce-agg: %s (%d ranks): %s\n",
		length ? name : "a communicator", size, text);
}

void report_timing(MPI_Comm comm, enum call_kind kind,
		   const struct timing *timing)
{
	report(comm, "%s of %" PRIu64 " bytes: tree %.0f us, MPI %.0f us",
	       names[kind], timing->bytes, timing->tree * 1e6,
	       timing->mpi * 1e6);
}

/* In the form that SROCE_AGG_SIZES takes. */
static void format_ranges(char *text, const struct sizes *sizes)
{
	for (int i = 0; i < sizes->count; i++) {
		const struct size_range *range = &sizes->ranges[i];

		text += sprintf(text, "%s%" PRIu64 "-", i ? " and " : "",
				range->from);
		if (range->to != SIZES_NO_END)
			text += sprintf(text, "%" PRIu64, range->to);
	}
}

void report_sizes(MPI_Comm comm, const struct sizes sizes[CALL_KINDS])
{
	for (int kind = 0; kind < CALL_KINDS; kind++) {
		char text[LINE_SIZE] = "none";

		format_ranges(text, &sizes[kind]);
		report(comm, "%s's sizes for the tree: %s", names[kind], text);
	}
}
