// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives a link its counters and sockets, and has the namespace listen for it. */

#include <net/sock.h>

#include "attach.h"
#include "listen.h"

static void release_link_sockets(struct sroce_link *link)
{
	int i;

	for (i = 0; i < SROCE_LINK_SOCKETS && link->queues[i].sock; i++)
		sock_release(link->queues[i].sock);
}

int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev)
{
	int i, err;

	link->net = net;
	link->ifindex = netdev->ifindex;
	link->counters = alloc_percpu(struct sroce_counters);
	if (!link->counters)
		return -ENOMEM;

	for (i = 0; i < SROCE_LINK_SOCKETS; i++) {
		struct socket *sock;

		err = sock_create_kern(net, AF_INET, SOCK_DGRAM, IPPROTO_UDP,
				       &sock);
		if (err)
			goto release;
		sock->sk->sk_sndbuf = SROCE_MAX_LOCAL_QUEUE;
		link->queues[i].sock = sock;
	}

	err = sroce_listen_add_link(link);
	if (err)
		goto release;
	return 0;

release:
	release_link_sockets(link);
	free_percpu(link->counters);
	return err;
}

void sroce_link_close(struct sroce_link *link)
{
	/* Sockets first: once the link has left, the namespace may be freed. */
	release_link_sockets(link);
	sroce_listen_remove_link(link);
	free_percpu(link->counters);
}
