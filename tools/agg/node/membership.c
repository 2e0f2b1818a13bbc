// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a group comes together, and how it ends. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "node.h"

#define RANKS_PER_JOIN ((SMALL_BYTES - sizeof(struct join)) / sizeof(uint32_t))

static void ranks_add(struct ranks *ranks, uint32_t rank)
{
	ranks->bits[rank / 64] |= 1ULL << rank % 64;
	if (!ranks->count++ || rank < ranks->lowest)
		ranks->lowest = rank;
}

static bool is_whole(const struct group *group)
{
	return group->state != GROUP_FORMING ||
	       (group->parent ? group->parent_done :
				group->ranks.count == group->size);
}

static struct group *create_group(const struct join *join)
{
	struct group *group = aligned_alloc(64, sizeof(*group));

	if (!group)
		return NULL;
	*group = (struct group){ .size = join->size };
	memcpy(group->name, join->name, sizeof(group->name));
	LIST_INSERT_HEAD(&node.groups, group, all);
	node.statistics.groups++;
	if (!node.parent)
		return group;

	group->parent = edge_create(receive_from_parent);
	if (group->parent) {
		group->parent->group = group;
		link_connect(&group->parent->link, node.parent);
	} else {
		group->fault = FAULT_LIMIT;
	}
	return group;
}

static enum fault adopt(struct edge *child, const struct join *join)
{
	struct group *group;

	LIST_FOREACH(group, &node.groups, all) {
		if (!is_whole(group) && !strcmp(group->name, join->name))
			break;
	}
	if (!group && node.statistics.groups == MAX_GROUPS)
		return FAULT_LIMIT;
	group = group ?: create_group(join);
	if (!group)
		return FAULT_MEMORY;

	group->stirred = true;
	if (group->child_count == MAX_CHILDREN) {
		group->fault = FAULT_LIMIT;
		return FAULT_LIMIT;
	}
	group->children[group->child_count++] = child;
	child->group = group;
	return FAULT_NONE;
}

static enum fault add_ranks(struct edge *child, const struct join *join,
			    size_t count)
{
	struct group *group = child->group;

	if (join->size != group->size)
		return FAULT_MISMATCH;
	for (size_t i = 0; i < count; i++) {
		uint32_t rank = join->ranks[i];

		if (rank >= group->size)
			return FAULT_PROTOCOL;
		if (is_whole(group) || ranks_have(&group->ranks, rank))
			return FAULT_RANK;
		ranks_add(&group->ranks, rank);
		ranks_add(&child->ranks, rank);
	}
	return FAULT_NONE;
}

void group_join(struct edge *child, const struct message *message,
		size_t payload)
{
	const struct join *join = (const void *)message->payload;
	enum fault fault = FAULT_PROTOCOL;

	if (payload > sizeof(*join) && !(payload % sizeof(*join->ranks)) &&
	    !join->name[SROCE_AGG_MAX_NAME] &&
	    join->size <= SROCE_AGG_MAX_MEMBERS)
		fault = child->group ? FAULT_NONE : adopt(child, join);
	link_fail(&child->link,
		  fault ?:
			  add_ranks(child, join,
				    (payload - sizeof(*join)) /
					    sizeof(*join->ranks)));
}

/* Returns whether the parent has been told of every rank here. */
static bool announce(struct group *group)
{
	while (group->announced.count < group->ranks.count) {
		struct message *message =
			link_draft(&group->parent->link, MESSAGE_JOIN);
		struct join *join;
		size_t count = 0;

		if (!message)
			return false;
		join = (void *)message->payload;
		memcpy(join->name, group->name, sizeof(join->name));
		join->size = group->size;
		for (uint32_t rank = 0;
		     rank < group->size && count < RANKS_PER_JOIN; rank++) {
			if (!ranks_have(&group->ranks, rank) ||
			    ranks_have(&group->announced, rank))
				continue;
			ranks_add(&group->announced, rank);
			join->ranks[count++] = rank;
		}
		link_send(&group->parent->link,
			  sizeof(*join) + count * sizeof(*join->ranks));
	}
	return true;
}

static int by_lowest_rank(const void *a, const void *b)
{
	return (*(struct edge *const *)a)->ranks.lowest -
	       (*(struct edge *const *)b)->ranks.lowest;
}

/* Returns true once the children have been told that it is whole. */
bool group_form(struct group *group)
{
	if ((group->parent && !announce(group)) || !is_whole(group) ||
	    !children_have_room(group))
		return false;
	/* Sums then do not depend on who came first. */
	qsort(group->children, group->child_count, sizeof(*group->children),
	      by_lowest_rank);
	tell_children(group, MESSAGE_START);
	node.statistics.groups_formed++;
	return true;
}

/* Members leave between operations: that is every group's ordinary end. */
static bool has_failed(const struct group *group, enum fault fault)
{
	for_each_child(child, group) {
		if (child->requested)
			return true;
	}
	return fault != FAULT_GONE || group->state != GROUP_COLLECTING;
}

void group_dissolve(struct group *group, enum fault fault)
{
	if (has_failed(group, fault)) {
		node.statistics.groups_failed++;
		fprintf(stderr, "sroce-aggd: a group of %u has failed: %s\n",
			group->size, sroce_agg_strerror(fault_error(fault)));
	}
	lock_forget(group);
	for_each_child(child, group)
		edge_dismiss(child, fault);
	if (group->parent)
		edge_dismiss(group->parent, fault);
	node.statistics.groups--;
	LIST_REMOVE(group, all);
	free(group);
}
