// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A communicator's group, with a queue of calls and a thread that ends them. The
 * thread is what lets a rank take part in recovery while its program is busy
 * elsewhere. It goes through these stages:
 *
 *   join_group()    The caller meanwhile keeps MPI working.
 *   follow_tree()   It finishes nonblocking calls as the tree ends them, until
 *                   the group fails, or the team is released and has no calls.
 *                   A blocking call is finished by its caller, which is quicker.
 *   recovery_run()  It waits for the other ranks' threads to get here.
 *   follow_mpi()    It has MPI carry out the remaining calls and any later ones,
 *                   in order, until the team is released.
 */

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "recovery.h"
#include "request.h"
#include "staging.h"
#include "team.h"
#include "thread.h"

#define JOIN_MS 15000
/* How often a waiting rank lets MPI work on the program's other messages. */
#define PROGRESS_MS 1

enum team_state {
	TEAM_JOINING,
	TEAM_JOINED, /* or has failed to */
	TEAM_CANCELLED,
	TEAM_ACTIVE,
	TEAM_RELEASED,
};

struct team {
	const char *node, *name; /* while it is joining */
	int join_err;
	pthread_t thread;

	/* A caller holds it while it uses the group, which is NULL once left. */
	pthread_mutex_t group_lock;
	struct sroce_agg_group *group;

	/* It guards the rest. It comes after group_lock, and before the group's. */
	pthread_mutex_t lock;
	pthread_cond_t wake_thread, wake_caller;
	enum team_state state;
	struct recovery recovery;

	STAILQ_HEAD(, call) calls;
};

static struct {
	pthread_mutex_t lock; /* guards the count */
	pthread_cond_t changed;
	int count;
} active = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 };

static void count_active(int change)
{
	pthread_mutex_lock(&active.lock);
	active.count += change;
	pthread_cond_broadcast(&active.changed);
	pthread_mutex_unlock(&active.lock);
}

void team_wait_for_all(void)
{
	pthread_mutex_lock(&active.lock);
	while (active.count)
		pthread_cond_wait(&active.changed, &active.lock);
	pthread_mutex_unlock(&active.lock);
}

static void set_state(struct team *team, enum team_state state)
{
	pthread_mutex_lock(&team->lock);
	team->state = state;
	pthread_cond_signal(&team->wake_thread);
	pthread_cond_signal(&team->wake_caller);
	pthread_mutex_unlock(&team->lock);
}

/*
 * Another rank may need our point-to-point messages before it can make its call.
 * A probe that finds a message makes no progress, and this one never finds any.
 */
static void let_mpi_work(const struct team *team)
{
	int found;

	PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, team->recovery.comm, &found,
		    MPI_STATUS_IGNORE);
}

/* The call has left the queue, and may be gone when this returns. */
static void hand_back(struct team *team, struct call *call)
{
	if (call->kind == CALL_IALLREDUCE) {
		request_complete(call);
		return;
	}
	pthread_mutex_lock(&team->lock);
	call->is_done = true;
	pthread_cond_signal(&team->wake_caller);
	pthread_mutex_unlock(&team->lock);
}

static struct call *take_ended(struct team *team, uint64_t ended)
{
	struct call *call;

	pthread_mutex_lock(&team->lock);
	call = STAILQ_FIRST(&team->calls);
	if (call && call->last_ticket <= ended) {
		STAILQ_REMOVE_HEAD(&team->calls, next);
		recovery_remember(&team->recovery, call);
	} else {
		call = NULL;
	}
	pthread_mutex_unlock(&team->lock);
	return call;
}

static void finish_ended(struct team *team, uint64_t ended)
{
	struct call *call;

	while ((call = take_ended(team, ended)))
		hand_back(team, call);
}

static bool is_over_locked(const struct team *team)
{
	return team->state == TEAM_RELEASED && STAILQ_EMPTY(&team->calls);
}

