// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Takes over MPI_Bcast. Ranks may describe the same data with different types,
 * so only its length in bytes may decide which way it goes.
 */

#include <limits.h>
#include <stdlib.h>

#include "communicator.h"

/* The program's arguments. */
struct data {
	void *buffer;
	int count;
	MPI_Datatype type;
	MPI_Comm comm;
};

static bool is_predefined(MPI_Datatype type)
{
	int combiner;
#if MPI_VERSION >= 4
	MPI_Count unused;

	/* The older call refuses a type that was made with large counts. */
	PMPI_Type_get_envelope_c(type, &unused, &unused, &unused, &unused,
				 &combiner);
#else
	int unused;

	PMPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
#endif
	return combiner == MPI_COMBINER_NAMED;
}

/* Even a derived type with no gaps may list its parts in another order. */
static bool needs_packing(const struct data *data, int bytes)
{
	MPI_Aint lower_bound, extent;

	PMPI_Type_get_extent(data->type, &lower_bound, &extent);
	return !is_predefined(data->type) || extent * data->count != bytes;
}

/* Returns 0 if it is empty, wrong, or longer than MPI_Pack can take. */
static int bytes_of(const struct data *data)
{
	MPI_Count size;

	if (data->count <= 0 || !data->type ||
	    data->type == MPI_DATATYPE_NULL || data->buffer == MPI_IN_PLACE ||
	    PMPI_Type_size_x(data->type, &size) || size < 0 ||
	    size > INT_MAX / data->count)
		return 0;
	/* A derived type may have absolute addresses, from MPI_BOTTOM. */
	if (!data->buffer && is_predefined(data->type))
		return 0;
	return size * data->count;
}

/* MPI_Pack and MPI_Unpack call the error handler themselves. */
static int run_packed(struct communicator *communicator, struct call *call,
		      const struct data *data, char *packed, int bytes)
{
	int position = 0, error;

	/* The other ranks pack nothing, to learn if the type is committed. */
	error = PMPI_Pack(data->buffer, call->is_root ? data->count : 0,
			  data->type, packed, bytes, &position, data->comm);
	if (error)
		return error;
	call_set_broadcast(call, packed, bytes);
	error = communicator_run(communicator, call, NULL);
	if (error || call->is_root)
		return error;
	return PMPI_Unpack(packed, bytes, &position, data->buffer, data->count,
			   data->type, data->comm);
}

static int run(struct communicator *communicator, struct call *call,
	       const struct data *data, int bytes)
{
	char *packed;
	int error;

	if (!needs_packing(data, bytes)) {
		call_set_broadcast(call, data->buffer, bytes);
		return communicator_run(communicator, call, NULL);
	}
	packed = malloc(bytes);
	if (!packed) {
		PMPI_Comm_call_errhandler(data->comm, MPI_ERR_NO_MEM);
		return MPI_ERR_NO_MEM;
	}
	error = run_packed(communicator, call, data, packed, bytes);
	free(packed);
	return error;
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root,
	      MPI_Comm comm)
{
	struct communicator *communicator = communicator_find(comm);
	struct data data = { buffer, count, type, comm };
	int bytes = communicator ? bytes_of(&data) : 0;
	struct call call = { .kind = CALL_BCAST };

	if (!bytes || !call_set_root(&call, root, comm) ||
	    !communicator_takes(communicator, CALL_BCAST, bytes))
		return PMPI_Bcast(buffer, count, type, root, comm);
	return run(communicator, &call, &data, bytes);
}
