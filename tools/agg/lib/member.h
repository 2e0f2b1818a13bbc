/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A member of a group: a queue of operations, and the link to its node. */
#ifndef AGG_MEMBER_H
#define AGG_MEMBER_H

#include <pthread.h>
#include <sys/queue.h>

#include "common/link.h"

#define JOIN_TICKET 1

struct task {
	STAILQ_ENTRY(task) next;
	struct operation operation;
	const uint8_t *input;
	uint8_t *output;
};

enum member_state {
	MEMBER_CONNECTING,
	MEMBER_JOINING,
	MEMBER_IDLE,
	MEMBER_REQUESTED,
	MEMBER_STREAMING,
};

struct sroce_agg_group {
	char name[SROCE_AGG_MAX_NAME + 1];
	uint32_t rank, size;
	struct key key;
	pthread_t thread;
	int stop; /* an eventfd */

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t changed;
	enum member_state state;
	struct link link;

	STAILQ_HEAD(, task) tasks;
	uint64_t started, ended; /* tickets; the first is for joining */
	void (*observer)(void *argument);
	void *observer_argument;

	uint8_t *rings; /* for results, and then for our own chunks */
	uint64_t staged, taken; /* the first task's bytes */
};

link_receiver member_receive;
/* Sends whatever can be sent. */
void member_advance(struct sroce_agg_group *group);

#endif
