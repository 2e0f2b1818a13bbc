// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks libibverbs once, and keeps what it has to say from the terminal. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "devices.h"
#include "output.h"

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
