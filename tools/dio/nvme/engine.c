// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives slots to pieces in the order of submission, and holds a piece back
 * while an earlier one has its blocks. That is what keeps two writes to parts
 * of one block from undoing each other, on whichever queues they travel.
 *
 * The threads that wait do the work. One of them, the watcher, sleeps on the
 * CQ and advances everybody's requests. The others sleep on dio->changed.
 *
 * An error that is returned here is the connection's, and ends it. A single
 * request's error goes to fail_piece().
 */

#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

#include "target.h"

static void finish(struct target *target, struct request *request)
{
	TAILQ_REMOVE(&target->unfinished, request, link);
	request_finish(target->dio, request);
}

void engine_add(struct target *target, struct request *request)
{
	TAILQ_INSERT_TAIL(&target->unfinished, request, link);
	if (!request->asked.length &&
	    request->asked.operation != SROCE_DIO_FLUSH)
		finish(target, request);
	else if (!target->next_to_cut)
		target->next_to_cut = request;
}

static void disconnect(struct target *target)
{
	struct connection *conn = target->conn;

	target->conn = NULL;
	if (conn != target->watched) {
		connection_destroy(conn);
		return;
	}
	/* The watcher is polling its files, and destroys the rest. */
	connection_destroy_qps(conn);
	eventfd_write(target->wake_watcher, 1);
}

/* The connection goes first: a caller that sees an error owns its buffer. */
void engine_fail(struct target *target, int err)
{
	struct request *request;

	if (target->conn)
		disconnect(target);
	snprintf(target->failure, sizeof(target->failure), "%s",
		 sroce_dio_last_error());
	memset(target->pieces, 0, sizeof(target->pieces));
	target->next_to_cut = NULL;
	while ((request = TAILQ_FIRST(&target->unfinished))) {
		request_fail(request, err);
		finish(target, request);
	}
	pthread_cond_broadcast(&target->dio->changed);
}

/* A flush that was waiting for a failed write cannot keep its promise. */
static void fail_later_flushes(struct request *write, int err)
{
	struct request *request = write;

	while ((request = TAILQ_NEXT(request, link)))
		if (request->asked.operation == SROCE_DIO_FLUSH)
			request_fail(request, err);
}

/* Its request is cut no further, and finishes when its other pieces have. */
static void fail_piece(struct target *target, struct piece *piece, int err)
{
	static const enum stage end = STAGE_END;
	struct request *request = piece->request;

	piece->stage = &end;
	target->request_failed = true;
	request_fail(request, err);
	if (request->asked.operation == SROCE_DIO_WRITE)
		fail_later_flushes(request, err);
	request->cut = request->asked.length;
	if (target->next_to_cut == request)
		target->next_to_cut = TAILQ_NEXT(request, link);
}

static bool must_follow(const struct piece *later, const struct piece *earlier)
{
	return later->first_block < earlier->end_block &&
	       earlier->first_block < later->end_block && later->request &&
	       earlier->request && later->serial > earlier->serial &&
	       (later->request->asked.operation == SROCE_DIO_WRITE ||
		earlier->request->asked.operation == SROCE_DIO_WRITE);
}

static int proceed(struct target *target, struct piece *piece);

static int free_slot(struct target *target, struct piece *piece)
{
	struct request *request = piece->request;
	int err = 0;

	for (unsigned int slot = 0; !err && slot < target->info.queue_depth;
	     slot++) {
		struct piece *other = &target->pieces[slot];

		if (must_follow(other, piece) && !--other->blockers)
			err = proceed(target, other);
	}
	piece->request = NULL;
	if (!--request->pieces && request->cut == request->asked.length)
		finish(target, request);
	return err;
}

/* Takes a piece to its next stage that has to be waited for, or to its end. */
static int proceed(struct target *target, struct piece *piece)
{
	if (piece_needs_cuda(piece)) {
		int err = piece_copy_by_cuda(target, piece);

		if (err)
			fail_piece(target, piece, err);
		else
			piece_end_stage(target, piece);
	}
	if (*piece->stage == STAGE_END)
		return free_slot(target, piece);
	return piece_post_stage(target, piece);
}

static int fill_slot(struct target *target, struct piece *piece)
{
	struct request *request = target->next_to_cut;

	piece_cut(target, piece, request);
	if (request->cut == request->asked.length)
		target->next_to_cut = TAILQ_NEXT(request, link);
	for (unsigned int slot = 0; slot < target->info.queue_depth; slot++)
		piece->blockers += must_follow(piece, &target->pieces[slot]);
	return piece->blockers ? 0 : proceed(target, piece);
}

static int fill_slots(struct target *target)
{
	unsigned int slot = 0;
	int err = 0;

	while (!err && target->next_to_cut && slot < target->info.queue_depth)
		if (target->pieces[slot].request)
			slot++;
		else
			err = fill_slot(target, &target->pieces[slot]);
	return err;
}

void engine_start(struct target *target)
{
	int err = fill_slots(target);

	if (err)
		engine_fail(target, err);
}

static int end_step(struct target *target, unsigned int slot)
{
	struct piece *piece = &target->pieces[slot];
	int err = step_outcome(target->conn, slot);

	/* A namespace that comes back may be another, which reconnecting checks. */
	if (nvme_namespace_is_gone(target->conn->steps[slot].status))
		return err;
	if (err)
		fail_piece(target, piece, err);
	else
		piece_end_stage(target, piece);
	return proceed(target, piece) ?: fill_slots(target);
}

static int end_probe(struct target *target)
{
	pthread_cond_broadcast(&target->dio->changed);
	return controller_check_probe(target->conn);
}

/* Returns 0 at the caller's deadline, and 1 if there may be news. */
static int watch(struct target *target, int64_t deadline)
{
	struct connection *conn = target->conn;
	int64_t overdue = step_first_deadline(conn);
	eventfd_t unused;
	int wakeup;

	target->watched = conn;
	pthread_mutex_unlock(&target->dio->lock);
	wakeup = fabric_sleep(&conn->fabric, target->wake_watcher,
			      MIN(deadline, overdue));
	pthread_mutex_lock(&target->dio->lock);
	target->watched = NULL;
	pthread_cond_broadcast(&target->dio->changed);
	if (conn == target->conn)
		return step_wake(conn, wakeup) ?: wakeup != FABRIC_DEADLINE;
	eventfd_read(target->wake_watcher, &unused);
	connection_destroy(conn);
	return 1;
}

bool engine_advance(struct target *target, int64_t deadline)
{
	unsigned int slot;
	int result;

	if (target->watched)
		return wait_until(&target->dio->changed, &target->dio->lock,
				  deadline);
	result = step_poll(target->conn, &slot);
	if (!result) {
		result = watch(target, deadline);
		if (!result)
			return false;
	} else if (result > 0) {
		result = slot == ADMIN_SLOT ? end_probe(target) :
					      end_step(target, slot);
	}
	if (result < 0)
		engine_fail(target, result);
	return true;
}

void engine_run(struct target *target, struct request *request)
{
	engine_add(target, request);
	engine_start(target);
	while (!request->finished)
		engine_advance(target, NEVER);
}
