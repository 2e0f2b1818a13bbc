// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The environment's variables, and the ranks' agreement on them. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"
#include "settings.h"

#define SIZES_VARIABLE "SROCE_AGG_SIZES"
#define VERBOSE_VARIABLE "SROCE_AGG_VERBOSE"

struct settings settings;

/* The first that any rank has is the one that is reported. */
enum obstacle {
	OBSTACLE_NO_NODE,
	OBSTACLE_NO_THREADS,
	OBSTACLE_BAD_SIZES,
	OBSTACLE_DIFFERENT_SIZES,
	OBSTACLE_NONE,
};

static const char *const explanations[] = {
	[OBSTACLE_NO_NODE] = "not every rank has " NODE_VARIABLE,
	[OBSTACLE_NO_THREADS] = "not every rank's MPI has MPI_THREAD_MULTIPLE",
	[OBSTACLE_BAD_SIZES] = SIZES_VARIABLE
	" takes auto, all, or a range such as 0-8KiB or 1MiB-",
	[OBSTACLE_DIFFERENT_SIZES] = "the ranks differ in " SIZES_VARIABLE,
};

static bool parse_size(const char *text, uint64_t *bytes)
{
	return !parse_quantity(QUANTITY_BYTES, text, 0, INT64_MAX, bytes);
}

static bool parse_range(const char *text, struct size_range *range)
{
	const char *dash = strchr(text, '-');
	char *from = dash ? strndup(text, dash - text) : NULL;
	bool is_good = from && parse_size(from, &range->from) &&
		       (!dash[1] || parse_size(dash + 1, &range->to));

	free(from);
	return is_good && range->from <= range->to;
}

static bool read_sizes(void)
{
	const char *text = getenv(SIZES_VARIABLE);

	settings.range = (struct size_range){ 0, SIZES_NO_END };
	settings.measures = !text || !*text || !strcmp(text, "auto");
	return settings.measures || !strcmp(text, "all") ||
	       parse_range(text, &settings.range);
}

static enum obstacle read_settings(void)
{
	const char *node = getenv(NODE_VARIABLE);
	const char *verbose = getenv(VERBOSE_VARIABLE);
	int level;

	settings.is_verbose = verbose && *verbose && strcmp(verbose, "0");
	/* The program may change its environment. */
	settings.node = node ? strdup(node) : NULL;
	if (!settings.node)
		return OBSTACLE_NO_NODE;
	PMPI_Query_thread(&level);
	if (level != MPI_THREAD_MULTIPLE)
		return OBSTACLE_NO_THREADS;
	return read_sizes() ? OBSTACLE_NONE : OBSTACLE_BAD_SIZES;
}

static bool have_same_sizes(void)
{
	uint64_t mine[] = { settings.measures, settings.range.from,
			    settings.range.to };
	uint64_t first[sizeof(mine) / sizeof(*mine)];

	memcpy(first, mine, sizeof(mine));
	PMPI_Bcast(first, sizeof(first), MPI_BYTE, 0, MPI_COMM_WORLD);
	return !memcmp(first, mine, sizeof(mine));
}

bool settings_agree(void)
{
	int obstacle = read_settings(), rank;

	if (!have_same_sizes() && obstacle == OBSTACLE_NONE)
		obstacle = OBSTACLE_DIFFERENT_SIZES;
	PMPI_Allreduce(MPI_IN_PLACE, &obstacle, 1, MPI_INT, MPI_MIN,
		       MPI_COMM_WORLD);
	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (obstacle != OBSTACLE_NONE && !rank)
		fprintf(stderr, "sroce-agg: %s; leaving this job to MPI\n",
			explanations[obstacle]);
	return obstacle == OBSTACLE_NONE;
}
