/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Finds the route for a path. */
#ifndef SROCE_NET_ROUTE_H
#define SROCE_NET_ROUTE_H

#include <net/dst.h>

#include "path.h"

/* Under RCU. Returns a reference, or NULL. @cookie is for dst_check(). */
struct dst_entry *sroce_route_look_up(struct net *net,
				      const struct sroce_path *path,
				      u32 *cookie);

#endif
