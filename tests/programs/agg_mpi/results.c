// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Blocking reductions, and the progress of other messages during a barrier. */

#include "program.h"

static double doubles[LONG], sums[LONG];

static void long_vectors(void)
{
	for (int i = 0; i < LONG; i++)
		doubles[i] = (rank + 1.0) * i;
	MPI_Reduce(doubles, sums, LONG, MPI_DOUBLE, MPI_MAX, 1, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, doubles, LONG, MPI_DOUBLE, MPI_SUM, WORLD);
	expect_in_tree(WORLD, sizeof(doubles));
	expect_in_tree(WORLD, sizeof(doubles));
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

		MPI_Allreduce(&mine, &ours, 1, types[i], MPI_MAX, WORLD);
		PMPI_Allreduce(&mine, &theirs, 1, types[i], MPI_MAX, WORLD);
		expect_in_tree(WORLD, sizeof(ours));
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

	MPI_Allreduce(&mine, &least, 1, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
	expect_in_tree(WORLD, sizeof(least));
	check(least.index == ranks - 1, "the location is wrong");
	/* These two are left to MPI. */
	MPI_Allreduce(MPI_IN_PLACE, &two, 1, MPI_INT, MPI_PROD, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, &wide, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
	check(two == 1 << ranks && wide == ranks,
	      "MPI's own results are wrong");
}

static void empty(void)
{
	check(!MPI_Allreduce(doubles, sums, 0, MPI_INT, MPI_SUM, WORLD) &&
		      !MPI_Reduce(doubles, sums, 0, MPI_INT, MPI_SUM, 0, WORLD),
	      "a reduction of nothing has failed");
}

/* The other ranks need no output. */
static void in_place_at_root(void)
{
	int sum = 1;

	MPI_Reduce(rank == 2 ? MPI_IN_PLACE : &sum, rank == 2 ? &sum : NULL, 1,
		   MPI_INT, MPI_SUM, 2, WORLD);
	expect_in_tree(WORLD, sizeof(sum));
	check(sum == (rank == 2 ? ranks : 1), "the root's sum is wrong");
}

void case_results(void)
{
	long_vectors();
	each_integer();
	others();
	empty();
	in_place_at_root();
}

/*
 * Rank 1 reaches the barrier only if rank 0 goes on sending from inside it. Rank
 * 0 also has a message waiting, which a probe would find instead of working.
 */
void case_progress(void)
{
	MPI_Request request = MPI_REQUEST_NULL;

	/* The world has joined after this, even if it does so on first use. */
	sum_and_check(SHORT, 0, WORLD);
	if (rank == 2)
		MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
	if (rank == 0) {
		MPI_Probe(2, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Isend(doubles, MEDIUM, MPI_DOUBLE, 1, 0, WORLD, &request);
	}
	if (rank == 1)
		MPI_Recv(sums, MEDIUM, MPI_DOUBLE, 0, 0, WORLD,
			 MPI_STATUS_IGNORE);
	MPI_Barrier(WORLD);
	expect_in_tree(WORLD, 0);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	if (rank == 0)
		MPI_Recv(NULL, 0, MPI_INT, 2, 0, WORLD, MPI_STATUS_IGNORE);
}
