// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A large vector, chunk by chunk: from the children's rings into the sums, up to
 * the parent, back into its ring, and down again. The root sends its sums down.
 */

#include <string.h>

#include "node.h"
#include "reduce.h"
#include "workers.h"

/* A member that answers pings but moves no data must not keep the lock. */
#define STALL_MS 30000
/* A worker's share. Its sums stay in the L1 cache from child to child. */
#define SPAN_BYTES 16384

void streaming_begin(struct group *group)
{
	for_each_child(child, group)
		stream_begin(&child->link, group->bytes);
	group->summed = 0;
	group->progress_at = now_ms();
	tell_children(group, MESSAGE_GO);
}

/* The bytes that every child has been sent, for good. */
static uint64_t delivered(const struct group *group)
{
	uint64_t bytes = group->bytes;

	for_each_child(child, group) {
		if (gets(group, &child->ranks))
			bytes = MIN(bytes, child->link.stream.confirmed);
	}
	return bytes;
}

/* The bytes that every child has sent, and that there is room to sum. */
static uint64_t summable(const struct group *group)
{
	uint64_t bytes = RING_BYTES +
			 (group->parent ? group->parent->link.stream.confirmed :
					  delivered(group));

	for_each_child(child, group) {
		if (gives(group, &child->ranks))
			bytes = MIN(bytes, child->link.stream.arrived);
	}
	return bytes;
}

/* A part of the vector to sum, or to send down. */
struct work {
	struct group *group;
	uint64_t end;
};

/* It writes only its own span of the sums. */
static void sum_span(void *argument, unsigned int number)
{
	const struct work *work = argument;
	const struct group *group = work->group;
	uint64_t offset = group->summed + (uint64_t)number * SPAN_BYTES;
	size_t place = ring_place(offset);
	size_t bytes = MIN(work->end - offset, SPAN_BYTES);
	bool first = true;

	for_each_child(child, group) {
		if (!gives(group, &child->ranks))
			continue;
		if (first)
			memcpy(group->sums + place, child->ring + place, bytes);
		else
			reduce(group->sums + place, child->ring + place, bytes,
			       group->operation.type, group->operation.op);
		first = false;
	}
}

static void sum_arrived(struct group *group, uint64_t end)
{
	while (group->summed < end) {
		size_t bytes = span_bytes(group->summed, end, RING_BYTES);
		struct work work = { group, group->summed + bytes };

		workers_run(sum_span, &work, howmany(bytes, SPAN_BYTES),
			    bytes * group->child_count);
		group->summed = work.end;
	}
}

/* It changes only that child's link. A software device sends in this thread. */
static void send_to_child(void *argument, unsigned int number)
{
	const struct work *work = argument;
	struct edge *child = work->group->children[number];

	if (gets(work->group, &child->ranks))
		stream_write(&child->link, work->end);
}

static void send_down(struct group *group, uint64_t end)
{
	struct work work = { group, end };
	size_t bytes = 0;

	for_each_child(child, group) {
		if (gets(group, &child->ranks))
			bytes += stream_writable(&child->link, end);
	}
	if (bytes)
		workers_run(send_to_child, &work, group->child_count, bytes);
}

/* Returns whether all has gone up. */
static bool go_up(struct group *group)
{
	struct link *up = group->parent ? &group->parent->link : NULL;

	if (!gives(group, &group->ranks))
		return true;
	sum_arrived(group, summable(group));
	for_each_child(child, group) {
		if (gives(group, &child->ranks))
			stream_grant(&child->link, group->summed);
	}
	if (!up)
		return group->summed == group->bytes;
	stream_write(up, group->summed);
	return up->stream.confirmed == group->bytes || up->fault;
}

/* Returns whether all has gone down. */
static bool go_down(struct group *group)
{
	struct link *up = group->parent ? &group->parent->link : NULL;

	send_down(group, up ? up->stream.arrived : group->summed);
	return delivered(group) == group->bytes;
}

static void watch_progress(struct group *group)
{
	uint64_t progress = group->summed + delivered(group);

	if (progress != group->progress)
		group->progress_at = now_ms();
	else if (now_ms() - group->progress_at > STALL_MS)
		group->fault = FAULT_SILENT;
	group->progress = progress;
}

bool streaming_advance(struct group *group)
{
	bool all_up, all_down;

	/* Credits go first, or chunks could keep the send queue full. */
	if (group->parent && gets(group, &group->ranks))
		stream_grant(&group->parent->link, delivered(group));
	all_up = go_up(group);
	all_down = go_down(group);
	watch_progress(group);
	return all_up && all_down && (!group->parent || group->parent_done);
}
