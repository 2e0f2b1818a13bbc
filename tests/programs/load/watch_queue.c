// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * sroce-watch-queue: samples the bytes waiting in a qdisc until it gets SIGTERM,
 * and prints [[microseconds, bytes], ...]. Starting tc for each sample would
 * take more of the CPU than the traffic does.
 */

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <net/if.h>
#include <sys/socket.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "clock.h"

#define PERIOD_NS 2000000

struct message {
	struct nlmsghdr header;
	struct tcmsg qdisc;
	char attributes[4096];
};

static unsigned int backlog(int netlink, const struct tcmsg *qdisc)
{
	struct message message = {
		.header.nlmsg_len = NLMSG_LENGTH(sizeof(*qdisc)),
		.header.nlmsg_type = RTM_GETQDISC,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ECHO,
		.qdisc = *qdisc,
	};
	struct rtattr *attr = (void *)message.attributes;
	int len;

	if (send(netlink, &message, message.header.nlmsg_len, 0) < 0 ||
	    recv(netlink, &message, sizeof(message), MSG_DONTWAIT) < 0)
		err(1, "asking for the qdisc");
	if (message.header.nlmsg_type != RTM_NEWQDISC)
		errx(1, "no such qdisc");
	len = TCA_PAYLOAD(&message.header);
	for (; RTA_OK(attr, len); attr = RTA_NEXT(attr, len))
		if (attr->rta_type == TCA_STATS)
			return ((struct tc_stats *)RTA_DATA(attr))->backlog;
	errx(1, "the qdisc has no statistics");
}

int main(int argc, char **argv)
{
	const struct timespec period = { .tv_nsec = PERIOD_NS };
	int netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	struct tcmsg qdisc = {};
	char separator = '[';
	sigset_t stop;

	if (argc != 3)
		errx(2, "usage: sroce-watch-queue NETDEV HANDLE");
	qdisc.tcm_ifindex = if_nametoindex(argv[1]);
	qdisc.tcm_handle = strtoul(argv[2], NULL, 16) << 16;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	do {
		printf("%c[%ld, %u]", separator, now_us(),
		       backlog(netlink, &qdisc));
		separator = ',';
	} while (sigtimedwait(&stop, NULL, &period) != SIGTERM);
	puts("]");
	return 0;
}
