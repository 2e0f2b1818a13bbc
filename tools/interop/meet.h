/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Makes the TCP connection. Whatever fails here ends the program. */
#ifndef SROCE_INTEROP_MEET_H
#define SROCE_INTEROP_MEET_H

#include <netinet/in.h>

#include "options.h"

/* Connects to the peer, or waits for one. Returns the socket. */
int meet_peer(const struct options *options);

/* A connection's addresses as GIDs have them, with IPv4 mapped into IPv6. */
struct sockaddr_in6 local_address(int sock);
struct sockaddr_in6 peer_address(int sock);

#endif
