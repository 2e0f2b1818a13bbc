// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Two of the links' netdevs on one IPv4 subnet. Before the RDMA core connects a
 * QP on one to an address of the other, it sends an ARP request over the wire.
 * By default, Linux drops that for coming from one of the host's own addresses.
 */

#include <ifaddrs.h>
#include <stdlib.h>
#include <string.h>

#include "../devices.h"
#include "../output.h"
#include "../system.h"
#include "doctor.h"

#define STRICT_RP_FILTER 1

struct subnet {
	char netdev[IF_NAMESIZE];
	in_addr_t address, mask;
	unsigned int vrf;
	bool reported;
};

static in_addr_t ipv4_of(const struct sockaddr *address)
{
	return ((const struct sockaddr_in *)address)->sin_addr.s_addr;
}

/* Returns false unless the GID is an IPv4 address on a netdev that uses ARP. */
static bool find_subnet(struct subnet *subnet, const struct ibv_gid_entry *gid,
			const struct ifaddrs *all)
{
	const struct in6_addr *address = (const void *)gid->gid.raw;

	if (!IN6_IS_ADDR_V4MAPPED(address) ||
	    !if_indextoname(gid->ndev_ifindex, subnet->netdev))
		return false;
	for (; all; all = all->ifa_next) {
		if (!all->ifa_addr || all->ifa_addr->sa_family != AF_INET ||
		    ipv4_of(all->ifa_addr) != address->s6_addr32[3])
			continue;
		subnet->address = ipv4_of(all->ifa_addr);
		subnet->mask = ipv4_of(all->ifa_netmask);
		subnet->vrf = vrf_of(subnet->netdev);
		subnet->reported = false;
		return (all->ifa_flags & (IFF_UP | IFF_NOARP)) == IFF_UP;
	}
	return false;
}

/* Returns their number. The caller frees the list. */
static size_t list_subnets(struct subnet **list, const struct link *links)
{
	struct ifaddrs *all = NULL;
	size_t count = 0;

	getifaddrs(&all);
	for (*list = NULL; links->name[0]; links++) {
		struct ibv_gid_entry gids[MAX_GIDS];
		int found = read_gids(links->name, gids);

		*list = allocated(
			reallocarray(*list, count + MAX_GIDS, sizeof(**list)));
		for (int i = 0; i < found; i++)
			count += find_subnet(&(*list)[count], &gids[i], all);
	}
	freeifaddrs(all);
	return count;
}

static bool are_neighbours(const struct subnet *a, const struct subnet *b)
{
	return strcmp(a->netdev, b->netdev) && a->vrf == b->vrf &&
	       !((a->address ^ b->address) & a->mask & b->mask);
}

static int read_setting(const char *netdev, const char *name)
{
	char *text = read_file("/proc/sys/net/ipv4/conf/%s/%s", netdev, name);
	int value = atoi(text);

	free(text);
	return value;
}

/* For these two settings, the greater of "all" and the netdev's own applies. */
static int setting_in_force(const char *netdev, const char *name)
{
	int all = read_setting("all", name), own = read_setting(netdev, name);

	return all > own ? all : own;
}

/* The fixes use slashes, because a VLAN's name may have a dot in it. */
static void check_neighbour(const char *netdev, const char *other)
{
	bool accepts = setting_in_force(netdev, "accept_local");
	bool strict = setting_in_force(netdev, "rp_filter") == STRICT_RP_FILTER;

	if (!accepts)
		report_warning(
			"subnet",
			"%s drops ARP requests from %s on its subnet, so QPs cannot connect" FIX
			"sysctl net/ipv4/conf/%s/accept_local=1",
			netdev, other, netdev);
	if (strict)
		report_warning(
			"subnet",
			"%s has a strict reverse-path filter, but shares a subnet with %s" FIX
			"sysctl net/ipv4/conf/%s/rp_filter=2",
			netdev, other, netdev);
	if (accepts && !strict)
		report_ok("subnet", "%s accepts packets from %s, on its subnet",
			  netdev, other);
}

void check_subnets(const struct link *links)
{
	struct subnet *list;
	size_t count = list_subnets(&list, links);

	for (size_t i = 0; i < count; i++) {
		size_t other = 0;

		while (other < count && !are_neighbours(&list[i], &list[other]))
			other++;
		if (other == count || list[i].reported)
			continue;
		check_neighbour(list[i].netdev, list[other].netdev);
		for (size_t j = i; j < count; j++)
			list[j].reported |=
				!strcmp(list[j].netdev, list[i].netdev);
	}
	free(list);
}
