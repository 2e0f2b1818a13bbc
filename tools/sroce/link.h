/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the commands about links and their QPs have in common. */
#ifndef SROCE_TOOL_LINK_H
#define SROCE_TOOL_LINK_H

#include <netinet/in.h>

#include "request.h"

/* What a netdev's MTU must hold beyond the path MTU. */
#define HEADER_BYTES 88
/* The same for RDMA CM's connections: the core's iboe_get_mtu() keeps more. */
#define CM_HEADER_BYTES 96
#define SMALLEST_MTU 256
#define LARGEST_MTU 4096

void link_add(char **words);
void link_del(char **words);

/* A GID as the IP address that it is. */
void format_address(char text[INET6_ADDRSTRLEN], const void *gid);
/* Prints the MTU if there is one, the batching mode and the rate limit. */
void print_sending_settings(const struct reply *reply);
void print_extensions(const struct reply *reply);

#endif
