// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the program's operations, and queues them. */

#include <stdlib.h>

#include "member.h"

static bool is_valid(const struct sroce_agg_group *group,
		     const struct task *task, unsigned int type,
		     unsigned int op)
{
	const struct operation *operation = &task->operation;
	bool is_root = operation->root == group->rank;

	if (!element_bytes(type, op) ||
	    !operation_is_valid(operation, group->size))
		return false;
	return !operation->count ||
	       (task->input &&
		(task->output || !operation_gives_to(operation, is_root, 1)));
}

/* A mistake ends the group, or the other members would wait for ever. */
static int start(struct sroce_agg_group *group, enum collective collective,
		 const void *input, void *output, size_t count,
		 unsigned int type, unsigned int op, unsigned int root,
		 uint64_t *ticket)
{
	struct task *task = malloc(sizeof(*task));
	uint64_t number;
	int err;

	pthread_mutex_lock(&group->lock);
	if (task)
		*task = (struct task){
			.operation = { count, root, collective, type, op, 0 },
			.input = input,
			.output = output,
		};
	if (!task || !is_valid(group, task, type, op))
		link_fail(&group->link, task ? FAULT_ARGUMENT : FAULT_MEMORY);
	err = fault_error(group->link.fault);
	if (err)
		free(task);
	else
		STAILQ_INSERT_TAIL(&group->tasks, task, next);
	number = ++group->started;
	member_advance(group);
	pthread_mutex_unlock(&group->lock);

	if (ticket)
		*ticket = number;
	return err || ticket ? err : sroce_agg_wait(group, number, -1);
}

int sroce_agg_barrier(struct sroce_agg_group *group, uint64_t *ticket)
{
	return start(group, COLLECTIVE_BARRIER, NULL, NULL, 0, SROCE_AGG_UINT8,
		     SROCE_AGG_BOR, 0, ticket);
}

int sroce_agg_allreduce(struct sroce_agg_group *group, const void *input,
			void *output, size_t count, enum sroce_agg_type type,
			enum sroce_agg_op op, uint64_t *ticket)
{
	return start(group, COLLECTIVE_ALLREDUCE, input, output, count, type,
		     op, 0, ticket);
}

int sroce_agg_reduce(struct sroce_agg_group *group, const void *input,
		     void *output, size_t count, enum sroce_agg_type type,
		     enum sroce_agg_op op, unsigned int root, uint64_t *ticket)
{
	return start(group, COLLECTIVE_REDUCE, input, output, count, type, op,
		     root, ticket);
}

int sroce_agg_broadcast(struct sroce_agg_group *group, void *buffer,
			size_t bytes, unsigned int root, uint64_t *ticket)
{
	return start(group, COLLECTIVE_BROADCAST, buffer, buffer, bytes,
		     SROCE_AGG_UINT8, SROCE_AGG_BOR, root, ticket);
}
