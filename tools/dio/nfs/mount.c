// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learns an open file's server and handle from the kernel's NFS client. */

#include <fcntl.h>
#include <linux/magic.h>
#include <mntent.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "nfs.h"

#define DEFAULT_PORT "20049"
#define OPTION_SIZE 80 /* an IPv6 address with its scope fits */

/*
 * What name_to_handle_at() gives on NFS (fs/nfs/export.c). The kernel does not
 * promise this layout, so nfs_check_file() asks the server to confirm it.
 */
struct kernel_handle {
	uint32_t file_id[2];
	uint32_t type;
	uint16_t length;
	char bytes[];
};

static int get_handle(int fd, struct nfs_file *file)
{
	union {
		struct file_handle head;
		char room[sizeof(struct file_handle) + MAX_HANDLE_SZ];
	} name = { .head.handle_bytes = MAX_HANDLE_SZ };
	const size_t start = offsetof(struct kernel_handle, bytes);
	const char *handle = name.room + sizeof(name.head);
	uint16_t length;
	int unused;

	if (name_to_handle_at(fd, "", &name.head, &unused, AT_EMPTY_PATH))
		return dio_cannot(errno, "get its NFS handle");
	memcpy(&length, handle + offsetof(struct kernel_handle, length),
	       sizeof(length));
	if (!length || start + length > name.head.handle_bytes)
		return dio_error(EPROTO, "its NFS handle has an unknown form");
	memcpy(file->handle, handle + start, length);
	file->handle_length = length;
	return 0;
}

/* Returns the value, in @value, or "" if there is no such option. */
static const char *option(char *options, const char *name,
			  char value[OPTION_SIZE])
{
	const char *found =
		hasmntopt(&(struct mntent){ .mnt_opts = options }, name);

	*value = '\0';
	if (found && found[strlen(name)] == '=') {
		found += strlen(name) + 1;
		snprintf(value, OPTION_SIZE, "%.*s", (int)strcspn(found, ",\n"),
			 found);
	}
	return value;
}

static int take_address(char *options, struct nfs_endpoint *endpoint)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST |
						    AI_NUMERICSERV };
	char host[OPTION_SIZE], port[OPTION_SIZE];
	struct addrinfo *found;

	option(options, "port", port);
	if (getaddrinfo(option(options, "addr", host),
			atoi(port) ? port : DEFAULT_PORT, &hints, &found))
		return dio_error(EINVAL, "its mount names no server");
	memcpy(&endpoint->address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return 0;
}

static uint32_t payload_size(char *options, const char *name)
{
	char value[OPTION_SIZE];
	unsigned long size = strtoul(option(options, name, value), NULL, 10);

	return MIN(size, NFS_MAX_PAYLOAD);
}

static int take_options(char *options, struct nfs_endpoint *endpoint,
			struct nfs_file *file)
{
	char value[OPTION_SIZE];

	if (strncmp(option(options, "proto", value), "rdma", strlen("rdma")))
		return dio_error(EOPNOTSUPP, "its mount does not use RDMA");
	if (strcmp(option(options, "sec", value), "sys"))
		return dio_error(EOPNOTSUPP, "its mount has sec=%s", value);
	file->read_size = payload_size(options, "rsize");
	file->write_size = payload_size(options, "wsize");
	if (!file->read_size || !file->write_size)
		return dio_error(EINVAL, "its mount has no rsize or wsize");
	/* With 4.0, the kernel does not give out a file's handle. */
	if (sscanf(option(options, "vers", value), "%u.%u", &endpoint->version,
		   &endpoint->minor_version) < 1 ||
	    (endpoint->version != 3 &&
	     (endpoint->version != 4 || !endpoint->minor_version)))
		return dio_error(EOPNOTSUPP, "its mount is of NFS %s", value);
	return take_address(options, endpoint);
}

static bool is_of_device(const char *line, dev_t device)
{
	unsigned int major, minor;

	return sscanf(line, "%*u %*u %u:%u", &major, &minor) == 2 &&
	       makedev(major, minor) == device;
}

/* A line ends with its file system's options. */
static int find_mount(dev_t device, struct nfs_endpoint *endpoint,
		      struct nfs_file *file)
{
	FILE *mounts = fopen("/proc/self/mountinfo", "re");
	bool found = false;
	char *line = NULL;
	size_t size;
	int err;

	if (!mounts)
		return dio_cannot(errno, "read /proc/self/mountinfo");
	while (!found && getline(&line, &size, mounts) > 0)
		found = is_of_device(line, device);
	if (found)
		err = take_options(strrchr(line, ' ') + 1, endpoint, file);
	else
		err = dio_error(ENOENT, "its mount is not in this namespace");
	free(line);
	fclose(mounts);
	return err;
}

int nfs_describe_file(int fd, dev_t device, struct nfs_endpoint *endpoint,
		      struct nfs_file *file)
{
	struct statfs system;
	int err;

	if (fstatfs(fd, &system))
		return dio_cannot(errno, "identify its file system");
	if (system.f_type != NFS_SUPER_MAGIC)
		return dio_error(EOPNOTSUPP, "it is not on NFS");
	memset(endpoint, 0, sizeof(*endpoint));
	err = find_mount(device, endpoint, file);
	err = err ?: get_handle(fd, file);
	return err ?: rpc_get_credential(&file->credential);
}
