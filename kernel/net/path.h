/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The addresses and header fields of a QP's packets. */
#ifndef SROCE_NET_PATH_H
#define SROCE_NET_PATH_H

#include <net/ipv6.h>

/* IPv4 addresses are mapped into IPv6. It has no padding, for memcmp(). */
struct sroce_path {
	struct in6_addr src;
	struct in6_addr dst;
	int ifindex;
	u32 priority; /* of its skbs */
	u32 flow_label;
	u16 udp_port; /* the source port */
	u8 traffic_class;
	u8 hop_limit; /* 0 for the route's */
};

static inline bool sroce_path_is_ipv6(const struct sroce_path *path)
{
	return !ipv6_addr_v4mapped(&path->dst);
}

#endif
