// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Replaces a group that has failed, and finds where its members can resume. */

#include <errno.h>
#include <poll.h>

#include "member.h"

#define RETRY_MS 200

/*
 * A node may yet be restarted, or drop the dead connection that holds a rank. A
 * member that gave up may try again.
 */
static bool may_pass(int err)
{
	return err == -ECONNREFUSED || err == -ECONNRESET ||
	       err == -ETIMEDOUT || err == -EEXIST;
}

static int time_left(uint64_t began, int timeout_ms)
{
	uint64_t spent = now_ms() - began;

	return timeout_ms < 0 ?
		       -1 :
		       timeout_ms - (int)MIN(spent, (uint64_t)timeout_ms);
}

/* Returns the last ticket that has ended well. */
static uint64_t end_group(struct sroce_agg_group *group)
{
	uint64_t ended;

	pthread_mutex_lock(&group->lock);
	link_fail(&group->link, FAULT_GONE);
	member_advance(group);
	ended = group->ended;
	pthread_mutex_unlock(&group->lock);
	return ended;
}

/* Numbers the new group's tickets on from the lowest of the members' @ended. */
static int resume(struct sroce_agg_group *group, uint64_t *ended)
{
	int err = sroce_agg_allreduce(group, ended, ended, 1, SROCE_AGG_UINT64,
				      SROCE_AGG_MIN, NULL);

	if (err)
		return err;
	pthread_mutex_lock(&group->lock);
	group->started = *ended;
	group->ended = *ended;
	pthread_mutex_unlock(&group->lock);
	return 0;
}

int sroce_agg_rebuild(struct sroce_agg_group **group, const char *node,
		      int timeout_ms, uint64_t *completed)
{
	struct sroce_agg_group *old, *fresh = NULL;
	uint64_t began = now_ms(), ended;
	int err;

	if (!group || !*group || !completed)
		return -EINVAL;
	old = *group;
	ended = end_group(old);
	for (;;) {
		err = sroce_agg_join(node, old->name, old->rank, old->size,
				     time_left(began, timeout_ms), &fresh);
		if (!err)
			err = resume(fresh, &ended);
		if (!err)
			break;
		sroce_agg_leave(fresh);
		if (!may_pass(err) || !time_left(began, timeout_ms))
			return err;
		poll(NULL, 0, RETRY_MS);
	}
	sroce_agg_leave(old);
	*group = fresh;
	*completed = ended - JOIN_TICKET;
	return 0;
}
