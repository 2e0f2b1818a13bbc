// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Reads and writes the attributes of sysfs and configfs. The strings are never
 * freed: they are short, and the process ends soon.
 */

#include <stdarg.h>
#include <stdio.h>

#include "command.h"

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		die(EXIT_FAILED, "out of memory");
	return text;
}

char *join(const char *folder, const char *name)
{
	return format_text("%s/%s", folder, name);
}

bool attribute_set(const char *folder, const char *name, const char *value)
{
	FILE *file = fopen(join(folder, name), "w");

	if (!file)
		return false;
	fputs(value, file);
	return !fclose(file);
}

const char *attribute_get(const char *folder, const char *name)
{
	FILE *file = fopen(join(folder, name), "r");
	char *line = NULL;
	bool found = file && fscanf(file, "%m[^\n]", &line) == 1;

	if (file)
		fclose(file);
	return found ? line : "";
}
