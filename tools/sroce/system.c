// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Files, commands and ioctls, where a failure only means "unknown". */

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "output.h"
#include "system.h"

static char *read_all(FILE *file, int (*finish)(FILE *))
{
	char *text = NULL;
	size_t size;

	if (!file || getdelim(&text, &size, '\0', file) <= 0) {
		free(text);
		text = allocated(strdup(""));
	}
	if (file)
		finish(file);
	return text;
}

char *read_file(const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	return read_all(fopen(path, "re"), fclose);
}

char *read_command(const char *command)
{
	return read_all(popen(command, "re"), pclose);
}

char *first_match(const char *format, ...)
{
	char pattern[PATH_MAX], *path;
	va_list arguments;
	glob_t found;

	va_start(arguments, format);
	vsnprintf(pattern, sizeof(pattern), format, arguments);
	va_end(arguments);
	if (glob(pattern, 0, NULL, &found))
		return NULL;
	path = allocated(strdup(found.gl_pathv[0]));
	globfree(&found);
	return path;
}

char *match_under_netdev(const char *netdev, const char *pattern)
{
	/* A VLAN on a bond on a NIC. */
	static const char *const ways[] = { "", "lower_*/", "lower_*/lower_*/",
					    NULL };
	char *path = NULL;

	for (const char *const *way = ways; *way && !path; way++)
		path = first_match("/sys/class/net/%s/%s%s", netdev, *way,
				   pattern);
	return path;
}

const char *command_of(pid_t pid)
{
	static char *name;

	free(name);
	name = read_file("/proc/%d/comm", pid);
	if (*name)
		name[strlen(name) - 1] = '\0';
	return name;
}

bool ask_netdev(const char *netdev, unsigned long what, struct ifreq *request)
{
	int sock = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	bool done;

	snprintf(request->ifr_name, sizeof(request->ifr_name), "%s", netdev);
	done = strlen(netdev) < IF_NAMESIZE && !ioctl(sock, what, request);
	close(sock);
	return done;
}
