// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Decides, for each of the program's communicators, which calls use the tree.
 *
 * All ranks must decide alike. A communicator's state therefore changes only in
 * a blocking call, by what the ranks have agreed on or by arguments that MPI
 * requires to match. MPI lets only one thread at a time make such calls on it.
 *
 *   NEW          It has done too little work to be looked at.
 *   WAITING      It could join, but is too young for that to pay.
 *   JOINED       Calls of the chosen sizes go to its team.
 *   LEFT_TO_MPI  It cannot join, the tree wins nothing, or the group has failed.
 */

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "communicator.h"
#include "join.h"
#include "measure.h"
#include "report.h"
#include "settings.h"

/* A communicator joins when that would add only a twentieth to its age. */
#define PAYBACK 20
/* The ranks compare ages after so much work. A call counts as 64 KiB more. */
#define REVIEW_BYTES (4 << 20)
#define CALL_BYTES (64 << 10)

enum communicator_state {
	COMMUNICATOR_NEW,
	COMMUNICATOR_WAITING,
	COMMUNICATOR_JOINED,
	COMMUNICATOR_LEFT_TO_MPI,
};

struct communicator {
	LIST_ENTRY(communicator) link;
	MPI_Comm comm;
	enum communicator_state state;
	double first_used;
	uint64_t work; /* since the last review */
	bool copies_world; /* it has the same ranks, so it need not measure */
	struct team *team;
	struct sizes sizes[CALL_KINDS];
};

/* What MPI_COMM_WORLD has found out. It does not change after MPI_Init. */
static struct {
	bool has_sizes;
	struct sizes sizes[CALL_KINDS];
	double join_seconds, measure_seconds;
} world;

static bool is_enabled;
static int attribute;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, communicator) joined; /* under the lock */

/* MPI may delete a freed communicator's attribute late, in any thread. */
static void leave_locked(struct communicator *communicator)
{
	if (communicator->state == COMMUNICATOR_JOINED) {
		LIST_REMOVE(communicator, link);
		join_undo(communicator->team);
	}
	communicator->state = COMMUNICATOR_LEFT_TO_MPI;
}

static void leave(struct communicator *communicator)
{
	pthread_mutex_lock(&lock);
	leave_locked(communicator);
	pthread_mutex_unlock(&lock);
}

static bool try_to_join(struct communicator *communicator)
{
	communicator->team = join(communicator->comm);
	if (!communicator->team) {
		communicator->state = COMMUNICATOR_LEFT_TO_MPI;
		return false;
	}
	pthread_mutex_lock(&lock);
	communicator->state = COMMUNICATOR_JOINED;
	LIST_INSERT_HEAD(&joined, communicator, link);
	pthread_mutex_unlock(&lock);
	return true;
}

static bool has_any(const struct sizes sizes[CALL_KINDS])
{
	for (int kind = 0; kind < CALL_KINDS; kind++)
		if (sizes[kind].count)
			return true;
	return false;
}

static void choose_sizes(struct communicator *communicator)
{
	struct sizes *sizes = communicator->sizes;

	if (!settings.measures)
		for (int kind = 0; kind < CALL_KINDS; kind++)
			sizes[kind] = (struct sizes){ 1, { settings.range } };
	else if (communicator->copies_world)
		memcpy(sizes, world.sizes, sizeof(world.sizes));
	else
		measure(communicator->team, communicator->comm, sizes);
	report_sizes(communicator->comm, sizes);
	if (!has_any(sizes))
		leave(communicator);
}

/* Another job's processes have not agreed on our settings. */
static bool is_within_world(MPI_Comm comm)
{
	MPI_Group ours, all, others;
	int count;

	PMPI_Comm_group(comm, &ours);
	PMPI_Comm_group(MPI_COMM_WORLD, &all);
	PMPI_Group_difference(ours, all, &others);
	PMPI_Group_size(others, &count);
	if (count)
		PMPI_Group_free(&others);
	PMPI_Group_free(&all);
	PMPI_Group_free(&ours);
	return !count;
}

/* Otherwise a program that makes many short-lived ones would be slower. */
static bool is_worth_joining(const struct communicator *communicator)
{
	double age = PMPI_Wtime() - communicator->first_used;
	double cost = world.join_seconds +
		      (communicator->copies_world ? 0 : world.measure_seconds);

	return !settings.measures ||
	       holds_everywhere(age >= PAYBACK * cost, communicator->comm);
}

/* Comparing ranks is slow, so a short-lived communicator never does it. */
static void compare_with_world(struct communicator *communicator)
{
	int likeness;

	PMPI_Comm_compare(communicator->comm, MPI_COMM_WORLD, &likeness);
	communicator->copies_world = world.has_sizes && likeness != MPI_UNEQUAL;
	communicator->state = is_within_world(communicator->comm) ?
				      COMMUNICATOR_WAITING :
				      COMMUNICATOR_LEFT_TO_MPI;
}

