/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Small helpers that the C library lacks. */
#ifndef SROCE_UTIL_H
#define SROCE_UTIL_H

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>

#define BIT(number) (1U << (number))

#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - offsetof(type, member)))

/* Ends a verb that could not create its object, which may be NULL. */
static inline void *sroce_create_fail(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

#endif /* SROCE_UTIL_H */
