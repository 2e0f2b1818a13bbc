// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An MPI program that knows nothing of aggregation, and checks its results. */

#include <mpi.h>
#include <stdio.h>

#include "../agg/reference.h"

#define LONG 100003

static int rank, ranks;
static double doubles[LONG], sums[LONG];

static void long_vectors(void)
{
	for (int i = 0; i < LONG; i++)
		doubles[i] = (rank + 1.0) * i;
	MPI_Reduce(doubles, sums, LONG, MPI_DOUBLE, MPI_MAX, 1, MPI_COMM_WORLD);
	MPI_Allreduce(MPI_IN_PLACE, doubles, LONG, MPI_DOUBLE, MPI_SUM,
		      MPI_COMM_WORLD);
	for (int i = 0; i < LONG; i++)
		check(doubles[i] == ranks * (ranks + 1.0) / 2 * i &&
			      sums[i] == (rank == 1) * (double)ranks * i,
		      "element %d is wrong", i);
}

/* MPI's own result is the reference for its types' signs and sizes. */
static void each_integer(void)
{
	const MPI_Datatype types[] = {
		MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR,
		MPI_SHORT,	 MPI_UNSIGNED_SHORT,
		MPI_INT,	 MPI_UNSIGNED,
		MPI_LONG,	 MPI_LONG_LONG,
		MPI_UINT64_T,	 MPI_UNSIGNED_LONG_LONG,
	};

	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
		int64_t mine = rank - 1, ours = 7, theirs = 7;

		MPI_Allreduce(&mine, &ours, 1, types[i], MPI_MAX,
			      MPI_COMM_WORLD);
		PMPI_Allreduce(&mine, &theirs, 1, types[i], MPI_MAX,
			       MPI_COMM_WORLD);
		check(ours == theirs, "type %zu is wrong", i);
	}
}

static void others(void)
{
	struct {
		double value;
		int index;
	} mine = { -rank, rank }, least;
	long double wide = 1;
	int two = 2;

	MPI_Allreduce(&mine, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC,
		      MPI_COMM_WORLD);
	check(least.index == ranks - 1, "the location is wrong");
	/* These two are left to MPI. */
	MPI_Allreduce(MPI_IN_PLACE, &two, 1, MPI_INT, MPI_PROD, MPI_COMM_WORLD);
	MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM,
		      MPI_COMM_WORLD);
	check(two == 1 << ranks && wide == ranks,
	      "MPI's own results are wrong");
}

/* Rank 1 reaches the barrier only if rank 0 goes on sending from inside it. */
static void progress(void)
{
	MPI_Request request = MPI_REQUEST_NULL;

	if (rank == 0)
		MPI_Isend(doubles, LONG, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD,
			  &request);
	if (rank == 1)
		MPI_Recv(sums, LONG, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void part_of_the_world(void)
{
	MPI_Comm part;
	int count = 1;

	MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &part);
	MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, part);
	check(count == (ranks + 1 - rank % 2) / 2, "the part's sum is wrong");
	MPI_Comm_free(&part);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	long_vectors();
	each_integer();
	others();
	progress();
	part_of_the_world();
	printf("rank %d is content\n", rank);
	return MPI_Finalize();
}