static void review(struct communicator *communicator)
{
	communicator->work = 0;
	if (communicator->state == COMMUNICATOR_NEW)
		compare_with_world(communicator);
	if (communicator->state == COMMUNICATOR_WAITING &&
	    is_worth_joining(communicator) && try_to_join(communicator))
		choose_sizes(communicator);
}

bool communicator_takes(struct communicator *communicator, enum call_kind kind,
			size_t bytes)
{
	if (communicator->state < COMMUNICATOR_JOINED) {
		communicator->work += CALL_BYTES + bytes;
		if (kind != CALL_IALLREDUCE &&
		    (!settings.measures || communicator->work >= REVIEW_BYTES))
			review(communicator);
	}
	return communicator->state == COMMUNICATOR_JOINED &&
	       sizes_contain(&communicator->sizes[kind], bytes);
}

int communicator_run(struct communicator *communicator, struct call *call,
		     MPI_Request *request)
{
	MPI_Comm comm = communicator->comm;
	int error = team_run(communicator->team, call, request);

	/* It is the same call on all ranks, and none has queued a later one. */
	if (call->was_left_to_mpi)
		leave(communicator);
	if (error)
		PMPI_Comm_call_errhandler(comm, error);
	return error;
}

static bool can_have_group(MPI_Comm comm)
{
	int is_inter, size;

	PMPI_Comm_test_inter(comm, &is_inter);
	PMPI_Comm_size(comm, &size);
	return !is_inter && size > 1 && size <= SROCE_AGG_MAX_MEMBERS;
}

static struct communicator *create(MPI_Comm comm)
{
	struct communicator *communicator = calloc(1, sizeof(*communicator));

	/* To go on without it would make this rank decide differently. */
	if (!communicator) {
		fputs("sroce-agg: out of memory\n", stderr);
		PMPI_Abort(comm, MPI_ERR_NO_MEM);
		abort();
	}
	communicator->comm = comm;
	communicator->first_used = PMPI_Wtime();
	if (!can_have_group(comm))
		communicator->state = COMMUNICATOR_LEFT_TO_MPI;
	PMPI_Comm_set_attr(comm, attribute, communicator);
	return communicator;
}

static int destroy(MPI_Comm comm, int key, void *communicator, void *unused)
{
	leave(communicator);
	free(communicator);
	return MPI_SUCCESS;
}

struct communicator *communicator_find(MPI_Comm comm)
{
	struct communicator *communicator;
	int is_known;

	if (!is_enabled || comm == MPI_COMM_NULL ||
	    PMPI_Comm_get_attr(comm, attribute, &communicator, &is_known))
		return NULL;
	if (!is_known)
		communicator = create(comm);
	return communicator->state == COMMUNICATOR_LEFT_TO_MPI ? NULL :
								 communicator;
}

/* It joins at once, so that even its first MPI_Iallreduce can use the tree. */
static void start_world(struct communicator *communicator)
{
	double start = PMPI_Wtime();
	bool has_joined = try_to_join(communicator);

	world.join_seconds = PMPI_Wtime() - start;
	if (!has_joined)
		return;
	choose_sizes(communicator);
	world.measure_seconds = PMPI_Wtime() - start - world.join_seconds;
	memcpy(world.sizes, communicator->sizes, sizeof(world.sizes));
	world.has_sizes = true;
	report(MPI_COMM_WORLD, "joining took %.3f s, and choosing %.3f s",
	       world.join_seconds, world.measure_seconds);
	/* Fewer ranks would gain even less. */
	is_enabled = has_any(world.sizes);
}

void communicators_end(void)
{
	is_enabled = false;
	pthread_mutex_lock(&lock);
	while (!LIST_EMPTY(&joined))
		leave_locked(LIST_FIRST(&joined));
	pthread_mutex_unlock(&lock);
	team_wait_for_all();
}

static int end_with_mpi(MPI_Comm comm, int key, void *value, void *unused)
{
	communicators_end();
	return MPI_SUCCESS;
}

void communicators_start(void)
{
	struct communicator *communicator;
	int at_end;

	if (!settings_agree())
		return;
	PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destroy, &attribute,
				NULL);
	/* Open MPI's Fortran binding of MPI_Finalize does not call ours. */
	PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, end_with_mpi, &at_end,
				NULL);
	PMPI_Comm_set_attr(MPI_COMM_SELF, at_end, NULL);
	PMPI_Comm_free_keyval(&at_end);

	is_enabled = true;
	communicator = communicator_find(MPI_COMM_WORLD);
	if (communicator)
		start_world(communicator);
}
