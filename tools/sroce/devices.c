// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks libibverbs once, and keeps what it has to say from the terminal. */

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "devices.h"
#include "output.h"
#include "system.h"

static char complaints[4096];

static struct ibv_device **list_quietly(void)
{
	int log = memfd_create("log", 0), terminal = dup(STDERR_FILENO);
	struct ibv_device **list;
	ssize_t length;

	dup2(log, STDERR_FILENO);
	list = ibv_get_device_list(NULL);
	dup2(terminal, STDERR_FILENO);
	length = pread(log, complaints, sizeof(complaints) - 1, 0);
	if (length > 0)
		complaints[length - 1] = '\0';
	close(terminal);
	close(log);
	return list;
}

struct ibv_device *find_device(const char *link)
{
	static struct ibv_device **list;

	list = list ?: list_quietly();
	for (struct ibv_device **device = list; device && *device; device++)
		if (!strcmp(ibv_get_device_name(*device), link))
			return *device;
	return NULL;
}

const char *library_complaint(void)
{
	const char *newline = strrchr(complaints, '\n');

	return newline ? newline + 1 : complaints;
}

const char *device_node(const struct ibv_device *device)
{
	static char path[sizeof("/dev/infiniband/") + IBV_SYSFS_NAME_MAX];

	snprintf(path, sizeof(path), "/dev/infiniband/%s", device->dev_name);
	return path;
}

/* In a namespace of the loader's, where our own libibverbs is out of sight. */
static bool library_opens(const char *path, const char *link)
{
	void *library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
	typeof(ibv_get_device_list) *list_devices =
		library ? dlsym(library, "ibv_get_device_list") : NULL;
	typeof(ibv_open_device) *open_device =
		list_devices ? dlsym(library, "ibv_open_device") : NULL;

	if (!open_device) {
		fprintf(stderr, "sroce: %s\n", dlerror());
		return false;
	}
	for (struct ibv_device **device = list_devices(NULL); device && *device;
	     device++) {
		if (strcmp((*device)->name, link))
			continue;
		if (open_device(*device))
			return true;
		fprintf(stderr, "sroce: %s cannot be opened\n", link);
	}
	return false;
}

/* The library also complains of other providers that it cannot load. */
static const char *line_about_us(char *text)
{
	char *line;

	while ((line = strsep(&text, "\n")))
		if (strstr(line, "sroce"))
			return line;
	return "";
}

const char *try_library(const char *library, const char *link)
{
	int log = memfd_create("log", 0), status;
	static char *text;
	pid_t child = log < 0 ? -1 : fork();

	if (!child) {
		dup2(log, STDERR_FILENO);
		_exit(library_opens(library, link) ? EXIT_SUCCESS :
						     EXIT_FAILURE);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		fail("cannot try %s: %s", library, strerror(errno));
	free(text);
	text = read_file("/proc/self/fd/%d", log);
	close(log);
	if (WIFSIGNALED(status))
		return strsignal(WTERMSIG(status));
	return status ? line_about_us(text) : NULL;
}

int read_gids(const char *link, struct ibv_gid_entry gids[MAX_GIDS])
{
	struct ibv_device *device = find_device(link);
	struct ibv_context *context = device ? ibv_open_device(device) : NULL;
	int count;

	if (!context)
		return -1;
	count = ibv_query_gid_table(context, gids, MAX_GIDS, 0);
	ibv_close_device(context);
	if (count >= 0)
		return count;
	errno = -count;
	return -1;
}
