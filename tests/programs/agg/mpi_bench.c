// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Times allreduces through a node, and with each of Open MPI's algorithms.
 *
 *   sroce-agg-mpi-bench NODE BYTES...
 *
 * For each size it prints: bytes, our seconds, MPI's best, and which that was.
 */

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "reference.h"

/* Open MPI 5.0 has six. Number 0 is its own choice among them. */
#define ALGORITHMS 7
#define OURS ALGORITHMS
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

static void allreduce(int how, const float *input, float *output, int count)
{
	if (how == OURS)
		check(!sroce_agg_allreduce(group, input, output, count,
					   SROCE_AGG_FLOAT32, SROCE_AGG_SUM,
					   NULL),
		      "the group has failed");
	else
		MPI_Allreduce(input, output, count, MPI_FLOAT, MPI_SUM,
			      comms[how]);
}

/* The slowest rank's. The barriers are ours, since those do not spin. */
static double seconds_for(int how, int count, int repeats)
{
	float *input = calloc(2 * count, sizeof(float)),
	      *output = input + count;
	double took;

	for (int i = 0; i < count; i++)
		input[i] = i % 1000;
	sroce_agg_barrier(group, NULL);
	took = MPI_Wtime();
	for (int i = 0; i < repeats; i++)
		allreduce(how, input, output, count);
	took = (MPI_Wtime() - took) / repeats;
	sroce_agg_allreduce(group, &took, &took, 1, SROCE_AGG_FLOAT64,
			    SROCE_AGG_MAX, NULL);
	for (int i = 0; i < count; i++)
		check(output[i] == ranks * input[i], "sum %d is wrong", i);
	free(input);
	return took;
}

int main(int argc, char **argv)
{
	bool given_up[ALGORITHMS] = {};

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	make_communicators();
	check(!sroce_agg_join(argv[1], "bench", rank, ranks, 60000, &group),
	      "cannot join");
	/* Connections are made, and code is loaded, on first use. */
	for (int how = 0; how <= OURS; how++)
		seconds_for(how, 4096, 1);

	for (int arg = 2; arg < argc; arg++) {
		int bytes = atoi(argv[arg]), best = 0;
		int repeats = bytes <= 1024	       ? 30 :
			      bytes <= BANDWIDTH_BOUND ? 5 :
							 2;
		double took[OURS + 1];

		for (int how = 0; how <= OURS; how++) {
			took[how] =
				how < OURS && given_up[how] ?
					INFINITY :
					seconds_for(how, bytes / 4, repeats);
			if (how < OURS && took[how] < took[best])
				best = how;
		}
		for (int how = 0; how < OURS && bytes >= BANDWIDTH_BOUND; how++)
			given_up[how] = took[how] > 2 * took[best];
		if (!rank)
			printf("timed %d %g %g %d\n", bytes, took[OURS],
			       took[best], best);
	}
	sroce_agg_leave(group);
	return MPI_Finalize();
}
