/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Gives a call host memory in place of a GPU's, which the CPU cannot read. */
#ifndef AGG_MPI_STAGING_H
#define AGG_MPI_STAGING_H

#include "call.h"

/* Returns MPI's error. After a success, staging_end() must follow. */
int staging_begin(struct call *call);
/* Copies the result to where the program wants it. It may set call->error. */
void staging_end(struct call *call);

#endif
