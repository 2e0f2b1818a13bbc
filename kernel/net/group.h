/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A link's membership of an IP multicast group. */
#ifndef SROCE_NET_GROUP_H
#define SROCE_NET_GROUP_H

#include "namespace.h"

struct sroce_membership {
	struct socket *sock;
	struct sroce_local_address *local;
};

int sroce_group_join(struct sroce_membership *membership,
		     struct sroce_link *link, const struct in6_addr *addr);
void sroce_group_leave(struct sroce_membership *membership);

#endif
