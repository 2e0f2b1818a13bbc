// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A group's states, and the whole of an operation on a small vector. */

#include <string.h>

#include "node.h"
#include "reduce.h"

static bool take_request(struct edge *child, const struct message *message,
			 size_t payload)
{
	const struct operation *operation = &message->operation;
	uint64_t bytes;

	if (!child->group || child->group->state != GROUP_COLLECTING ||
	    child->requested ||
	    !operation_is_valid(operation, child->group->size))
		return false;
	bytes = operation_bytes(operation);
	if (bytes > SMALL_BYTES ||
	    !operation_takes_from(operation,
				  ranks_have(&child->ranks, operation->root)))
		bytes = 0;
	memcpy(&child->request, message, HEADER_BYTES + payload);
	child->requested = true;
	return payload == bytes;
}

void receive_from_child(struct link *link, const struct message *message,
			size_t payload)
{
	struct edge *child = link->owner;

	if (message->kind == MESSAGE_JOIN)
		group_join(child, message, payload);
	else if (message->kind == MESSAGE_STATISTICS && !child->group)
		statistics_send(link);
	else if (message->kind != MESSAGE_REQUEST ||
		 !take_request(child, message, payload))
		link_fail(link, FAULT_PROTOCOL);
}

static bool take_result(struct group *group, const struct message *message,
			size_t payload)
{
	const struct stream *stream = &group->parent->link.stream;
	uint64_t down = gets(group, &group->ranks) ? group->bytes : 0;
	uint64_t up = gives(group, &group->ranks) ? group->bytes : 0;

	if (group->bytes > SMALL_BYTES)
		return group->state == GROUP_STREAMING && !payload &&
		       stream->arrived == down && stream->written == up;
	if (group->state != GROUP_ASKING || payload != down)
		return false;
	memcpy(group->vector, message->payload, payload);
	group->state = GROUP_ANSWERING;
	return true;
}

void receive_from_parent(struct link *link, const struct message *message,
			 size_t payload)
{
	struct group *group = ((struct edge *)link->owner)->group;

	if (message->kind == MESSAGE_GO && group->state == GROUP_ASKING &&
	    group->bytes > SMALL_BYTES)
		lock_request(group);
	else if ((message->kind == MESSAGE_START &&
		  group->state == GROUP_FORMING) ||
		 (message->kind == MESSAGE_RESULT &&
		  take_result(group, message, payload)))
		group->parent_done = true;
	else
		link_fail(link, FAULT_PROTOCOL);
}

bool children_have_room(const struct group *group)
{
	for_each_child(child, group) {
		if (!link_has_room(&child->link))
			return false;
	}
	return true;
}

/* All at once, so that none can leave before the others have been told. */
void tell_children(const struct group *group, enum message_kind kind)
{
	for_each_child(child, group) {
		struct message *message = link_draft(&child->link, kind);
		size_t payload = kind == MESSAGE_RESULT &&
						 group->bytes <= SMALL_BYTES &&
						 gets(group, &child->ranks) ?
					 group->bytes :
					 0;

		memcpy(message->payload, group->vector, payload);
		link_send(&child->link, payload);
	}
}

static bool all_agree(struct group *group)
{
	for_each_child(child, group) {
		if (!child->requested)
			return false;
	}
	group->operation = group->children[0]->request.operation;
	group->bytes = operation_bytes(&group->operation);
	for_each_child(child, group) {
		if (memcmp(&child->request.operation, &group->operation,
			   sizeof(group->operation)))
			group->fault = FAULT_MISMATCH;
	}
	return !group->fault;
}

/* Returns the bytes of this subtree's contribution. */
static size_t combine_small(struct group *group)
{
	size_t bytes = 0;

	for_each_child(child, group) {
		if (!gives(group, &child->ranks))
			continue;
		if (bytes)
			reduce(group->vector, child->request.payload, bytes,
			       group->operation.type, group->operation.op);
		else
			memcpy(group->vector, child->request.payload,
			       group->bytes);
		bytes = group->bytes;
	}
	return bytes;
}

static void collect(struct group *group)
{
	struct link *up = group->parent ? &group->parent->link : NULL;
	bool small;
	size_t payload;

	if ((up && !link_has_room(up)) || !all_agree(group))
		return;
	small = group->bytes <= SMALL_BYTES;
	payload = small ? combine_small(group) : 0;
	if (up) {
		struct message *message = link_draft(up, MESSAGE_REQUEST);

		message->operation = group->operation;
		memcpy(message->payload, group->vector, payload);
		stream_begin(up, group->bytes);
		link_send(up, payload);
		group->state = GROUP_ASKING;
	} else if (small) {
		group->state = GROUP_ANSWERING;
	} else {
		lock_request(group);
	}
}

static void answer(struct group *group)
{
	tell_children(group, MESSAGE_RESULT);
	for_each_child(child, group)
		child->requested = false;
	if (group->bytes > SMALL_BYTES)
		node.statistics.streamed_operations++;
	else
		node.statistics.small_operations++;
	node.statistics.bytes += group->bytes;
}

static void step(struct group *group)
{
	switch (group->state) {
	case GROUP_FORMING:
		if (!group_form(group))
			return;
		break;
	case GROUP_COLLECTING:
		collect(group);
		return;
	case GROUP_ASKING:
		return;
	case GROUP_QUEUED:
		if (children_have_room(group) && lock_take(group))
			streaming_begin(group);
		return;
	case GROUP_STREAMING:
		if (streaming_advance(group)) {
			group->state = GROUP_ANSWERING;
			lock_offer();
		}
		return;
	case GROUP_ANSWERING:
		if (!children_have_room(group))
			return;
		answer(group);
		break;
	}
	group->state = GROUP_COLLECTING;
	group->parent_done = false;
}

/* What the parent has finished is passed on, though the group has ended since. */
static enum fault find_fault(const struct group *group)
{
	enum fault fault = group->fault;

	for_each_child(child, group)
		fault = fault ?: child->link.fault;
	if (group->parent && !group->parent_done)
		fault = fault ?: group->parent->link.fault;
	return fault;
}

void group_advance(struct group *group)
{
	enum group_state before;
	enum fault fault = find_fault(group);

	group->stirred = false;
	while (!fault) {
		before = group->state;
		step(group);
		fault = find_fault(group);
		if (!fault && group->state == before)
			return;
	}
	group_dissolve(group, fault);
}
