// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Keeps a file's direct writes apart from its staged requests. The kernel caches
 * and writes back whole pages, so a staged request could otherwise bring back
 * the old bytes of a neighbour. Each waits only for those that came before it.
 */

#include "files.h"

static bool conflict(const struct file_access *a, const struct file_access *b)
{
	return a->is_staged != b->is_staged &&
	       a->file->device == b->file->device &&
	       a->file->inode == b->file->inode;
}

static bool must_wait(struct files *files, const struct file_access *access)
{
	for (const struct file_access *earlier = TAILQ_FIRST(&files->accesses);
	     earlier != access; earlier = TAILQ_NEXT(earlier, link))
		if (conflict(earlier, access))
			return true;
	return false;
}

void gate_enter(struct files *files, struct file_access *access)
{
	pthread_mutex_lock(&files->dio->lock);
	TAILQ_INSERT_TAIL(&files->accesses, access, link);
	while (must_wait(files, access))
		pthread_cond_wait(&files->access_ended, &files->dio->lock);
	pthread_mutex_unlock(&files->dio->lock);
}

void gate_leave(struct files *files, struct file_access *access)
{
	pthread_mutex_lock(&files->dio->lock);
	TAILQ_REMOVE(&files->accesses, access, link);
	pthread_cond_broadcast(&files->access_ended);
	pthread_mutex_unlock(&files->dio->lock);
}
