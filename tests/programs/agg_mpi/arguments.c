// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Wrong arguments give MPI's own errors, and do not end the group. */

#include "program.h"

/* Makes the call through the library and around it. */
#define REFUSED(call) compare(MPI_##call, PMPI_##call, #call)

static int handled;

static void count_error(MPI_Comm *comm, int *error, ...)
{
	handled++;
}

static void compare(int ours, int theirs, const char *call)
{
	MPI_Error_class(ours, &ours);
	MPI_Error_class(theirs, &theirs);
	check(ours && ours == theirs && handled == 2,
	      "%s: class %d, not %d, and %d calls of the handler", call, ours,
	      theirs, handled);
	handled = 0;
}

static void wrong_reductions(MPI_Comm comm)
{
	int in[2] = {}, out[2];
	MPI_Request request;

	REFUSED(Allreduce(in, out, 2, MPI_INT, MPI_OP_NULL, comm));
	REFUSED(Allreduce(in, out, 2, MPI_FLOAT, MPI_BAND, comm));
	REFUSED(Allreduce(in, in, 2, MPI_INT, MPI_SUM, comm));
	REFUSED(Allreduce(in, MPI_IN_PLACE, 2, MPI_INT, MPI_SUM, comm));
	REFUSED(Iallreduce(in, in, 2, MPI_INT, MPI_SUM, comm, &request));
	REFUSED(Reduce(in, out, 2, MPI_INT, MPI_SUM, ranks, comm));
	REFUSED(Reduce(in, in, 2, MPI_INT, MPI_SUM, rank, comm));
#ifdef OPEN_MPI /* MPICH does not notice these */
	REFUSED(Allreduce(in, out, -1, MPI_INT, MPI_SUM, comm));
	REFUSED(Iallreduce(in, out, -1, MPI_INT, MPI_SUM, comm, &request));
	REFUSED(Reduce(MPI_IN_PLACE, out, 2, MPI_INT, MPI_SUM, 0, comm));
#else /* and Open MPI does not notice these */
	REFUSED(Allreduce(NULL, out, 2, MPI_INT, MPI_SUM, comm));
	REFUSED(Allreduce(in, NULL, 2, MPI_INT, MPI_SUM, comm));
	REFUSED(Iallreduce(in, out, 2, MPI_INT, MPI_SUM, comm, NULL));
	REFUSED(Bcast(NULL, 2, MPI_INT, 0, comm));
#endif
}

static void wrong_broadcasts(MPI_Comm comm)
{
	MPI_Datatype uncommitted;
	int ints[2] = {};

	MPI_Type_contiguous(2, MPI_INT, &uncommitted);
	REFUSED(Bcast(ints, -1, MPI_INT, 0, comm));
	REFUSED(Bcast(ints, 2, MPI_INT, -7, comm));
	REFUSED(Bcast(ints, 2, MPI_DATATYPE_NULL, 0, comm));
	REFUSED(Bcast(ints, 1, uncommitted, 0, comm));
	REFUSED(Bcast(ints, 1, uncommitted, rank, comm));
	MPI_Type_free(&uncommitted);
}

/* MPIs differ in which of these handles an error that has no communicator. */
static void handle_globally(MPI_Errhandler handler)
{
	MPI_Comm_set_errhandler(WORLD, handler);
	MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

void case_arguments(void)
{
	MPI_Comm comm = joined_duplicate();
	MPI_Errhandler handler;

	MPI_Comm_create_errhandler(count_error, &handler);
	MPI_Comm_set_errhandler(comm, handler);
	handle_globally(handler);
	if (rank == 1) {
		REFUSED(Barrier(MPI_COMM_NULL));
		wrong_reductions(comm);
	}
	handle_globally(MPI_ERRORS_ARE_FATAL);
	if (rank == 1)
		wrong_broadcasts(comm);
	sum_and_check(SHORT, 0, comm);
	MPI_Errhandler_free(&handler);
	MPI_Comm_free(&comm);
}

/* Only the node can see this mistake. MPI then reports it, if it can. */
void case_mismatch(void)
{
	MPI_Comm comm = joined_duplicate();
	bool is_last = rank == ranks - 1;
	int ints[2] = {}, error;

	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	error = MPI_Bcast(ints, is_last ? 1 : 2, MPI_INT, 0, comm);
	check(!error == !is_last, "rank %d has the error %d", rank, error);
	MPI_Comm_free(&comm);
}
