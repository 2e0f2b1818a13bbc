// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Errors, deadlines, threads, and structures of other releases. */

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "gpu/cuda.h"
#include "sroce-dio.h"
#include "thread.h"
#include "util.h"

static __thread char last_error[ERROR_SIZE];

const char *sroce_dio_last_error(void)
{
	return last_error;
}

int dio_error(int err, const char *format, ...)
{
	char text[ERROR_SIZE]; /* the last error may be an argument */
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	memcpy(last_error, text, strlen(text) + 1);
	return -err;
}

int dio_cannot(int err, const char *what)
{
	/* Some of rdma-core's failures leave errno alone. */
	err = err > 0 ? err : EIO;
	return dio_error(err, "cannot %s: %s", what, strerror(err));
}

int cuda_error(int result, const char *what)
{
	return dio_error(EFAULT, "CUDA cannot %s (error %d)", what, result);
}

int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

int poll_until(struct pollfd *files, unsigned int count, int64_t deadline)
{
	for (;;) {
		int64_t left = deadline - now_ms();
		int ready = poll(files, count, MIN(MAX(left, 0), INT_MAX));

		if (ready > 0 || (!ready && left <= INT_MAX))
			return ready;
		if (ready && errno != EINTR)
			return dio_cannot(errno, "wait");
	}
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
		int64_t deadline)
{
	struct timespec time = { deadline / 1000, deadline % 1000 * 1000000 };

	if (deadline == NEVER)
		return !pthread_cond_wait(condition, lock);
	return !pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &time);
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	int err = thread_create(thread, run, argument);

	return err ? dio_cannot(err, "start a thread") : 0;
}

int check_size(const void *theirs, size_t size, size_t first_size)
{
	if (!theirs)
		return dio_error(EINVAL, "a structure is NULL");
	if (size < first_size)
		return dio_error(EINVAL, "a structure has %zu bytes, not %zu",
				 size, first_size);
	return 0;
}

int struct_in(void *ours, size_t our_size, const void *theirs, size_t size)
{
	for (size_t i = our_size; i < size; i++)
		if (((const char *)theirs)[i])
			return dio_error(E2BIG,
					 "a field needs a newer libsroce-dio");
	struct_out(ours, our_size, theirs, size);
	return 0;
}

void struct_out(void *theirs, size_t size, const void *ours, size_t our_size)
{
	memset(theirs, 0, size);
	memcpy(theirs, ours, MIN(size, our_size));
}
