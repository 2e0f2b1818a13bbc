/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Links as programs see them, through libibverbs. */
#ifndef SROCE_TOOL_DEVICES_H
#define SROCE_TOOL_DEVICES_H

#include <infiniband/verbs.h>

#include "request.h"

#define CM_NODE "/dev/infiniband/rdma_cm"
#define MAX_GIDS 256

/* NULL if no provider has taken the link. */
struct ibv_device *find_device(const char *link);
/* The last line that libibverbs or a provider printed while it looked. */
const char *library_complaint(void);
/* Valid until the next call. */
const char *device_node(const struct ibv_device *device);

/*
 * Has another libibverbs open the link, in a process of its own. Returns NULL if
 * it can, or else its complaint, which may be "". Valid until the next call.
 */
const char *try_library(const char *library, const char *link);

/* Returns their number, or -1 with errno set. */
int read_gids(const char *link, struct ibv_gid_entry gids[MAX_GIDS]);

#endif
