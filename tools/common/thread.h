/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Starts a library's thread inside somebody else's program. */
#ifndef SROCE_THREAD_H
#define SROCE_THREAD_H

#include <pthread.h>
#include <signal.h>

/* Like pthread_create(), but the thread takes none of the program's signals. */
static inline int thread_create(pthread_t *thread, void *(*run)(void *),
				void *argument)
{
	sigset_t all, before;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

#endif
