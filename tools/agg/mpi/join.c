// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives a communicator a team on all of its ranks, or on none. */

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>

#include "join.h"
#include "parse.h"
#include "report.h"
#include "settings.h"

/* Each has two threads and five files, and a program may open only 1024. */
#define MAX_TEAMS 32

static atomic_int teams;
/* Every further attempt might keep the program waiting until it times out. */
static atomic_bool has_given_up;

bool holds_everywhere(bool holds, MPI_Comm comm)
{
	int all = holds;

	return !PMPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND,
			       comm) &&
	       all;
}

/* The library has only an error number for a malformed address. */
static void explain_failure(MPI_Comm comm, int err)
{
	struct address unused;
	const char *complaint = parse_address(settings.node, 0, &unused);
	int rank;

	PMPI_Comm_rank(comm, &rank);
	fprintf(stderr,
		"sroce-agg: rank %d: %s%s; leaving this communicator to MPI\n",
		rank, complaint ? NODE_VARIABLE " " : "",
		complaint ?: sroce_agg_strerror(err));
}

static struct team *join_group(MPI_Comm private, uint64_t secret[2])
{
	char name[SROCE_AGG_MAX_NAME + 1];
	struct team *team;
	int err;

	PMPI_Bcast(secret, 2, MPI_UINT64_T, 0, private);
	snprintf(name, sizeof(name), "mpi-%016" PRIx64 "%016" PRIx64, secret[0],
		 secret[1]);
	err = team_create(settings.node, name, private, &team);
	if (err)
		explain_failure(private, err);
	/* A node that is full says so at once, and may have room later. */
	if (err && err != -EUSERS)
		has_given_up = true;
	if (!holds_everywhere(!err, private)) {
		team_cancel(team);
		return NULL;
	}
	/* From here on, its errors are those of the program's calls. */
	PMPI_Comm_set_errhandler(private, MPI_ERRORS_RETURN);
	team_activate(team);
	return team;
}

static struct team *join_if_able(MPI_Comm comm, bool has_room)
{
	uint64_t secret[2];
	struct team *team;
	MPI_Comm private;
	bool is_able = has_room && !has_given_up &&
		       getrandom(secret, sizeof(secret), 0) == sizeof(secret);

	if (!holds_everywhere(is_able, comm)) {
		report(comm, "a rank has too many groups, or no usable node");
		return NULL;
	}
	/* A duplicate would have the program's attributes copied. */
	if (PMPI_Comm_split(comm, 0, 0, &private))
		return NULL;
	team = join_group(private, secret);
	if (!team)
		PMPI_Comm_free(&private);
	return team;
}

struct team *join(MPI_Comm comm)
{
	struct team *team = join_if_able(comm, ++teams <= MAX_TEAMS);

	if (!team)
		teams--;
	return team;
}

void join_undo(struct team *team)
{
	teams--;
	team_release(team);
}
