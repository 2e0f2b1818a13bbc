// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives a link its counters, and has the namespace listen for it. */

#include "attach.h"
#include "listen.h"

int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev)
{
	int err;

	link->net = net;
	link->ifindex = netdev->ifindex;
	link->counters = alloc_percpu(struct sroce_counters);
	if (!link->counters)
		return -ENOMEM;

	err = sroce_listen_add_link(link);
	if (err)
		free_percpu(link->counters);
	return err;
}

void sroce_link_close(struct sroce_link *link)
{
	sroce_listen_remove_link(link);
	free_percpu(link->counters);
}
