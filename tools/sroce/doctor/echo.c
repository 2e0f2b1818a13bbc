// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Pings a peer, and sees into what fragments it cuts its answer. */

#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/ip_icmp.h>
#include <string.h>
#include <unistd.h>

#include "../link.h"
#include "doctor.h"

/* A raw socket gets the peer's other ICMP messages too. */
#define MAX_STRAY_MESSAGES 16

struct echo {
	int sock;
	bool ipv6;
	int header_len; /* of the IP header that comes before an answer */
	int len; /* of the ICMP message */
	uint8_t packet[LARGEST_MTU + HEADER_BYTES];
};

/* Many hosts allow no ping sockets, and only root may have a raw one. */
static bool open_socket(struct echo *echo, const struct addrinfo *peer)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	int protocol = echo->ipv6 ? IPPROTO_ICMPV6 : IPPROTO_ICMP, on = 1;

	echo->sock = socket(peer->ai_family, SOCK_DGRAM, protocol);
	if (echo->sock < 0) {
		echo->sock = socket(peer->ai_family, SOCK_RAW, protocol);
		echo->header_len = echo->ipv6 ? 0 : sizeof(struct iphdr);
	}
	return echo->sock >= 0 &&
	       !setsockopt(echo->sock, SOL_SOCKET, SO_RCVTIMEO, &patience,
			   sizeof(patience)) &&
	       !setsockopt(echo->sock, echo->ipv6 ? SOL_IPV6 : SOL_IP,
			   echo->ipv6 ? IPV6_RECVFRAGSIZE : IP_RECVFRAGSIZE,
			   &on, sizeof(on)) &&
	       !connect(echo->sock, peer->ai_addr, peer->ai_addrlen);
}

static bool send_ping(struct echo *echo)
{
	struct icmphdr header = {
		.type = echo->ipv6 ? ICMP6_ECHO_REQUEST : ICMP_ECHO,
		/* The rest is zeroes. For IPv6, the kernel computes it. */
		.checksum = echo->ipv6 ? 0 : htons(~(ICMP_ECHO << 8)),
	};

	memcpy(echo->packet, &header, sizeof(header));
	return send(echo->sock, echo->packet, echo->len, 0) >= 0;
}

/* Returns the length of its longest fragment, 0 if it came whole, or -1. */
static int receive_answer(struct echo *echo)
{
	for (int i = 0; i < MAX_STRAY_MESSAGES; i++) {
		struct iovec data = { echo->packet, sizeof(echo->packet) };
		union {
			struct cmsghdr header;
			char room[CMSG_SPACE(sizeof(int))];
		} control;
		struct msghdr message = { .msg_iov = &data,
					  .msg_iovlen = 1,
					  .msg_control = &control,
					  .msg_controllen = sizeof(control) };
		ssize_t len = recvmsg(echo->sock, &message, 0);
		int longest = 0;

		if (len < 0)
			break;
		if (len != echo->header_len + echo->len ||
		    echo->packet[echo->header_len] !=
			    (echo->ipv6 ? ICMP6_ECHO_REPLY : ICMP_ECHOREPLY))
			continue;
		if (CMSG_FIRSTHDR(&message))
			memcpy(&longest, CMSG_DATA(&control.header),
			       sizeof(longest));
		return longest;
	}
	errno = ETIMEDOUT;
	return -1;
}

int measure_echo(const struct addrinfo *peer, int size)
{
	struct echo echo = { .ipv6 = peer->ai_family == AF_INET6 };
	int longest = -1;

	echo.len = size -
		   (echo.ipv6 ? sizeof(struct ip6_hdr) : sizeof(struct iphdr));
	if (open_socket(&echo, peer) && send_ping(&echo))
		longest = receive_answer(&echo);
	if (echo.sock >= 0)
		close(echo.sock);
	return longest ?: size;
}
