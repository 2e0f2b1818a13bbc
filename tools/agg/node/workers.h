/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Threads that share the node's work on long vectors. */
#ifndef AGG_WORKERS_H
#define AGG_WORKERS_H

#include <stddef.h>

/* With less to do than this, a thread would wake up too late to help. */
#define WORKER_MIN_BYTES (128 * 1024)

/* The caller is one of the @threads. Returns 0 or an errno value. */
int workers_start(unsigned int threads);

/*
 * Calls @job with each number below @count, in any order and on any of the
 * threads, and returns when all calls have. Together they touch so many @bytes.
 */
void workers_run(void (*job)(void *argument, unsigned int number),
		 void *argument, unsigned int count, size_t bytes);

#endif
