/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Times each collective through the tree and through MPI. */
#ifndef AGG_MPI_MEASURE_H
#define AGG_MPI_MEASURE_H

#include "sizes.h"
#include "team.h"

/* All ranks of @comm call it, and all get the same sizes. */
void measure(struct team *team, MPI_Comm comm, struct sizes sizes[CALL_KINDS]);

#endif
