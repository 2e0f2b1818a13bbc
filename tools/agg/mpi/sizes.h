/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which sizes of a collective go through the tree. Nothing here calls MPI. */
#ifndef AGG_MPI_SIZES_H
#define AGG_MPI_SIZES_H

#include <stdbool.h>
#include <stdint.h>

#define SIZES_STEPS 8
#define SIZES_NO_END UINT64_MAX

/* The seconds that one call takes each way. */
struct timing {
	uint64_t bytes;
	double tree, mpi;
};

/* Ranges of bytes, with both ends, in ascending order. */
struct sizes {
	int count;
	struct size_range {
		uint64_t from, to;
	} ranges[SIZES_STEPS];
};

/* Returns the size to time after @count others, or 0 if they are enough. */
uint64_t sizes_next_step(const struct timing *timings, int count);
struct sizes sizes_choose(const struct timing *timings, int count);
bool sizes_contain(const struct sizes *sizes, uint64_t bytes);

#endif
