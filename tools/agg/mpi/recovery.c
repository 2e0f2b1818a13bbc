// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings all ranks to the same call, after their group has failed.
 *
 * The tree ends an operation only when all ranks have asked for it, and a rank
 * asks only when its previous one has ended. So ranks differ in one operation
 * at most, the split one, and all have started it. For it, a rank is
 *
 *   waiting   The call is first in its queue. A prefix of its output, maybe
 *             empty, holds the result. In place, that part of its input is gone.
 *   holding   The operation has ended, but not the barrier that follows a long
 *             one. The call is still first in the queue, with all of its result.
 *   finished  The program has its buffers back, and may be doing anything. The
 *             call was short, so there is a copy of what other ranks may need.
 *
 * Each rank's thread comes here when the group fails, or when its program has no
 * more use for it. The threads then take these steps on a private communicator:
 *
 * 1. They find the split operation, if there is one.
 * 2. The rank with the longest prefix of the result sends it to the others. All
 *    thus get the same bits, though MPI would add in another order.
 * 3. MPI works out the rest. No rank has overwritten that part of its input.
 *
 * A split barrier needs nothing more, because all ranks have entered it.
 */

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "recovery.h"

/* Other ranks may come hours later, so the first step must not spin. */
#define POLL_US 1000

/* The ranks take the maximum of each field. */
struct progress {
	int64_t ended, minus_ended, result_bytes, minus_err;
};

void recovery_remember(struct recovery *recovery, const struct call *call)
{
	struct call *last = &recovery->last;

	if (recovery_needs_barrier(call)) {
		last->ticket = NO_TICKET;
		return;
	}
	*last = *call;
	last->input = recovery->copy;
	last->output = call->output ? recovery->copy : NULL;
	/* A rank that gets no result may have to give its input again. */
	if (call->bytes)
		memcpy(recovery->copy, call->output ?: call->input,
		       call->bytes);
}

/* Without these steps, no rank can know whether its results are right. */
static void must_succeed(int error, MPI_Comm comm)
{
	if (!error)
		return;
	fputs("sroce-agg: the ranks cannot agree on how far they have come\n",
	      stderr);
	PMPI_Abort(comm, error);
}

static struct progress agree(struct group_status status, MPI_Comm comm)
{
	struct progress all = { status.ended, -(int64_t)status.ended,
				status.result_bytes, -status.err };
	MPI_Request request;
	int done;

	must_succeed(PMPI_Iallreduce(MPI_IN_PLACE, &all,
				     sizeof(all) / sizeof(int64_t), MPI_INT64_T,
				     MPI_MAX, comm, &request),
		     comm);
	for (;;) {
		must_succeed(PMPI_Test(&request, &done, MPI_STATUS_IGNORE),
			     comm);
		if (done)
			return all;
		usleep(POLL_US);
	}
}

/* @prefix is this rank's. Returns how many bytes of the result are in place. */
static size_t share_prefix(const struct call *call, size_t prefix, int rank,
			   MPI_Comm comm)
{
	struct {
		long bytes;
		int rank;
	} longest = { call->output ? prefix : 0, rank };

	/* The root still has all of it, and its buffer may be read-only. */
	if (call->kind == CALL_BCAST)
		return 0;
	must_succeed(PMPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_LONG_INT,
				    MPI_MAXLOC, comm),
		     comm);
	if (call->kind != CALL_REDUCE)
		must_succeed(
			PMPI_Bcast(call->output,
				   longest.bytes / call_element_bytes(call),
				   call->mpi_type, longest.rank, comm),
			comm);
	return longest.bytes;
}

static void complete_split(struct call *call, struct group_status status,
			   int rank, MPI_Comm comm)
{
	size_t prefix = status.ended < call->ticket ? status.result_bytes :
						      call->bytes;

	prefix = share_prefix(call, prefix, rank, comm);
	if (prefix < call->bytes)
		call->error = call_run_in_mpi(call, prefix, comm);
}

uint64_t recovery_run(struct recovery *recovery, struct group_status status,
		      struct call *first)
{
	struct progress all = agree(status, recovery->comm);
	uint64_t ended_everywhere = -all.minus_ended;
	uint64_t split = ended_everywhere + 1;
	struct call *call;
	int rank;

	PMPI_Comm_rank(recovery->comm, &rank);
	if (all.minus_err && !rank)
		fprintf(stderr,
			"sroce-agg: %s; this communicator goes back to MPI\n",
			sroce_agg_strerror(-all.minus_err));
	if ((uint64_t)all.ended == ended_everywhere && !all.result_bytes)
		return ended_everywhere;

	/* If neither has that ticket, it is the barrier after a long call. */
	call = first && first->ticket == split ? first : &recovery->last;
	if (call->ticket == split && call->kind != CALL_BARRIER)
		complete_split(call, status, rank, recovery->comm);
	return split;
}
