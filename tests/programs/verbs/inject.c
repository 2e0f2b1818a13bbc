// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce-inject: sends Ethernet frames, given in hex, out of a netdev. */

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <sys/socket.h>

static size_t parse_hex(const char *hex, unsigned char *frame, size_t room)
{
	size_t digits = strspn(hex, "0123456789abcdef");

	if (hex[digits] || digits % 2 || digits / 2 > room)
		errx(2, "not a frame in hex: %s", hex);
	for (size_t i = 0; i < digits / 2; i++) {
		char pair[] = { hex[2 * i], hex[2 * i + 1], 0 };

		frame[i] = strtoul(pair, NULL, 16);
	}
	return digits / 2;
}

int main(int argc, char **argv)
{
	struct sockaddr_ll to = { .sll_family = AF_PACKET };
	unsigned char frame[9216];
	int fd;

	if (argc < 3)
		errx(2, "usage: sroce-inject NETDEV FRAME...");
	to.sll_ifindex = if_nametoindex(argv[1]);
	if (!to.sll_ifindex)
		err(1, "%s", argv[1]);
	fd = socket(AF_PACKET, SOCK_RAW, 0);
	if (fd < 0)
		err(1, "socket");
	for (int i = 2; i < argc; i++) {
		size_t length = parse_hex(argv[i], frame, sizeof(frame));

		if (sendto(fd, frame, length, 0, (void *)&to, sizeof(to)) < 0)
			err(1, "sendto");
	}
	return 0;
}
