// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Joins through a socket, so that the stack programs the NIC's filter and
 * speaks IGMP or MLD. Each group has its own: one socket may join only a few.
 */

#include <net/sock.h>

#include "group.h"

static int add_membership(struct socket *sock, int ifindex,
			  const struct in6_addr *addr)
{
	struct ipv6_mreq v6 = { .ipv6mr_multiaddr = *addr,
				.ipv6mr_ifindex = ifindex };
	struct ip_mreqn v4 = { .imr_ifindex = ifindex };

	if (!ipv6_addr_v4mapped(addr))
		return sock->ops->setsockopt(sock, SOL_IPV6,
					     IPV6_ADD_MEMBERSHIP,
					     KERNEL_SOCKPTR(&v6), sizeof(v6));
	v4.imr_multiaddr.s_addr = addr->s6_addr32[3];
	return sock->ops->setsockopt(sock, SOL_IP, IP_ADD_MEMBERSHIP,
				     KERNEL_SOCKPTR(&v4), sizeof(v4));
}

int sroce_group_join(struct sroce_membership *membership,
		     struct sroce_link *link, const struct in6_addr *addr)
{
	int err;

	err = sock_create_kern(link->net,
			       ipv6_addr_v4mapped(addr) ? AF_INET : AF_INET6,
			       SOCK_DGRAM, IPPROTO_UDP, &membership->sock);
	if (err)
		return err;
	err = add_membership(membership->sock, link->ifindex, addr);
	if (!err) {
		membership->local =
			sroce_address_add(link, addr, link->ifindex, U16_MAX);
		err = membership->local ? 0 : -ENOMEM;
	}
	if (err)
		sock_release(membership->sock);
	return err;
}

void sroce_group_leave(struct sroce_membership *membership)
{
	sroce_address_remove(membership->local);
	sock_release(membership->sock);
}
