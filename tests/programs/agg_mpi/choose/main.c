// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Climbs the library's steps with made-up timings, and prints what it chooses.
 *
 *   sroce-agg-choose TREE MPI [BYTES]
 *
 * Each way is "microseconds,megabytes a second". At BYTES, the tree takes ten
 * times as long.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "mpi/sizes.h"

static double seconds(const char *way, uint64_t bytes)
{
	char *comma;
	double latency = strtod(way, &comma);

	return (latency + bytes / strtod(comma + 1, NULL)) / 1e6;
}

int main(int argc, char **argv)
{
	uint64_t bytes, bad = argc > 3 ? atoi(argv[3]) : 0;
	struct timing timings[SIZES_STEPS];
	struct sizes sizes;
	int count = 0;

	while ((bytes = sizes_next_step(timings, count)))
		timings[count++] =
			(struct timing){ bytes,
					 seconds(argv[1], bytes) *
						 (bytes == bad ? 10 : 1),
					 seconds(argv[2], bytes) };
	sizes = sizes_choose(timings, count);
	printf("%" PRIu64 ":", timings[count - 1].bytes);
	for (int i = 0; i < sizes.count; i++) {
		printf(" %" PRIu64 "-", sizes.ranges[i].from);
		if (!sizes_contain(&sizes, 1ULL << 40) || i + 1 < sizes.count)
			printf("%" PRIu64, sizes.ranges[i].to);
	}
	return 0;
}