static bool has_work_locked(const struct team *team, struct group_status status)
{
	const struct call *first = STAILQ_FIRST(&team->calls);

	return status.err || (first && first->kind == CALL_IALLREDUCE &&
			      first->last_ticket <= status.ended);
}

static void observe_group(void *argument)
{
	struct team *team = argument;

	pthread_mutex_lock(&team->lock);
	if (has_work_locked(team, group_status(team->group)))
		pthread_cond_signal(&team->wake_thread);
	pthread_mutex_unlock(&team->lock);
}

/* Returns whether the team has been activated. */
static bool join_group(struct team *team)
{
	int rank, size;
	bool cancelled;

	PMPI_Comm_rank(team->recovery.comm, &rank);
	PMPI_Comm_size(team->recovery.comm, &size);
	team->join_err = sroce_agg_join(team->node, team->name, rank, size,
					JOIN_MS, &team->group);
	if (!team->join_err)
		group_observe(team->group, observe_group, team);
	set_state(team, TEAM_JOINED);

	pthread_mutex_lock(&team->lock);
	while (team->state == TEAM_JOINED)
		pthread_cond_wait(&team->wake_thread, &team->lock);
	cancelled = team->state == TEAM_CANCELLED;
	pthread_mutex_unlock(&team->lock);
	return !cancelled;
}

/* Returns the group's last status. */
static struct group_status follow_tree(struct team *team)
{
	struct group_status status;
	bool is_over;

	do {
		pthread_mutex_lock(&team->lock);
		for (;;) {
			status = group_status(team->group);
			is_over = is_over_locked(team);
			if (is_over || has_work_locked(team, status))
				break;
			pthread_cond_wait(&team->wake_thread, &team->lock);
		}
		pthread_mutex_unlock(&team->lock);
		finish_ended(team, status.ended);
	} while (!is_over && !status.err);
	return status;
}

static struct call *first_call(struct team *team)
{
	struct call *call;

	pthread_mutex_lock(&team->lock);
	call = STAILQ_FIRST(&team->calls);
	pthread_mutex_unlock(&team->lock);
	return call;
}

/* Returns NULL when there will be no more. */
static struct call *take_next(struct team *team)
{
	struct call *call;

	pthread_mutex_lock(&team->lock);
	while (STAILQ_EMPTY(&team->calls) && team->state != TEAM_RELEASED)
		pthread_cond_wait(&team->wake_thread, &team->lock);
	call = STAILQ_FIRST(&team->calls);
	if (call)
		STAILQ_REMOVE_HEAD(&team->calls, next);
	pthread_mutex_unlock(&team->lock);
	return call;
}

/* Calls with tickets up to @recovered have their results already. */
static void follow_mpi(struct team *team, uint64_t recovered)
{
	struct call *call;

	while ((call = take_next(team))) {
		call->was_left_to_mpi = call->ticket > recovered;
		if (call->was_left_to_mpi)
			call->error =
				call_run_in_mpi(call, 0, team->recovery.comm);
		hand_back(team, call);
	}
}

static void leave_group(struct team *team)
{
	pthread_mutex_lock(&team->group_lock);
	sroce_agg_leave(team->group);
	team->group = NULL;
	pthread_mutex_unlock(&team->group_lock);
}

static void destroy(struct team *team)
{
	leave_group(team);
	free(team);
}

static void *serve(void *argument)
{
	struct team *team = argument;
	struct group_status status;

	if (!join_group(team))
		return NULL;
	status = follow_tree(team);
	/* It tells the others at once. A sound group must last until they agree. */
	if (status.err)
		leave_group(team);
	follow_mpi(team,
		   recovery_run(&team->recovery, status, first_call(team)));
	PMPI_Comm_free(&team->recovery.comm);
	destroy(team);
	count_active(-1);
	return NULL;
}

