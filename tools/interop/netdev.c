// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Asks a netdev for its MTU, its driver and its offloads. */

#include <net/if.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "netdev.h"
#include "util.h"

/* Those that decide who splits, checksums and merges a batch. */
static const char *const offloads[] = {
	"tx-checksum-ip-generic", "tx-checksum-ipv4", "tx-checksum-ipv6",
	"tx-udp-segmentation",	  "tx-gso-partial",   "rx-gro",
	"rx-udp-gro-forwarding",
};

struct netdev {
	int sock;
	struct ifreq request;
};

static bool ask_ethtool(struct netdev *netdev, void *command)
{
	netdev->request.ifr_data = command;
	return !ioctl(netdev->sock, SIOCETHTOOL, &netdev->request);
}

static uint32_t count_features(struct netdev *netdev)
{
	struct ethtool_sset_info *sets =
		calloc(1, sizeof(*sets) + sizeof(*sets->data));
	uint32_t count;

	if (!sets)
		return 0;
	sets->cmd = ETHTOOL_GSSET_INFO;
	sets->sset_mask = 1 << ETH_SS_FEATURES;
	count = ask_ethtool(netdev, sets) ? sets->data[0] : 0;
	free(sets);
	return count;
}

static void add_offload(char *text, const char *name)
{
	size_t used = strlen(text);

	for (size_t i = 0; i < ARRAY_SIZE(offloads); i++)
		if (!strncmp(name, offloads[i], ETH_GSTRING_LEN))
			snprintf(text + used, TEXT_BYTES - used, "%s%s",
				 used ? " " : "", offloads[i]);
}

/* A feature's bit differs between kernels, so it is found by its name. */
static void list_offloads(struct netdev *netdev, char *text)
{
	uint32_t count = count_features(netdev), blocks = count / 32 + 1;
	struct ethtool_gstrings *names =
		calloc(1, sizeof(*names) + count * ETH_GSTRING_LEN);
	struct ethtool_gfeatures *state =
		calloc(1, sizeof(*state) + blocks * sizeof(*state->features));

	if (count && names && state) {
		names->cmd = ETHTOOL_GSTRINGS;
		names->string_set = ETH_SS_FEATURES;
		state->cmd = ETHTOOL_GFEATURES;
		state->size = blocks;
		if (!ask_ethtool(netdev, names) || !ask_ethtool(netdev, state))
			count = 0;
		for (uint32_t i = 0; i < count; i++)
			if (state->features[i / 32].active >> i % 32 & 1)
				add_offload(text, (char *)names->data +
							  i * ETH_GSTRING_LEN);
	}
	free(state);
	free(names);
}

void describe_netdev(struct hello *hello, unsigned int ifindex)
{
	struct ethtool_drvinfo driver = { .cmd = ETHTOOL_GDRVINFO };
	struct netdev netdev = {};

	if (!if_indextoname(ifindex, netdev.request.ifr_name))
		return;
	netdev.sock = socket(AF_INET, SOCK_DGRAM, 0);
	if (!ioctl(netdev.sock, SIOCGIFMTU, &netdev.request))
		hello->netdev_mtu = netdev.request.ifr_mtu;
	if (ask_ethtool(&netdev, &driver)) {
		snprintf(hello->facts[FACT_NETDEV_DRIVER], TEXT_BYTES,
			 "%.32s %.32s", driver.driver, driver.version);
		snprintf(hello->facts[FACT_NETDEV_FIRMWARE], TEXT_BYTES,
			 "%.32s", driver.fw_version);
	}
	list_offloads(&netdev, hello->facts[FACT_OFFLOADS]);
	close(netdev.sock);
}
