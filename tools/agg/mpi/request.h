/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The generalized requests that MPI_Iallreduce returns. */
#ifndef AGG_MPI_REQUEST_H
#define AGG_MPI_REQUEST_H

#include "call.h"

/* Makes a staged copy of @call, which its request frees. Returns MPI's error. */
int request_create(const struct call *call, struct call **copy);
void request_complete(struct call *call);

#endif
