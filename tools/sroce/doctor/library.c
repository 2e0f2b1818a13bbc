// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Whether a libibverbs that some program would load can open a link. */

#include <stdlib.h>
#include <string.h>

#include "../devices.h"
#include "../libraries.h"
#include "doctor.h"

/* It works only in a program that links it directly, which we cannot tell. */
static void check_renamed(const char *library)
{
	if (strstr(getenv("LD_PRELOAD") ?: "", "libibverbs.so"))
		report_ok("library", "LD_PRELOAD takes the place of %s",
			  library);
	else
		report_warning(
			"library",
			"%s has been renamed, so a Python module that uses it finds no device" FIX
				RENAMED_REMEDY,
			library);
}

void check_library(const char *library, const struct link *link)
{
	const char *failure;

	if (library_is_renamed(library)) {
		check_renamed(library);
		return;
	}
	failure = try_library(library, link->name);
	if (!failure)
		report_ok("library", "%s sees %s", library, link->name);
	else if (!*failure)
		report_problem(
			"library",
			"%s does not see %s, because it has not been told of the provider" FIX
			"sroce provider add %s",
			library, link->name, library);
	else
		report_problem(
			"library",
			"%s does not see %s: %s" FIX
			"run \"sroce provider add %s\"; if that is not enough, use another release of libibverbs or a newer sroce",
			library, link->name, failure, library);
}
