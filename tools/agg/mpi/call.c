// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* One collective call of the program's, which the tree or MPI can carry out. */

#include "call.h"
#include "translate.h"

bool call_set_root(struct call *call, int root, MPI_Comm comm)
{
	int rank, size;

	PMPI_Comm_rank(comm, &rank);
	PMPI_Comm_size(comm, &size);
	call->root = root;
	call->is_root = root == rank;
	return root >= 0 && root < size;
}

bool call_set_reduction(struct call *call, int count, MPI_Datatype type,
			MPI_Op op)
{
	MPI_Aint lower_bound, extent;

	if (!translate(type, op, &call->type, &call->op))
		return false;
	PMPI_Type_get_extent(type, &lower_bound, &extent);
	call->count = count;
	call->bytes = (size_t)count * extent;
	call->mpi_type = type;
	call->mpi_op = op;
	return true;
}

void call_set_broadcast(struct call *call, void *buffer, int bytes)
{
	call->input = call->is_root ? buffer : NULL;
	call->output = call->is_root ? NULL : buffer;
	call->count = bytes;
	call->bytes = bytes;
	call->mpi_type = MPI_BYTE;
}

static char *broadcast_buffer(const struct call *call)
{
	return call->is_root ? (char *)call->input : call->output;
}

uint64_t call_start_in_tree(const struct call *call,
			    struct sroce_agg_group *group)
{
	uint64_t ticket;
	int err;

	if (!group)
		return NO_TICKET;
	switch (call->kind) {
	case CALL_BARRIER:
		err = sroce_agg_barrier(group, &ticket);
		break;
	case CALL_REDUCE:
		err = sroce_agg_reduce(group, call->input, call->output,
				       call->count, call->type, call->op,
				       call->root, &ticket);
		break;
	case CALL_BCAST:
		err = sroce_agg_broadcast(group, broadcast_buffer(call),
					  call->bytes, call->root, &ticket);
		break;
	default:
		err = sroce_agg_allreduce(group, call->input, call->output,
					  call->count, call->type, call->op,
					  &ticket);
	}
	return err ? NO_TICKET : ticket;
}

static int reduce_in_mpi(const struct call *call, size_t skip, int count,
			 MPI_Comm comm)
{
	const void *input = call->input == call->output ? MPI_IN_PLACE :
							  call->input + skip;
	void *output = call->output ? call->output + skip : NULL;

	if (call->kind == CALL_REDUCE)
		return PMPI_Reduce(input, output, count, call->mpi_type,
				   call->mpi_op, call->root, comm);
	return PMPI_Allreduce(input, output, count, call->mpi_type,
			      call->mpi_op, comm);
}

int call_run_in_mpi(const struct call *call, size_t skip, MPI_Comm comm)
{
	int count = call->count - skip / call_element_bytes(call);

	if (call->kind == CALL_BARRIER)
		return PMPI_Barrier(comm);
	if (call->kind == CALL_BCAST)
		return PMPI_Bcast(broadcast_buffer(call) + skip, count,
				  MPI_BYTE, call->root, comm);
	return reduce_in_mpi(call, skip, count, comm);
}
