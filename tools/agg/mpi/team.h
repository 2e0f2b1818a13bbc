/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A communicator's group, with a queue of calls and a thread that ends them. */
#ifndef AGG_MPI_TEAM_H
#define AGG_MPI_TEAM_H

#include "call.h"

struct team;

/*
 * Joins the group, and returns 0 or a negative errno value. @comm is a private
 * communicator, which team_activate() hands over to the team.
 */
int team_create(const char *node, const char *name, MPI_Comm comm,
		struct team **team);
/* One of these follows in either case, the same on all ranks. */
void team_activate(struct team *team);
void team_cancel(struct team *team);

/*
 * Carries a blocking call out. For MPI_Iallreduce, it only starts a copy of
 * @call, and sets @request. Returns MPI's error.
 */
int team_run(struct team *team, struct call *call, MPI_Request *request);

/* Returns at once. The team ends its calls, and then goes away. */
void team_release(struct team *team);
/* Returns when all teams, which have been released, have gone. */
void team_wait_for_all(void);

#endif