/* Returns whether it is still joining. */
static bool wait_briefly_for_join(struct team *team)
{
	struct timespec then;
	bool is_joining;

	clock_gettime(CLOCK_MONOTONIC, &then);
	then.tv_nsec += PROGRESS_MS * 1000000;
	then.tv_sec += then.tv_nsec / 1000000000;
	then.tv_nsec %= 1000000000;
	pthread_mutex_lock(&team->lock);
	if (team->state == TEAM_JOINING)
		pthread_cond_clockwait(&team->wake_caller, &team->lock,
				       CLOCK_MONOTONIC, &then);
	is_joining = team->state == TEAM_JOINING;
	pthread_mutex_unlock(&team->lock);
	return is_joining;
}

int team_create(const char *node, const char *name, MPI_Comm comm,
		struct team **created)
{
	struct team *team = calloc(1, sizeof(*team));

	*created = NULL;
	if (!team)
		return -ENOMEM;
	team->node = node;
	team->name = name;
	team->recovery.comm = comm;
	pthread_mutex_init(&team->group_lock, NULL);
	pthread_mutex_init(&team->lock, NULL);
	pthread_cond_init(&team->wake_thread, NULL);
	pthread_cond_init(&team->wake_caller, NULL);
	STAILQ_INIT(&team->calls);
	if (thread_create(&team->thread, serve, team)) {
		free(team);
		return -ENOMEM;
	}
	while (wait_briefly_for_join(team))
		let_mpi_work(team);
	*created = team;
	return team->join_err;
}

void team_activate(struct team *team)
{
	count_active(1);
	pthread_detach(team->thread);
	set_state(team, TEAM_ACTIVE);
}

void team_cancel(struct team *team)
{
	if (!team)
		return;
	set_state(team, TEAM_CANCELLED);
	pthread_join(team->thread, NULL);
	destroy(team);
}

void team_release(struct team *team)
{
	set_state(team, TEAM_RELEASED);
}

static void start_call(struct team *team, struct call *call)
{
	static const struct call barrier = { .kind = CALL_BARRIER };

	pthread_mutex_lock(&team->lock);
	call->is_done = false;
	call->ticket = call_start_in_tree(call, team->group);
	call->last_ticket = recovery_needs_barrier(call) ?
				    call_start_in_tree(&barrier, team->group) :
				    call->ticket;
	STAILQ_INSERT_TAIL(&team->calls, call, next);
	if (call->last_ticket == NO_TICKET)
		pthread_cond_signal(&team->wake_thread);
	pthread_mutex_unlock(&team->lock);
}

static void wait_for_tree(struct team *team, uint64_t ticket)
{
	int err;

	/* At least once, or a loop of quick calls would starve those messages. */
	do {
		let_mpi_work(team);
		err = sroce_agg_wait(team->group, ticket, PROGRESS_MS);
	} while (err == -EINPROGRESS);
	if (!err)
		finish_ended(team, ticket);
}

/* After a failure, it is the thread that keeps MPI working. */
static void wait_until_done(struct team *team, const struct call *call)
{
	pthread_mutex_lock(&team->lock);
	while (!call->is_done)
		pthread_cond_wait(&team->wake_caller, &team->lock);
	pthread_mutex_unlock(&team->lock);
}

static int run_blocking(struct team *team, struct call *call)
{
	int error = staging_begin(call);

	if (error)
		return error;
	pthread_mutex_lock(&team->group_lock);
	start_call(team, call);
	if (call->last_ticket != NO_TICKET)
		wait_for_tree(team, call->last_ticket);
	pthread_mutex_unlock(&team->group_lock);
	wait_until_done(team, call);
	staging_end(call);
	return call->error;
}

static int run_nonblocking(struct team *team, const struct call *call,
			   MPI_Request *request)
{
	struct call *copy;
	int error = request_create(call, &copy);

	if (error)
		return error;
	*request = copy->request;
	pthread_mutex_lock(&team->group_lock);
	start_call(team, copy);
	pthread_mutex_unlock(&team->group_lock);
	return MPI_SUCCESS;
}

int team_run(struct team *team, struct call *call, MPI_Request *request)
{
	if (call->kind == CALL_IALLREDUCE)
		return run_nonblocking(team, call, request);
	return run_blocking(team, call);
}
