// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives slots to pieces in the order of submission, and holds a piece back
 * while an earlier one has its blocks. That is what keeps two writes to parts
 * of one block from undoing each other.
 */

#include <stdio.h>
#include <string.h>

#include "dio.h"

static void finish(struct sroce_dio *dio, struct request *request, int status)
{
	if (request->asked.buffer)
		request->asked.buffer->users--;
	request->status = status;
	request->finished = true;
	TAILQ_REMOVE(&dio->unfinished, request, link);
	if (!request->waited_for)
		TAILQ_INSERT_TAIL(&dio->finished, request, link);
}

void engine_add(struct sroce_dio *dio, struct request *request)
{
	if (request->asked.buffer)
		request->asked.buffer->users++;
	TAILQ_INSERT_TAIL(&dio->unfinished, request, link);
	if (!request->asked.length &&
	    request->asked.operation != SROCE_DIO_FLUSH)
		finish(dio, request, 0);
	else if (!dio->next_to_cut)
		dio->next_to_cut = request;
}

/* The connection goes first: a caller that sees an error owns its buffer. */
void engine_fail(struct sroce_dio *dio, int err)
{
	connection_destroy(dio->conn);
	dio->conn = NULL;
	snprintf(dio->failure, sizeof(dio->failure), "%s",
		 sroce_dio_last_error());
	memset(dio->pieces, 0, sizeof(dio->pieces));
	dio->next_to_cut = NULL;
	while (!TAILQ_EMPTY(&dio->unfinished))
		finish(dio, TAILQ_FIRST(&dio->unfinished), err);
}

static bool must_follow(const struct piece *later, const struct piece *earlier)
{
	return later->first_block < earlier->end_block &&
	       earlier->first_block < later->end_block && later->request &&
	       earlier->request && later->serial > earlier->serial &&
	       (later->request->asked.operation == SROCE_DIO_WRITE ||
		earlier->request->asked.operation == SROCE_DIO_WRITE);
}

static int fill_slot(struct sroce_dio *dio, struct piece *piece)
{
	struct request *request = dio->next_to_cut;

	piece_cut(dio, piece, request);
	if (request->cut == request->asked.length)
		dio->next_to_cut = TAILQ_NEXT(request, link);
	for (unsigned int slot = 0; slot < dio->info.queue_depth; slot++)
		piece->blockers += must_follow(piece, &dio->pieces[slot]);
	return piece->blockers ? 0 : piece_begin_stage(dio, piece);
}

static int fill_slots(struct sroce_dio *dio)
{
	int err = 0;

	for (unsigned int slot = 0;
	     !err && dio->next_to_cut && slot < dio->info.queue_depth; slot++)
		if (!dio->pieces[slot].request)
			err = fill_slot(dio, &dio->pieces[slot]);
	return err;
}

static int free_slot(struct sroce_dio *dio, struct piece *piece)
{
	struct request *request = piece->request;
	int err = 0;

	for (unsigned int slot = 0; !err && slot < dio->info.queue_depth;
	     slot++) {
		struct piece *other = &dio->pieces[slot];

		if (must_follow(other, piece) && !--other->blockers)
			err = piece_begin_stage(dio, other);
	}
	piece->request = NULL;
	if (!--request->pieces && request->cut == request->asked.length)
		finish(dio, request, 0);
	return err ?: fill_slots(dio);
}

void engine_start(struct sroce_dio *dio)
{
	int err = fill_slots(dio);

	if (err)
		engine_fail(dio, err);
}

static int next_stage(struct sroce_dio *dio, struct piece *piece)
{
	piece_end_stage(dio, piece);
	if (*piece->stage == STAGE_END)
		return free_slot(dio, piece);
	return piece_begin_stage(dio, piece);
}

/* Returns false if nothing happened by the deadline, or nothing can. */
bool engine_advance(struct sroce_dio *dio, int64_t deadline)
{
	unsigned int slot;
	int result;

	if (TAILQ_EMPTY(&dio->unfinished))
		return false;
	result = step_wait(dio->conn, deadline, &slot);
	if (!result)
		return false;
	if (result > 0)
		result = next_stage(dio, &dio->pieces[slot]);
	if (result)
		engine_fail(dio, result);
	return true;
}
