// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes over MPI's start and its reductions, through the profiling interface.
 *
 * A call with a wrong argument is left to MPI, which reports it in its own way
 * before it communicates. The group never hears of that call, and so lives on.
 */

#include <stdlib.h>

#include "communicator.h"
#include "settings.h"

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
	int level = getenv(NODE_VARIABLE) ? MPI_THREAD_MULTIPLE : required;
	int error = PMPI_Init_thread(argc, argv, level, provided);

	if (!error)
		communicators_start();
	return error;
}

int MPI_Init(int *argc, char ***argv)
{
	int provided, error;

	if (getenv(NODE_VARIABLE))
		return MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE,
				       &provided);
	error = PMPI_Init(argc, argv);
	if (!error)
		communicators_start();
	return error;
}

int MPI_Barrier(MPI_Comm comm)
{
	struct communicator *communicator = communicator_find(comm);

	if (!communicator || !communicator_takes(communicator, CALL_BARRIER, 0))
		return PMPI_Barrier(comm);
	return communicator_run(communicator,
				&(struct call){ .kind = CALL_BARRIER }, NULL);
}

/* Returns false if MPI would refuse them. */
static bool set_buffers(struct call *call, const void *input, void *output)
{
	bool has_output = call->kind != CALL_REDUCE || call->is_root;

	if (has_output &&
	    (!output || output == MPI_IN_PLACE || output == input))
		return false;
	call->output = has_output ? output : NULL;
	call->input = input == MPI_IN_PLACE ? call->output : input;
	return call->input;
}

/* Fills @call in. Returns NULL if it is left to MPI. */
static struct communicator *take_reduction(struct call *call,
					   enum call_kind kind,
					   const void *input, void *output,
					   int count, MPI_Datatype type,
					   MPI_Op op, int root, MPI_Comm comm)
{
	struct communicator *communicator = communicator_find(comm);

	if (!communicator || count <= 0)
		return NULL;
	*call = (struct call){ .kind = kind };
	if (!call_set_root(call, root, comm) ||
	    !call_set_reduction(call, count, type, op) ||
	    !set_buffers(call, input, output) ||
	    !communicator_takes(communicator, kind, call->bytes))
		return NULL;
	return communicator;
}

int MPI_Allreduce(const void *input, void *output, int count, MPI_Datatype type,
		  MPI_Op op, MPI_Comm comm)
{
	struct call call;
	struct communicator *communicator = take_reduction(
		&call, CALL_ALLREDUCE, input, output, count, type, op, 0, comm);

	if (!communicator)
		return PMPI_Allreduce(input, output, count, type, op, comm);
	return communicator_run(communicator, &call, NULL);
}

int MPI_Iallreduce(const void *input, void *output, int count,
		   MPI_Datatype type, MPI_Op op, MPI_Comm comm,
		   MPI_Request *request)
{
	struct communicator *communicator = NULL;
	struct call call;

	if (request)
		communicator = take_reduction(&call, CALL_IALLREDUCE, input,
					      output, count, type, op, 0, comm);
	if (!communicator)
		return PMPI_Iallreduce(input, output, count, type, op, comm,
				       request);
	return communicator_run(communicator, &call, request);
}

int MPI_Reduce(const void *input, void *output, int count, MPI_Datatype type,
	       MPI_Op op, int root, MPI_Comm comm)
{
	struct call call;
	struct communicator *communicator = take_reduction(
		&call, CALL_REDUCE, input, output, count, type, op, root, comm);

	if (!communicator)
		return PMPI_Reduce(input, output, count, type, op, root, comm);
	return communicator_run(communicator, &call, NULL);
}
