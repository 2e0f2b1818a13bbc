// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Times each collective through the tree and through MPI.
 *
 * A first call makes the connections. Three batches then follow, back to back.
 * The first does not count, because a traffic shaper may let it through as a
 * burst. Of the other two the faster counts, because one may have lost the CPU.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "join.h"
#include "measure.h"
#include "report.h"

#define BATCHES 3
/* A batch lasts about as long as a shaper's burst, or has this many calls. */
#define BATCH_SECONDS 0.008
#define BATCH_CALLS 16

struct trial {
	struct team *team;
	MPI_Comm comm;
	struct call call;
};

static void call_mpi(struct trial *trial)
{
	const struct call *call = &trial->call;
	MPI_Request request;

	if (call->kind != CALL_IALLREDUCE) {
		call_run_in_mpi(call, 0, trial->comm);
		return;
	}
	PMPI_Iallreduce(call->input, call->output, call->count, call->mpi_type,
			call->mpi_op, trial->comm, &request);
	PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void call_tree(struct trial *trial)
{
	MPI_Request request;
	int error = team_run(trial->team, &trial->call, &request);

	if (error)
		PMPI_Comm_call_errhandler(trial->comm, error);
	else if (trial->call.kind == CALL_IALLREDUCE)
		PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* For each batch, it gives the slowest rank's seconds for one call. */
static void time_batches(struct trial *trial, void (*make)(struct trial *),
			 int batches, int calls, double *seconds)
{
	for (int batch = 0; batch < batches; batch++) {
		double start = PMPI_Wtime();

		for (int i = 0; i < calls; i++)
			make(trial);
		seconds[batch] = (PMPI_Wtime() - start) / calls;
	}
	PMPI_Allreduce(MPI_IN_PLACE, seconds, batches, MPI_DOUBLE, MPI_MAX,
		       trial->comm);
}

static double time_call(struct trial *trial, void (*make)(struct trial *))
{
	double first, seconds[BATCHES];
	int calls = BATCH_CALLS;

	time_batches(trial, make, 1, 1, &first);
	if (first * calls > BATCH_SECONDS)
		calls = 1 + BATCH_SECONDS / first;
	time_batches(trial, make, BATCHES, calls, seconds);
	return MIN(seconds[1], seconds[2]);
}

static struct timing time_both(struct trial *trial)
{
	struct timing timing = { .bytes = trial->call.bytes };

	timing.mpi = time_call(trial, call_mpi);
	timing.tree = time_call(trial, call_tree);
	report_timing(trial->comm, trial->call.kind, &timing);
	return timing;
}

/* @buffer has room for an input and an output. */
static void set_call(struct call *call, char *buffer, size_t bytes)
{
	if (call->kind == CALL_BCAST) {
		call_set_broadcast(call, buffer, bytes);
		return;
	}
	call_set_reduction(call, bytes / sizeof(float), MPI_FLOAT, MPI_SUM);
	call->input = buffer;
	if (call->kind != CALL_REDUCE || call->is_root)
		call->output = buffer + bytes;
}

/* Returns false if a rank is out of memory. */
static bool time_size(struct trial *trial, size_t bytes, struct timing *timing)
{
	char *buffer = malloc(2 * bytes);
	bool can;

	/* Untouched pages would all be one page, which stays in the cache. */
	if (buffer)
		explicit_bzero(buffer, 2 * bytes);
	can = holds_everywhere(buffer, trial->comm);
	if (can) {
		set_call(&trial->call, buffer, bytes);
		*timing = time_both(trial);
	}
	free(buffer);
	return can;
}

static struct sizes measure_kind(struct trial *trial)
{
	struct timing timings[SIZES_STEPS];
	uint64_t bytes;
	int count = 0;

	if (trial->call.kind == CALL_BARRIER)
		timings[count++] = time_both(trial);
	else
		while ((bytes = sizes_next_step(timings, count)) &&
		       time_size(trial, bytes, &timings[count]))
			count++;
	return sizes_choose(timings, count);
}

void measure(struct team *team, MPI_Comm comm, struct sizes sizes[CALL_KINDS])
{
	for (int kind = 0; kind < CALL_KINDS; kind++) {
		struct trial trial = { team, comm, { .kind = kind } };

		call_set_root(&trial.call, 0, comm);
		sizes[kind] = measure_kind(&trial);
	}
}
