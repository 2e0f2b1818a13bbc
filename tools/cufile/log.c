// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* cuFile's codes say little, so SROCE_CUFILE_LOG asks for the reasons. */

#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

void cufile_log(const char *format, ...)
{
	const char *wanted = getenv("SROCE_CUFILE_LOG");
	va_list arguments;
	char line[512];

	if (!wanted || !*wanted)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	fprintf(stderr, "sroce-cufile: %s\n", line);
}

/* For the libsroce-dio call that has just failed on this thread. */
void cufile_log_failure(void)
{
	cufile_log("%s", sroce_dio_last_error());
}
