/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which release of rdma-core the loaded libibverbs belongs to. */
#ifndef SROCE_LIB_RELEASE_H
#define SROCE_LIB_RELEASE_H

#include <limits.h>

#include "plugin.h"

/*
 * A release is listed only once every declaration in this folder has been
 * compared with its source: layouts and arguments also change while the private
 * ABI's number stays the same. release.c and the Makefile have those numbers.
 */
#define SROCE_LIB_OLDEST_RELEASE 39
#define SROCE_LIB_NEWEST_RELEASE 65

/* The listed release whose private ABI the library has. */
extern unsigned int sroce_lib_release;

/*
 * Finds the file of the library that has this address. Returns the release in
 * its name, or 0 if the name does not say.
 */
unsigned int sroce_lib_release_named(const void *address, char path[PATH_MAX]);

/*
 * The function that registers a provider with a listed release, or NULL if the
 * library's private ABI has another number than that release's.
 */
sroce_lib_register_fn *sroce_lib_registrar(unsigned int release);

#endif /* SROCE_LIB_RELEASE_H */
