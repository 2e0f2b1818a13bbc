/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which release of rdma-core the loaded libibverbs belongs to. */
#ifndef SROCE_LIB_RELEASE_H
#define SROCE_LIB_RELEASE_H

#include <stdbool.h>

/*
 * A release is listed only once every declaration in this folder has been
 * compared with its source: layouts and arguments also change while the private
 * ABI's number stays the same. The Makefile has those numbers too.
 */
#define SROCE_LIB_OLDEST_RELEASE 44
#define SROCE_LIB_NEWEST_RELEASE 65

extern unsigned int sroce_lib_release;

/*
 * Sets that, from any address in the library. A release that we do not know is
 * refused, with a message on standard error.
 */
bool sroce_lib_release_find(const void *address);

#endif /* SROCE_LIB_RELEASE_H */
