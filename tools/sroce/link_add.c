// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce link add and del. The RDMA core refuses with a bare number. */

#include <errno.h>
#include <net/if_arp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "command.h"
#include "core.h"
#include "link.h"
#include "output.h"
#include "system.h"

/* UCX does not find a device with a longer name. */
#define SHORT_NAME 15

static void explain_invalid(const char *name, const char *netdev)
{
	struct ifreq request = {};

	if (!*name || strpbrk(name, "%/"))
		fail("a link's name cannot be empty, or have %% or / in it");
	if (!module_is_loaded())
		fail("the module cannot be loaded: run \"sroce doctor\"");
	if (!strncmp(name, "rxe", 3))
		fail("libibverbs would give %s to rxe's provider: choose another name",
		     name);
	if (ask_netdev(netdev, SIOCGIFHWADDR, &request) &&
	    request.ifr_hwaddr.sa_family != ARPHRD_ETHER)
		fail("%s is not an Ethernet device: for one host alone, use a dummy netdev",
		     netdev);
	if (ask_netdev(netdev, SIOCGIFMTU, &request) &&
	    request.ifr_mtu < SMALLEST_MTU + HEADER_BYTES)
		fail("the MTU of %s must be at least %d", netdev,
		     SMALLEST_MTU + HEADER_BYTES);
}

static void explain(int err, const char *name, const char *netdev)
{
	switch (err) {
	case EPERM:
		fail("adding a link needs CAP_NET_ADMIN: use sudo");
	case ENFILE:
		fail("an RDMA device is named %s already: choose another name",
		     name);
	case EEXIST:
		fail("%s, or a netdev above or below it, has a link already",
		     netdev);
	case EADDRINUSE:
		fail("UDP port %d is taken. If by rxe, delete its links and \"rmmod rdma_rxe\"",
		     ROCE_PORT);
	case EINVAL:
		explain_invalid(name, netdev);
	}
	fail("cannot add %s: %s; \"dmesg\" may say more", name, strerror(err));
}

/* The words are "netdev NETDEV", or there is something before them. */
static bool starts_with_netdev(char **words)
{
	return words[0] && !strcmp(words[0], "netdev") && words[1] && !words[2];
}

void link_add(char **words)
{
	const char *name = NULL, *netdev;
	char made_up[SHORT_NAME + 1];
	struct nl_msg *request;
	int err;

	if (!starts_with_netdev(words))
		name = take_word(&words, "the link");
	if (!starts_with_netdev(words))
		usage_error("expected \"link add [LINK] netdev NETDEV\"");
	netdev = words[1];
	if (!name)
		name = snprintf(made_up, sizeof(made_up), "sroce_%s", netdev) >
				       SHORT_NAME ?
			       netdev :
			       made_up;
	check_link_name(name);
	if (strlen(netdev) >= IF_NAMESIZE || !if_nametoindex(netdev))
		fail("no netdev %s in this namespace: see \"ip link\"", netdev);

	request = new_core_request(RDMA_NLDEV_CMD_NEWLINK, NLM_F_ACK, NULL);
	request_put_string(request, RDMA_NLDEV_ATTR_DEV_NAME, name);
	request_put_string(request, RDMA_NLDEV_ATTR_LINK_TYPE, "sroce");
	request_put_string(request, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	err = send_core_request(request, NULL, NULL);
	if (err)
		explain(err, name, netdev);
}

void link_del(char **words)
{
	const char *netdev = starts_with_netdev(words) ? words[1] : NULL;
	struct link *links, *link;
	int err;

	if (!words[0])
		usage_error("the link is missing");
	/* By way of the module, so that no other driver's device is deleted. */
	links = get_links(netdev ? NULL : optional_word(words));
	for (link = links; netdev && link->name[0]; link++)
		if (link->here && !strcmp(link->netdev, netdev))
			break;
	if (!link->name[0])
		fail("%s has no link", netdev ?: words[0]);

	err = send_core_request(new_core_request(RDMA_NLDEV_CMD_DELLINK,
						 NLM_F_ACK, link->name),
				NULL, NULL);
	if (err == EPERM)
		fail("deleting a link needs CAP_NET_ADMIN: use sudo");
	if (err)
		fail("cannot delete %s: %s", link->name, strerror(err));
	free(links);
}
