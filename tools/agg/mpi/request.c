// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The generalized requests that MPI_Iallreduce returns. */

#include <stdlib.h>

#include "request.h"
#include "staging.h"

/* MPI's waits and tests pass the returned error to an error handler. */
static int query(void *argument, MPI_Status *status)
{
	const struct call *call = argument;

	PMPI_Status_set_elements(status, MPI_BYTE, 0);
	PMPI_Status_set_cancelled(status, false);
	status->MPI_SOURCE = MPI_ANY_SOURCE;
	status->MPI_TAG = MPI_ANY_TAG;
	return call->error;
}

static int destroy(void *call)
{
	free(call);
	return MPI_SUCCESS;
}

/* The standard lets nobody cancel a collective. */
static int cancel(void *call, int is_complete)
{
	return MPI_ERR_REQUEST;
}

static int set_up(struct call *call)
{
	int error = staging_begin(call);

	if (error)
		return error;
	call->error = PMPI_Grequest_start(query, destroy, cancel, call,
					  &call->request);
	if (call->error)
		staging_end(call);
	return call->error;
}

int request_create(const struct call *call, struct call **copy)
{
	int error;

	*copy = malloc(sizeof(*call));
	if (!*copy)
		return MPI_ERR_NO_MEM;
	**copy = *call;
	error = set_up(*copy);
	if (error)
		free(*copy);
	return error;
}

void request_complete(struct call *call)
{
	staging_end(call);
	PMPI_Grequest_complete(call->request);
}
