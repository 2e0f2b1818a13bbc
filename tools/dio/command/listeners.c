// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns serve's address into the IP addresses that nvmet is to listen on. */

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

static bool is_loopback(const struct addrinfo *address)
{
	const struct sockaddr_in6 *v6 = (const void *)address->ai_addr;
	const struct sockaddr_in *v4 = (const void *)address->ai_addr;

	if (address->ai_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&v6->sin6_addr);
	return ntohl(v4->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static struct listener listener_at(const struct addrinfo *address)
{
	struct listener listener = {
		.family = address->ai_family == AF_INET6 ? "ipv6" : "ipv4",
		.is_loopback = is_loopback(address),
	};
	int err = getnameinfo(address->ai_addr, address->ai_addrlen,
			      listener.address, sizeof(listener.address), NULL,
			      0, NI_NUMERICHOST);

	if (err)
		die(EXIT_FAILED, "cannot spell an address: %s",
		    gai_strerror(err));
	return listener;
}

static bool read_ip_address(const char *text, struct listener *listener)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	struct addrinfo *found;

	if (getaddrinfo(text, NULL, &hints, &found))
		return false;
	*listener = listener_at(found);
	freeaddrinfo(found);
	return true;
}

bool listener_has_address(const struct listener *listener, const char *text)
{
	struct listener other;

	return read_ip_address(text, &other) &&
	       !strcmp(other.address, listener->address);
}

/*
 * To RDMA CM a loopback address means every address. Nobody expects that of
 * "localhost", or of a host's own name that /etc/hosts gives as 127.0.1.1.
 */
struct listener *listeners_find(const struct address *address)
{
	struct listener *listeners, unused;
	bool is_name = !read_ip_address(address->host, &unused);
	struct addrinfo *found;
	size_t count = 0;
	int err = resolve_address(address, SROCE_DIO_DEFAULT_PORT, &found);

	if (err)
		die(EXIT_FAILED, "%s: %s", address->host, gai_strerror(err));
	for (const struct addrinfo *at = found; at; at = at->ai_next)
		count++;
	listeners = calloc(count + 1, sizeof(*listeners));
	if (!listeners)
		die(EXIT_FAILED, "out of memory");

	count = 0;
	for (const struct addrinfo *at = found; at; at = at->ai_next)
		if (!is_name || !is_loopback(at))
			listeners[count++] = listener_at(at);
	freeaddrinfo(found);
	if (!count)
		die(EXIT_FAILED,
		    "%s has only loopback addresses: give the address of an RDMA link, such as 192.0.2.1",
		    address->host);
	return listeners;
}
