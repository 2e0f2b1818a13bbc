/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Gives a communicator a team on all of its ranks, or on none. */
#ifndef AGG_MPI_JOIN_H
#define AGG_MPI_JOIN_H

#include "team.h"

/* All ranks of @comm call these. */
bool holds_everywhere(bool holds, MPI_Comm comm);
struct team *join(MPI_Comm comm);

/* Releases what join() has returned. It does not wait for other ranks. */
void join_undo(struct team *team);

#endif
