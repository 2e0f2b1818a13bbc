// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Times MPI_Allreduce, as it is by default or with each of Open MPI's algorithms.
 *
 *   sroce-agg-mpi-bench NODE default|best BYTES...
 *
 * For each size it prints: bytes, the best time in seconds, and its algorithm.
 */

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

/* Open MPI 5.0 has six. Number 0 is its own choice among them. */
#define ALGORITHMS 7
/* From there on, one that takes twice the best's time is not tried again. */
#define BANDWIDTH_BOUND 65536

static int rank, ranks;
static struct sroce_agg_group *group;
static MPI_Comm comms[ALGORITHMS];

/* A communicator keeps the algorithm that was set when it was made. */
static void make_communicators(void)
{
	MPI_T_cvar_handle handle;
	int number, unused;

	check(!MPI_T_init_thread(MPI_THREAD_SINGLE, &unused) &&
		      !MPI_T_cvar_get_index("coll_tuned_allreduce_algorithm",
					    &number) &&
		      !MPI_T_cvar_handle_alloc(number, NULL, &handle, &unused),
	      "this MPI has no choice of algorithms");
	for (number = 0; number < ALGORITHMS; number++) {
		check(!MPI_T_cvar_write(handle, &number), "no algorithm %d",
		      number);
		MPI_Comm_dup(MPI_COMM_WORLD, &comms[number]);
	}
}

/* The slowest rank's. The barriers are ours, since those do not spin. */
static double seconds_for(MPI_Comm comm, int count, int repeats)
{
	float *input = calloc(2 * count, sizeof(float)),
	      *output = input + count;
	double took;

	for (int i = 0; i < count; i++)
		input[i] = i % 1000;
	sroce_agg_barrier(group, NULL);
	took = MPI_Wtime();
	for (int i = 0; i < repeats; i++)
		MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM, comm);
	took = (MPI_Wtime() - took) / repeats;
	sroce_agg_allreduce(group, &took, &took, 1, SROCE_AGG_FLOAT64,
			    SROCE_AGG_MAX, NULL);
	for (int i = 0; i < count; i++)
		check(output[i] == ranks * input[i], "sum %d is wrong", i);
	free(input);
	return took;
}

/* Returns the best of those that are not given up, and its time. */
static int compare(int bytes, int algorithms, double *seconds)
{
	static bool given_up[ALGORITHMS];
	int repeats = bytes < BANDWIDTH_BOUND ? 20 : bytes < 1 << 20 ? 4 : 1;
	int best = 0;
	double took[ALGORITHMS];

	for (int how = 0; how < algorithms; how++) {
		took[how] = given_up[how] ?
				    INFINITY :
				    seconds_for(comms[how], bytes / 4, repeats);
		if (took[how] < took[best])
			best = how;
	}
	for (int how = 0; how < algorithms && bytes >= BANDWIDTH_BOUND; how++)
		given_up[how] = took[how] > 2 * took[best];
	*seconds = took[best];
	return best;
}

int main(int argc, char **argv)
{
	int algorithms;

	MPI_Init(&argc, &argv);
	check(argc > 3, "too few arguments");
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	algorithms = strcmp(argv[2], "best") ? 1 : ALGORITHMS;
	comms[0] = MPI_COMM_WORLD;
	if (algorithms > 1)
		make_communicators();
	check(!sroce_agg_join(argv[1], "bench", rank, ranks, 60000, &group),
	      "cannot join");
	/* Connections are made, and code is loaded, on first use. */
	for (int how = 0; how < algorithms; how++)
		seconds_for(comms[how], 4096, 1);

	for (int arg = 3; arg < argc; arg++) {
		double seconds;
		int best = compare(atoi(argv[arg]), algorithms, &seconds);

		if (!rank)
			printf("timed %s %g %d\n", argv[arg], seconds, best);
	}
	sroce_agg_leave(group);
	return MPI_Finalize();
}
