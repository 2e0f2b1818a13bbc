// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whether a link's netdev sends batches cheaply, and gets them merged. GRO runs
 * on the NIC, and merges UDP only for a socket that it finds from there.
 */

#include <net/if.h>
#include <linux/ethtool.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <stdlib.h>
#include <string.h>

#include "../core.h"
#include "../output.h"
#include "../system.h"
#include "doctor.h"

#define FED_FROM_AFAR "%s is fed from another namespace, and "
#define GRO_FORWARDING \
	"\"ethtool -K NIC rx-udp-gro-forwarding on\" in the NIC's namespace"

struct placement {
	bool is_veth;
	bool is_stacked; /* it runs no GRO, but takes what a lower netdev gives */
	bool lower_is_elsewhere; /* or a veth's peer: in another namespace */
	bool in_vrf;
	unsigned int master;
};

static void read_kind(const struct reply *info, void *context)
{
	static const char *const stacked[] = { "macvlan", "macvtap", "ipvlan",
					       "ipvtap",  "vlan",    "bond",
					       "bridge",  "netkit" };
	const char *kind = reply_string(info, IFLA_INFO_KIND);
	struct placement *place = context;

	place->is_veth = !strcmp(kind, "veth");
	for (size_t i = 0; i < sizeof(stacked) / sizeof(*stacked); i++)
		place->is_stacked |= !strcmp(kind, stacked[i]);
	place->in_vrf =
		!strcmp(reply_string(info, IFLA_INFO_SLAVE_KIND), "vrf");
}

static void read_placement(const struct reply *reply, void *context)
{
	struct placement *place = context;

	place->lower_is_elsewhere = reply->attrs[IFLA_LINK_NETNSID];
	place->master = reply_number(reply, IFLA_MASTER);
	reply_each_nest(reply, IFLA_LINKINFO, read_kind, place);
}

static struct placement placement_of(const char *netdev)
{
	struct nl_msg *request =
		allocated(nlmsg_alloc_simple(RTM_GETLINK, NLM_F_ACK));
	struct placement place = {};
	struct ifinfomsg header = {};

	nlmsg_append(request, &header, sizeof(header), NLMSG_ALIGNTO);
	request_put_string(request, IFLA_IFNAME, netdev);
	netlink_ask(netlink_open(NETLINK_ROUTE), request, sizeof(header),
		    read_placement, &place);
	return place;
}

unsigned int vrf_of(const char *netdev)
{
	struct placement place = placement_of(netdev);

	return place.in_vrf ? place.master : 0;
}

/* Returns whether it is on. */
static bool check_feature(const char *netdev, uint32_t command,
			  const char *feature, const char *complaint)
{
	struct ethtool_value value = { command, 1 };
	struct ifreq request = { .ifr_data = (void *)&value };

	ask_netdev(netdev, SIOCETHTOOL, &request);
	if (!value.data)
		report_warning("offloads", "%s %s" FIX "ethtool -K %s %s on",
			       netdev, complaint, netdev, feature);
	return value.data;
}

/* The NIC is out of sight, so only the link's counters tell how it is set. */
static void check_distant_nic(const struct link *link)
{
	unsigned long long packets = read_counter(link->name, "rcvd_packets");
	unsigned long long batches = read_counter(link->name, "rcvd_batches");

	if (batches)
		report_ok(
			"offloads",
			FED_FROM_AFAR
			"has had %llu batches in %llu packets; other hosts' need " GRO_FORWARDING,
			link->netdev, batches, packets);
	else if (packets)
		report_warning("offloads",
			       FED_FROM_AFAR
			       "none of its %llu packets came in a batch" FIX
				       GRO_FORWARDING,
			       link->netdev, packets);
	else
		report_warning(
			"offloads",
			FED_FROM_AFAR
			"by default a NIC there merges no packets for it" FIX
				GRO_FORWARDING,
			link->netdev);
}

/* Returns whether GRO finds the link's socket, which is in no VRF. */
static bool check_vrf(const char *netdev)
{
	char *accepts = read_file("/proc/sys/net/ipv4/udp_l3mdev_accept");
	bool found = *accepts == '1';

	free(accepts);
	if (!found)
		report_warning(
			"offloads",
			"%s is in a VRF, so packets come in one by one" FIX
			"sysctl net.ipv4.udp_l3mdev_accept=1",
			netdev);
	return found;
}

void check_offloads(const struct link *link)
{
	const char *netdev = link->netdev;
	struct placement place = placement_of(netdev);
	bool well = true;

	/* A veth hands batches over whole. */
	if (!place.is_veth)
		well &= check_feature(
			netdev, ETHTOOL_GGRO, "gro",
			"has GRO off, so packets come in one by one");
	well &= check_feature(netdev, ETHTOOL_GTXCSUM, "tx",
			      "leaves the checksums of batches to the CPU");
	if (place.in_vrf && !place.is_stacked)
		well &= check_vrf(netdev);
	if (place.lower_is_elsewhere && (place.is_stacked || place.is_veth))
		check_distant_nic(link);
	else if (well)
		report_ok("offloads", "%s takes and sends batches well",
			  netdev);
}
