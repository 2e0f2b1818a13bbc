/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the report says about the netdev under a GID. */
#ifndef SROCE_INTEROP_NETDEV_H
#define SROCE_INTEROP_NETDEV_H

#include "protocol.h"

void describe_netdev(struct hello *hello, unsigned int ifindex);

#endif
