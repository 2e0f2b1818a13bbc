/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Errors, deadlines, threads, and structures of other releases. */
#ifndef DIO_UTIL_H
#define DIO_UTIL_H

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

#define ERROR_SIZE 256
#define NEVER INT64_MAX

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define SIZE_THROUGH(type, field) \
	(offsetof(type, field) + sizeof(((type *)NULL)->field))

/* Each records why the call failed, and returns a negative errno value. */
int dio_error(int err, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
int dio_cannot(int err, const char *what);

int64_t now_ms(void);

/* Returns a positive number if a file is ready, and 0 at the deadline. */
int poll_until(struct pollfd *files, unsigned int count, int64_t deadline);

/* Returns false at the deadline. */
bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
		int64_t deadline);

/* The thread takes none of the program's signals. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* @first_size is the structure's size in the first release. */
int check_size(const void *theirs, size_t size, size_t first_size);
int struct_in(void *ours, size_t our_size, const void *theirs, size_t size);
void struct_out(void *theirs, size_t size, const void *ours, size_t our_size);

#endif
