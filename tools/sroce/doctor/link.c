// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A link's netdev, the NIC under it, and its addresses. */

#include <errno.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>

#include "../core.h"
#include "../devices.h"
#include "../link.h"
#include "../system.h"
#include "doctor.h"

static void check_state(const struct link *link, unsigned int netdev_mtu)
{
	if (netdev_mtu < SMALLEST_MTU + HEADER_BYTES)
		report_problem("mtu",
			       "the MTU of %s is too small for RoCE" FIX
			       "ip link set %s mtu 1500",
			       link->netdev, link->netdev);
	else if (!link->active)
		report_problem(
			"link",
			"%s is down, because %s is down or has no carrier" FIX
			"ip link set %s up",
			link->name, link->netdev, link->netdev);
	else if (link->mtu < LARGEST_MTU)
		report_ok(
			"link",
			"%s is up on %s, with a path MTU of %u; an MTU of %d along the whole path would allow %d",
			link->name, link->netdev, link->mtu,
			LARGEST_MTU + CM_HEADER_BYTES, LARGEST_MTU);
	else
		report_ok("link", "%s is up on %s, with a path MTU of %u",
			  link->name, link->netdev, link->mtu);
}

static void check_cm_mtu(const struct link *link, unsigned int netdev_mtu)
{
	if (netdev_mtu >= link->mtu + HEADER_BYTES &&
	    netdev_mtu < link->mtu + CM_HEADER_BYTES)
		report_warning(
			"mtu",
			"%s's MTU of %u allows a path MTU of %u, but not for RDMA CM" FIX
			"ip link set %s mtu %u, and the same along the whole path",
			link->netdev, netdev_mtu, link->mtu, link->netdev,
			link->mtu + CM_HEADER_BYTES);
}

/* A NIC with RoCE of its own keeps the port's packets from the kernel. */
static void check_nic(const char *netdev)
{
	char *path = match_under_netdev(
		netdev, "device/infiniband/*/ports/*/gid_attrs/types/0");
	char *type = path ? read_file("%s", path) : NULL;

	if (type && strstr(type, "RoCE")) {
		char *name = strstr(path, "/infiniband/"), *nic;

		*name = '\0';
		name += strlen("/infiniband/");
		nic = realpath(path, NULL);
		report_problem(
			"nic",
			"%s's NIC is the RoCE device %.*s, which takes UDP port %d" FIX
			"use that device; or, for mlx5, run \"devlink dev param set pci/%s name enable_roce value false cmode driverinit\" and \"devlink dev reload\"",
			netdev, (int)strcspn(name, "/"), name, ROCE_PORT,
			basename(nic ?: path));
		free(nic);
	}
	free(type);
	free(path);
}

void check_netdev(const struct link *link)
{
	unsigned long long wrong = read_counter(link->name, "icrc_errors");
	struct ifreq request = {};

	ask_netdev(link->netdev, SIOCGIFMTU, &request);
	check_state(link, request.ifr_mtu);
	check_cm_mtu(link, request.ifr_mtu);
	check_offloads(link);
	check_nic(link->netdev);
	if (wrong)
		report_warning(
			"nat",
			"%s has dropped %llu packets for a wrong ICRC, as NAT would cause" FIX
			"route the hosts' own addresses to each other, or put the links on a VXLAN or another tunnel",
			link->name, wrong);
}

void check_gids(const struct link *link)
{
	struct ibv_gid_entry gids[MAX_GIDS];
	int count = read_gids(link->name, gids);
	bool any = false;

	if (count < 0) {
		report_problem(
			"provider",
			"%s cannot be opened: %s" FIX
			"install the provider and the module of one sroce version",
			link->name, strerror(errno));
		return;
	}
	for (int i = 0; i < count; i++) {
		char address[INET6_ADDRSTRLEN];

		if (IN6_IS_ADDR_LINKLOCAL((struct in6_addr *)gids[i].gid.raw))
			continue;
		format_address(address, &gids[i].gid);
		report_ok("gid", "for %s, use %s with GID index %u", address,
			  link->name, gids[i].gid_index);
		any = true;
	}
	if (!any)
		report_problem("gid",
			       "%s has no address" FIX
			       "ip address add ADDRESS/LENGTH dev %s",
			       link->name, link->netdev);
}
