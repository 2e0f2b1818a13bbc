// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Only one group at a time has rings at a node. It keeps them from one operation
 * to the next, until another group asks.
 *
 * A request goes up the tree without locking anything, and is granted on the
 * way down. Every group passes the root, so the root's queue orders them all:
 * nobody can hold one node while waiting for another that is above it.
 */

#include <stdlib.h>

#include "node.h"

static size_t rings_size(const struct group *group)
{
	return (1 + group->child_count + !!group->parent) * (size_t)RING_BYTES;
}

static void free_rings(struct group *group)
{
	for_each_child(child, group)
		stream_close(&child->link);
	if (group->parent)
		stream_close(&group->parent->link);
	free(group->sums);
	group->sums = NULL;
	node.lock_holder = NULL;
	node.statistics.ring_bytes = 0;
}

/* Zeroed, or a child that skips a chunk would get another group's data. */
static bool make_rings(struct group *group)
{
	uint8_t *ring = calloc(1, rings_size(group)), *results = ring;

	if (!ring) {
		group->fault = FAULT_MEMORY;
		return false;
	}
	group->sums = ring;
	node.lock_holder = group;
	node.statistics.ring_bytes = rings_size(group);
	node.statistics.locks++;

	if (group->parent) {
		ring += RING_BYTES;
		results = ring;
		group->parent->ring = ring;
		stream_open(&group->parent->link, ring, group->sums);
	}
	for_each_child(child, group) {
		ring += RING_BYTES;
		child->ring = ring;
		stream_open(&child->link, ring, results);
	}
	return true;
}

static bool is_in_use(void)
{
	return node.lock_holder && node.lock_holder->state == GROUP_STREAMING;
}

void lock_request(struct group *group)
{
	node.statistics.lock_waits += is_in_use() ||
				      !TAILQ_EMPTY(&node.lock_queue);
	group->state = GROUP_QUEUED;
	TAILQ_INSERT_TAIL(&node.lock_queue, group, queue);
}

bool lock_take(struct group *group)
{
	if (group != TAILQ_FIRST(&node.lock_queue) || is_in_use())
		return false;
	if (node.lock_holder && node.lock_holder != group)
		free_rings(node.lock_holder);
	if (!node.lock_holder && !make_rings(group))
		return false;
	TAILQ_REMOVE(&node.lock_queue, group, queue);
	group->state = GROUP_STREAMING;
	return true;
}

void lock_offer(void)
{
	if (!TAILQ_EMPTY(&node.lock_queue))
		TAILQ_FIRST(&node.lock_queue)->stirred = true;
}

void lock_forget(struct group *group)
{
	if (group->state == GROUP_QUEUED)
		TAILQ_REMOVE(&node.lock_queue, group, queue);
	if (node.lock_holder == group)
		free_rings(group);
	lock_offer();
}
