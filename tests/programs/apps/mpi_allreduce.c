// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sums vectors of growing length over all ranks, and checks every element. */

#include <mpi.h>
#include <stdio.h>

#define LONGEST (256 * 1024)

static long mine[LONGEST], sums[LONGEST];

/* It differs by position and by round, so misplaced or stale data shows. */
static long element(int length, int i)
{
	return length + 7919L * i;
}

int main(int argc, char **argv)
{
	int rank, ranks;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);

	for (int length = 1; length <= LONGEST; length *= 8) {
		for (int i = 0; i < length; i++)
			mine[i] = (rank + 1) * element(length, i);
		MPI_Allreduce(mine, sums, length, MPI_LONG, MPI_SUM,
			      MPI_COMM_WORLD);
		for (int i = 0; i < length; i++) {
			if (sums[i] ==
			    ranks * (ranks + 1) / 2 * element(length, i))
				continue;
			fprintf(stderr, "rank %d: sum %d of %d is wrong\n",
				rank, i, length);
			MPI_Abort(MPI_COMM_WORLD, 1);
		}
	}
	printf("rank %d of %d: all sums are right\n", rank, ranks);
	return MPI_Finalize();
}
