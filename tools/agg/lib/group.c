// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Joining and leaving, the group's thread, and waiting for it. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "member.h"
#include "status.h"
#include "thread.h"

static void *serve(void *argument)
{
	struct sroce_agg_group *group = argument;
	bool over = false;

	while (!over) {
		void (*observer)(void *argument);
		struct epoll_event event;
		uint64_t ended;
		bool changed;
		int count =
			epoll_wait(group->link.epoll, &event, 1, PING_MS / 2);

		pthread_mutex_lock(&group->lock);
		ended = group->ended;
		link_poll(&group->link);
		/* The node takes a closed connection for a goodbye. */
		if (count > 0 && !event.data.ptr && !group->link.parting)
			link_break(&group->link, FAULT_GONE);
		else if (count > 0 && !event.data.ptr)
			epoll_ctl(group->link.epoll, EPOLL_CTL_DEL, group->stop,
				  NULL);
		member_advance(group);
		over = group->link.fault &&
		       link_say_goodbye(&group->link, group->link.fault);
		changed = group->ended != ended || group->link.fault;
		observer = group->observer;
		pthread_mutex_unlock(&group->lock);
		if (changed)
			pthread_cond_broadcast(&group->changed);
		if (changed && observer)
			observer(group->observer_argument);
	}
	return NULL;
}

static void destroy(struct sroce_agg_group *group)
{
	while (!STAILQ_EMPTY(&group->tasks)) {
		struct task *task = STAILQ_FIRST(&group->tasks);

		STAILQ_REMOVE_HEAD(&group->tasks, next);
		free(task);
	}
	link_close(&group->link);
	close(group->link.epoll);
	close(group->stop);
	free(group->rings);
	free(group);
}

static struct sroce_agg_group *create(const struct addrinfo *node,
				      const char *name, uint32_t rank,
				      uint32_t size, const struct key *key)
{
	struct sroce_agg_group *group = malloc(sizeof(*group));
	struct epoll_event stop = { .events = EPOLLIN };

	if (!group)
		return NULL;
	*group = (struct sroce_agg_group){
		.rank = rank,
		.size = size,
		.key = *key,
		.stop = eventfd(0, EFD_CLOEXEC),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.link = { .receive = member_receive,
			  .owner = group,
			  .key = &group->key,
			  .epoll = epoll_create1(EPOLL_CLOEXEC) },
		.tasks = STAILQ_HEAD_INITIALIZER(group->tasks),
		.started = JOIN_TICKET,
		.rings = malloc(2 * RING_BYTES),
	};
	memcpy(group->name, name, strlen(name));
	link_connect(&group->link, node);
	if (group->rings &&
	    !epoll_ctl(group->link.epoll, EPOLL_CTL_ADD, group->stop, &stop) &&
	    !thread_create(&group->thread, serve, group))
		return group;
	destroy(group);
	return NULL;
}

int sroce_agg_join(const char *node, const char *name, unsigned int rank,
		   unsigned int size, int timeout_ms,
		   struct sroce_agg_group **joined)
{
	const char *key_file = secure_getenv(SROCE_AGG_KEY_VARIABLE);
	struct sroce_agg_group *group;
	struct key key = {};
	struct address address;
	struct addrinfo *found;
	int err;

	if (!node || !name || !joined || strlen(name) > SROCE_AGG_MAX_NAME ||
	    rank >= size || size > SROCE_AGG_MAX_MEMBERS)
		return -EINVAL;
	*joined = NULL;
	if (parse_address(node, 0, &address))
		return -EINVAL;
	if (key_file && *key_file && key_read(key_file, &key))
		return -ENOKEY;
	if (find_node(&address, &found))
		return fault_error(FAULT_UNREACHABLE);
	group = create(found, name, rank, size, &key);
	freeaddrinfo(found);
	if (!group)
		return -ENOMEM;

	err = sroce_agg_wait(group, JOIN_TICKET, timeout_ms);
	if (err)
		sroce_agg_leave(group);
	else
		*joined = group;
	return err == -EINPROGRESS ? -ETIMEDOUT : err;
}

void sroce_agg_leave(struct sroce_agg_group *group)
{
	if (!group)
		return;
	eventfd_write(group->stop, 1);
	pthread_join(group->thread, NULL);
	destroy(group);
}

struct group_status group_status(struct sroce_agg_group *group)
{
	struct group_status status = {};

	pthread_mutex_lock(&group->lock);
	status.ended = group->ended;
	status.err = fault_error(group->link.fault);
	if (group->state == MEMBER_STREAMING)
		status.result_bytes = group->taken;
	pthread_mutex_unlock(&group->lock);
	return status;
}

void group_observe(struct sroce_agg_group *group, void (*observer)(void *),
		   void *argument)
{
	pthread_mutex_lock(&group->lock);
	group->observer = observer;
	group->observer_argument = argument;
	pthread_mutex_unlock(&group->lock);
}

static struct timespec time_in(int milliseconds)
{
	uint64_t then = now_ms() + milliseconds + !!milliseconds;

	return (struct timespec){ then / 1000, then % 1000 * 1000000 };
}

int sroce_agg_wait(struct sroce_agg_group *group, uint64_t ticket,
		   int timeout_ms)
{
	struct timespec deadline = time_in(timeout_ms);
	int late = 0, err;

	pthread_mutex_lock(&group->lock);
	if (ticket > group->started)
		link_fail(&group->link, FAULT_ARGUMENT);
	while (ticket > group->ended && !group->link.fault && !late)
		late = timeout_ms < 0 ? pthread_cond_wait(&group->changed,
							  &group->lock) :
					pthread_cond_clockwait(&group->changed,
							       &group->lock,
							       CLOCK_MONOTONIC,
							       &deadline);
	err = ticket <= group->ended	     ? 0 :
	      fault_error(group->link.fault) ?:
					       -EINPROGRESS;
	pthread_mutex_unlock(&group->lock);
	return err;
}
