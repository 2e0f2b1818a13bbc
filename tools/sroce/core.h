/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Talks to the RDMA core, which keeps the devices, counters and resources. */
#ifndef SROCE_TOOL_CORE_H
#define SROCE_TOOL_CORE_H

#include <rdma/rdma_netlink.h>

#include "request.h"

/* About a link, or about none for NULL. */
struct nl_msg *new_core_request(int command, int flags, const char *link);
/* Sends and frees it. Returns 0 or an errno value. */
int send_core_request(struct nl_msg *request, reply_fn *each, void *context);

void each_counter(const char *link,
		  void (*each)(const char *name, uint64_t value, void *context),
		  void *context);
uint64_t read_counter(const char *link, const char *name);

#endif
