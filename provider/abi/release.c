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

unsigned int sroce_lib_release;

/*
 * 56 for /usr/lib/libibverbs.so.1.14.56.1, or 0 if the name does not say. The C
 * library's parsers would tie us to its version 2.38, which containers may lack.
 */
static unsigned int sroce_lib_release_parse(const char *path)
{
	const char *text = basename(path);
	unsigned int release = 0;

	for (int dots = 0; *text && dots < 4; text++)
		dots += *text == '.';
	for (; *text >= '0' && *text <= '9'; text++)
		release = 10 * release + *text - '0';
	return release;
}

bool sroce_lib_release_find(const void *address)
{
	const char *path = "libibverbs";
	char resolved[PATH_MAX];
	unsigned int release;
	Dl_info library;

	if (dladdr(address, &library) && realpath(library.dli_fname, resolved))
		path = resolved;

	release = sroce_lib_release_parse(path);
	sroce_lib_release = release;
	if (release >= SROCE_LIB_OLDEST_RELEASE &&
	    release <= SROCE_LIB_NEWEST_RELEASE)
		return true;

	if (release)
		fprintf(stderr,
			"sroce: the provider knows rdma-core %u to %u, but %s is release %u: use one of those, or a newer sroce\n",
			SROCE_LIB_OLDEST_RELEASE, SROCE_LIB_NEWEST_RELEASE,
			path, release);
	else
		fprintf(stderr,
			"sroce: the provider cannot tell the rdma-core release of %s: make that a link to the library under its full name\n",
			path);
	return false;
}
