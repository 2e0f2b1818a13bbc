// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Stands in for the clock by which the library measures, so that a test can say
 * what it finds. With FAKE_CLOCK in the environment, MPI_Allreduce is faster in
 * the tree for up to that many bytes, and all else is equally fast both ways.
 */

#include "program.h"

static __thread double now;

void clock_skip(double seconds)
{
	now += seconds;
}

/* It is so coarse that a batch has only one call. */
double PMPI_Wtime(void)
{
	if (!getenv("FAKE_CLOCK"))
		return REAL(PMPI_Wtime)();
	clock_skip(1.0 / 64);
	return now;
}

int PMPI_Allreduce(const void *input, void *output, int count,
		   MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
	const char *most = getenv("FAKE_CLOCK");
	int place;

	PMPI_Comm_rank(comm, &place);
	/* Only one rank sees it, and the others must come to agree. */
	if (most && place == 1 && type == MPI_FLOAT &&
	    count * (long)sizeof(float) <= atol(most))
		clock_skip(1.0 / 64);
	return REAL(PMPI_Allreduce)(input, output, count, type, op, comm);
}
