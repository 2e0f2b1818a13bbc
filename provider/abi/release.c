// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Finds the release of the loaded libibverbs. The dynamic linker checks only
 * the private ABI's number, which releases with different layouts share, and
 * no function reports the release. The library's file name does.
 */

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "release.h"

/* The library has one of these: the number is that of its private ABI. */
__attribute__((weak)) sroce_lib_register_fn verbs_register_driver_34,
	verbs_register_driver_57, verbs_register_driver_59,
	verbs_register_driver_64, verbs_register_driver_65;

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

unsigned int sroce_lib_release_named(const void *address, char path[PATH_MAX])
{
	Dl_info library;

	if (!dladdr(address, &library) || !realpath(library.dli_fname, path))
		snprintf(path, PATH_MAX, "libibverbs");
	return sroce_lib_release_parse(path);
}

sroce_lib_register_fn *sroce_lib_registrar(unsigned int release)
{
	if (release >= 65)
		return verbs_register_driver_65;
	if (release >= 64)
		return verbs_register_driver_64;
	if (release >= 59)
		return verbs_register_driver_59;
	if (release >= 57)
		return verbs_register_driver_57;
	return verbs_register_driver_34;
}
