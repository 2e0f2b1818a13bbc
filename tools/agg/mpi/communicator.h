/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Decides, for each of the program's communicators, which calls use the tree. */
#ifndef AGG_MPI_COMMUNICATOR_H
#define AGG_MPI_COMMUNICATOR_H

#include "call.h"

struct communicator;

/* After MPI has started, and before it ends. */
void communicators_start(void);
void communicators_end(void);

/* Returns NULL if all of its calls are left to MPI. */
struct communicator *communicator_find(MPI_Comm comm);

/*
 * All ranks ask this once for each call that the tree could take, and get the
 * same answer. For a blocking call it may join a group, and so wait for them.
 */
bool communicator_takes(struct communicator *communicator, enum call_kind kind,
			size_t bytes);

/* As team_run(), but an error has been passed to the error handler. */
int communicator_run(struct communicator *communicator, struct call *call,
		     MPI_Request *request);

#endif
