// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes the TCP connection. */

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "meet.h"
#include "util.h"

/* Time for somebody to start the other end. */
#define LISTEN_MINUTES 10

static void set_option(int sock, int level, int name, int value)
{
	setsockopt(sock, level, name, &value, sizeof(value));
}

static int connect_to(int sock, const struct addrinfo *address,
		      const struct options *options)
{
	socklen_t size = sizeof(int);
	int err = 0;

	if (connect(sock, address->ai_addr, address->ai_addrlen) &&
	    errno != EINPROGRESS)
		return errno;
	if (!wait_for_fd(sock, POLLOUT, deadline_in(options->timeout_ms)))
		return ETIMEDOUT;
	getsockopt(sock, SOL_SOCKET, SO_ERROR, &err, &size);
	return err;
}

static int listen_on(int sock, const struct addrinfo *address)
{
	set_option(sock, SOL_SOCKET, SO_REUSEADDR, 1);
	set_option(sock, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (bind(sock, address->ai_addr, address->ai_addrlen) ||
	    listen(sock, 1))
		return errno;
	return 0;
}

/* Tries each IP address. Returns a socket, or a negative errno value. */
static int open_socket(const struct address *address,
		       const struct options *options)
{
	struct addrinfo *list;
	int err = resolve_address(address, 0, &list);
	int sock = -1;

	if (err)
		fail("cannot find %s: %s", address->host, gai_strerror(err));
	for (const struct addrinfo *at = list; at; at = at->ai_next) {
		sock = socket(at->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
		if (sock < 0) {
			err = errno;
			continue;
		}
		err = options->has_peer ? connect_to(sock, at, options) :
					  listen_on(sock, at);
		if (!err)
			break;
		close(sock);
	}
	freeaddrinfo(list);
	return err ? -err : sock;
}

static int call_peer(const struct options *options)
{
	int sock = open_socket(&options->address, options);

	if (sock < 0)
		fail("cannot connect to TCP port %u of %s: %s; start sroce-interop there first",
		     options->address.port, options->address.host,
		     strerror(-sock));
	return sock;
}

static int listen_everywhere(const struct options *options)
{
	const struct address both = { "::", options->address.port };
	const struct address ipv4 = { "0.0.0.0", options->address.port };
	int listener = open_socket(&both, options);

	return listener == -EAFNOSUPPORT ? open_socket(&ipv4, options) :
					   listener;
}

static int await_peer(const struct options *options)
{
	const struct address *address = &options->address;
	const char *where = *address->host ? address->host : "every address";
	int64_t deadline = deadline_in(LISTEN_MINUTES * 60 * 1000);
	int listener = *address->host ? open_socket(address, options) :
					listen_everywhere(options);
	int sock;

	if (listener < 0)
		fail("cannot listen on TCP port %u of %s: %s", address->port,
		     where, strerror(-listener));
	note("waiting on TCP port %u of %s", address->port, where);
	if (!wait_for_fd(listener, POLLIN, deadline))
		fail("nobody connected in %d minutes", LISTEN_MINUTES);
	sock = accept(listener, NULL, NULL);
	if (sock < 0)
		fail("cannot accept the connection: %s", strerror(errno));
	close(listener);
	return sock;
}

int meet_peer(const struct options *options)
{
	int sock = options->has_peer ? call_peer(options) : await_peer(options);

	set_option(sock, IPPROTO_TCP, TCP_NODELAY, 1);
	return sock;
}

static struct sockaddr_in6 address_of(int sock, bool local)
{
	struct sockaddr_in6 mapped = { .sin6_addr.s6_addr16[5] = 0xffff };
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address;
	socklen_t size = sizeof(address);

	if (local ? getsockname(sock, &address.any, &size) :
		    getpeername(sock, &address.any, &size))
		fail("the peer has closed the connection");
	if (address.any.sa_family == AF_INET6)
		return address.v6;
	mapped.sin6_addr.s6_addr32[3] = address.v4.sin_addr.s_addr;
	return mapped;
}

struct sockaddr_in6 local_address(int sock)
{
	return address_of(sock, true);
}

struct sockaddr_in6 peer_address(int sock)
{
	return address_of(sock, false);
}
