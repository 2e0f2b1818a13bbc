// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which sizes of a collective go through the tree. Nothing here calls MPI. */

#include <sys/param.h>

#include "sizes.h"

/* Timings are noisy, so MPI keeps whatever it loses by less than this. */
#define MARGIN 1.1
/* Below this size, a call's time says little about the links' rates. */
#define LONG_BYTES (64 << 10)
/* A step makes at least eight calls, so these bound what measuring costs. */
#define SLOW_SECONDS 0.01
#define TOO_SLOW_SECONDS 0.25

/* The tree begins to stream after 8 KiB, so a step follows that one closely. */
static const uint64_t steps[SIZES_STEPS] = {
	8, 1 << 10, 8 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20,
};

static double slower(const struct timing *timing)
{
	return MAX(timing->tree, timing->mpi);
}

/* Whether its time went into moving bytes, as a longer call's will. */
static bool is_bound_by_rate(const struct timing *timings, int step)
{
	return step && timings[step].bytes >= LONG_BYTES &&
	       slower(&timings[step]) >= 2 * slower(&timings[step - 1]);
}

static bool tree_wins(const struct timing *timing)
{
	return timing->tree * MARGIN < timing->mpi;
}

/* What a step's further bytes cost. */
static struct timing increase(const struct timing *timings, int step)
{
	return (struct timing){
		.tree = timings[step].tree - timings[step - 1].tree,
		.mpi = timings[step].mpi - timings[step - 1].mpi,
	};
}

/* A tree that loses only by its fixed cost will win at some greater size. */
static bool is_settled(const struct timing *timings, int step)
{
	struct timing further;

	if (!is_bound_by_rate(timings, step))
		return false;
	further = increase(timings, step);
	return tree_wins(&timings[step]) || !tree_wins(&further);
}

uint64_t sizes_next_step(const struct timing *timings, int count)
{
	double last = count ? slower(&timings[count - 1]) : 0;

	if (count == SIZES_STEPS || last >= TOO_SLOW_SECONDS ||
	    (last >= SLOW_SECONDS && is_settled(timings, count - 1)))
		return 0;
	return steps[count];
}

/* A lead that comes from latency alone would be lost at some greater size. */
static bool lead_lasts(const struct timing *timings, int last)
{
	return is_bound_by_rate(timings, last) &&
	       increase(timings, last).tree <= increase(timings, last).mpi;
}

/* A size between two steps goes through the tree only if it wins at both. */
struct sizes sizes_choose(const struct timing *timings, int count)
{
	struct sizes sizes = {};

	for (int step = 0; step < count; step++) {
		uint64_t bytes = timings[step].bytes;

		if (!tree_wins(&timings[step]))
			continue;
		if (!step || !tree_wins(&timings[step - 1]))
			sizes.ranges[sizes.count++].from = step ? bytes : 0;
		sizes.ranges[sizes.count - 1].to =
			step == count - 1 && lead_lasts(timings, step) ?
				SIZES_NO_END :
				bytes;
	}
	return sizes;
}

bool sizes_contain(const struct sizes *sizes, uint64_t bytes)
{
	for (int i = 0; i < sizes->count; i++)
		if (bytes >= sizes->ranges[i].from &&
		    bytes <= sizes->ranges[i].to)
			return true;
	return false;
}
