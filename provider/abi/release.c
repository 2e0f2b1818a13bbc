// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the release of the loaded libibverbs. The dynamic linker checks only
 * the private ABI's number, which releases with different layouts share, and
 * no function reports the release. The library's file name does.
 */

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "release.h"

/* 56 for /usr/lib/libibverbs.so.1.14.56.1, or 0 if the name does not say. */
static unsigned int sroce_lib_release_parse(const char *path)
{
	unsigned int release;

	if (sscanf(basename(path), "libibverbs.so.%*u.%*u.%u", &release) != 1)
		return 0;
	return release;
}

bool sroce_lib_release_check(const void *address)
{
	const char *path = "libibverbs";
	char resolved[PATH_MAX];
	unsigned int release;
	Dl_info library;

	if (dladdr(address, &library) && realpath(library.dli_fname, resolved))
		path = resolved;

	release = sroce_lib_release_parse(path);
	if (release == SROCE_LIB_RELEASE)
		return true;

	if (release)
		fprintf(stderr,
			"sroce: the provider was built for rdma-core %u, but %s is release %u: rebuild and reinstall it\n",
			SROCE_LIB_RELEASE, path, release);
	else
		fprintf(stderr,
			"sroce: the provider needs rdma-core %u, and cannot tell the release of %s: make that a link to the library under its full name\n",
			SROCE_LIB_RELEASE, path);
	return false;
}
