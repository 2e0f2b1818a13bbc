/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the command reads from /proc, /sys and netdevs. */
#ifndef SROCE_TOOL_SYSTEM_H
#define SROCE_TOOL_SYSTEM_H

#include <net/if.h>
#include <stdbool.h>
#include <sys/types.h>

#define ROCE_PORT 4791

/* All of a file, or "" if it cannot be read. The caller frees it. */
char *read_file(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same for what a command prints. */
char *read_command(const char *command);
/* The first path that matches a pattern, or NULL. The caller frees it. */
char *first_match(const char *format, ...)
	__attribute__((format(printf, 1, 2)));

/* The same for a path under a netdev in sysfs, or under those that carry it. */
char *match_under_netdev(const char *netdev, const char *pattern);

/* A process's name, or "" if it is gone. Valid until the next call. */
const char *command_of(pid_t pid);

/* An ioctl about a netdev. Returns whether it succeeded. */
bool ask_netdev(const char *netdev, unsigned long what, struct ifreq *request);

#endif
