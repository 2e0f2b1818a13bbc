/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Opens a link in its netdev's namespace, and closes it. */
#ifndef SROCE_NET_ATTACH_H
#define SROCE_NET_ATTACH_H

#include "link.h"

/* The caller has set receive and batching, and holds a reference to @net. */
int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev);
/* When this returns, receive is not running and will not be called again. */
void sroce_link_close(struct sroce_link *link);

#endif
