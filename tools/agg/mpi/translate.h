/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* MPI's types and operations as ours. */
#ifndef AGG_MPI_TRANSLATE_H
#define AGG_MPI_TRANSLATE_H

#include <mpi.h>
#include <stdbool.h>

#include "sroce-agg.h"

/* Returns false for what only MPI can do. */
bool translate(MPI_Datatype their_type, MPI_Op their_op,
	       enum sroce_agg_type *type, enum sroce_agg_op *op);

#endif
