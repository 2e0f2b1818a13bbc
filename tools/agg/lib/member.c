// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The member's half of the protocol. All of it runs under the group's lock. */

#include <stdlib.h>
#include <string.h>

#include "member.h"

static bool gives(const struct sroce_agg_group *group, const struct task *task)
{
	return operation_takes_from(&task->operation,
				    task->operation.root == group->rank);
}

static bool gets(const struct sroce_agg_group *group, const struct task *task)
{
	return operation_gives_to(&task->operation,
				  task->operation.root == group->rank, 1);
}

static void send_join(struct sroce_agg_group *group)
{
	struct message *message = link_draft(&group->link, MESSAGE_JOIN);
	struct join *join;

	if (!message)
		return;
	join = (void *)message->payload;
	memcpy(join->name, group->name, sizeof(join->name));
	join->size = group->size;
	join->ranks[0] = group->rank;
	link_send(&group->link, sizeof(*join) + sizeof(*join->ranks));
	group->state = MEMBER_JOINING;
}

static void send_request(struct sroce_agg_group *group, const struct task *task)
{
	uint64_t bytes = operation_bytes(&task->operation);
	size_t payload = bytes <= SMALL_BYTES && gives(group, task) ? bytes : 0;
	struct link *link = &group->link;
	struct message *message;

	/* The last operation's chunks are counted until they are confirmed. */
	if (link->stream.confirmed != link->stream.written)
		return;
	if (bytes > SMALL_BYTES && !link->stream.ring)
		stream_open(link, group->rings, group->rings + RING_BYTES);
	message = link->fault ? NULL : link_draft(link, MESSAGE_REQUEST);
	if (!message)
		return;
	message->operation = task->operation;
	if (payload)
		memcpy(message->payload, task->input, payload);
	stream_begin(link, bytes);
	group->staged = 0;
	group->taken = 0;
	group->state = MEMBER_REQUESTED;
	link_send(link, payload);
}

/* In place, a result must not overwrite a chunk that is yet to be staged. */
static void take_chunks(struct sroce_agg_group *group, const struct task *task)
{
	const struct stream *stream = &group->link.stream;
	uint64_t end = gives(group, task) ?
			       MIN(stream->arrived, group->staged) :
			       stream->arrived;

	while (group->taken < end) {
		size_t bytes = span_bytes(group->taken, end, RING_BYTES);

		memcpy(task->output + group->taken,
		       group->rings + ring_place(group->taken), bytes);
		group->taken += bytes;
	}
}

/*
 * No chunk goes before there is room for its sum. It would gain nothing, and the
 * credits and ACKs that the sums are waiting for would queue behind it.
 */
static void give_chunks(struct sroce_agg_group *group, const struct task *task)
{
	const struct stream *stream = &group->link.stream;
	uint64_t end = MIN(gets(group, task) ? stream->granted : stream->bytes,
			   stream->confirmed + RING_BYTES);

	while (group->staged < end) {
		size_t bytes = span_bytes(group->staged, end, BLOCK_BYTES);

		memcpy(group->rings + RING_BYTES + ring_place(group->staged),
		       task->input + group->staged, bytes);
		group->staged += bytes;
		stream_write(&group->link, group->staged);
	}
	stream_write(&group->link, group->staged);
}

void member_advance(struct sroce_agg_group *group)
{
	const struct task *task = STAILQ_FIRST(&group->tasks);

	if (group->link.fault) {
		link_say_goodbye(&group->link, group->link.fault);
	} else if (group->state == MEMBER_CONNECTING) {
		send_join(group);
	} else if (group->state == MEMBER_IDLE && task) {
		send_request(group, task);
	} else if (group->state == MEMBER_STREAMING) {
		take_chunks(group, task);
		if (gets(group, task))
			stream_grant(&group->link, group->taken);
		if (gives(group, task))
			give_chunks(group, task);
	}
}

/* Returns whether the result is whole. */
static bool finish(struct sroce_agg_group *group, const struct message *message,
		   size_t payload)
{
	struct task *task = STAILQ_FIRST(&group->tasks);
	uint64_t bytes = gets(group, task) ? group->link.stream.bytes : 0;

	if (group->state == MEMBER_STREAMING) {
		take_chunks(group, task);
		if (payload || group->taken != bytes)
			return false;
	} else if (payload != bytes) {
		return false;
	} else if (payload) {
		memcpy(task->output, message->payload, payload);
	}
	STAILQ_REMOVE_HEAD(&group->tasks, next);
	free(task);
	return true;
}

void member_receive(struct link *link, const struct message *message,
		    size_t payload)
{
	struct sroce_agg_group *group = link->owner;
	enum member_state state = group->state;

	if (message->kind == MESSAGE_GO && state == MEMBER_REQUESTED &&
	    link->stream.bytes > SMALL_BYTES) {
		group->state = MEMBER_STREAMING;
	} else if ((message->kind == MESSAGE_START &&
		    state == MEMBER_JOINING) ||
		   (message->kind == MESSAGE_RESULT && state > MEMBER_IDLE &&
		    finish(group, message, payload))) {
		group->state = MEMBER_IDLE;
		group->ended++;
	} else {
		link_fail(link, FAULT_PROTOCOL);
	}
}
