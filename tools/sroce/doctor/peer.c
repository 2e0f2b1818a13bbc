// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tries the path to a peer that runs nothing for us. Its IP stack refuses a
 * datagram to a closed port, and its RDMA stack refuses a connection to one:
 * either refusal shows that such packets pass in both directions.
 */

#include <errno.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <string.h>
#include <unistd.h>

#include "../core.h"
#include "../devices.h"
#include "../link.h"
#include "../system.h"
#include "doctor.h"

#define PATIENCE_MS 2000
/* What a RoCE packet has beyond its payload, IP and UDP headers. */
#define ROCE_BYTES (HEADER_BYTES - 40 - 8)

struct path {
	const char *name;
	const struct addrinfo *peer;
	int sock;
	const struct link *link;
};

static bool is_readable(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, PATIENCE_MS) > 0;
}

static struct in6_addr source_of(int sock)
{
	struct in6_addr mapped = { .s6_addr16[5] = 0xffff };
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} source = {};
	socklen_t size = sizeof(source);

	getsockname(sock, &source.any, &size);
	if (source.any.sa_family == AF_INET6)
		return source.v6.sin6_addr;
	mapped.s6_addr32[3] = source.v4.sin_addr.s_addr;
	return mapped;
}

static bool check_route(struct path *path, const struct link *links)
{
	struct ibv_gid_entry gids[MAX_GIDS];
	char address[INET6_ADDRSTRLEN];
	struct in6_addr source;

	if (connect(path->sock, path->peer->ai_addr, path->peer->ai_addrlen)) {
		report_problem("route",
			       "there is no route to %s: %s" FIX
			       "add one through %s, with \"ip route add\"",
			       path->name, strerror(errno), links->netdev);
		return false;
	}
	source = source_of(path->sock);
	format_address(address, &source);
	for (path->link = links; path->link->name[0]; path->link++) {
		for (int i = read_gids(path->link->name, gids); i-- > 0;) {
			if (memcmp(&gids[i].gid, &source, sizeof(source)))
				continue;
			report_ok("route",
				  "to reach %s, use %s with GID index %u",
				  path->name, path->link->name,
				  gids[i].gid_index);
			return true;
		}
	}
	report_problem(
		"route",
		"the route to %s starts from %s, which no link has" FIX
		"add a link on the netdev with that address, or change the route",
		path->name, address);
	return false;
}

static bool datagram_arrives(const struct path *path, size_t size)
{
	static char zeroes[LARGEST_MTU + ROCE_BYTES];
	char byte;

	return send(path->sock, zeroes, size, 0) >= 0 &&
	       is_readable(path->sock) &&
	       (recv(path->sock, &byte, 1, MSG_DONTWAIT) >= 0 ||
		errno == ECONNREFUSED);
}

/* Returns whether the peer answers at all. */
static bool check_mtu(const struct path *path)
{
	int whole = IP_PMTUDISC_DO;

	setsockopt(path->sock, SOL_IP, IP_MTU_DISCOVER, &whole, sizeof(whole));
	setsockopt(path->sock, SOL_IPV6, IPV6_MTU_DISCOVER, &whole,
		   sizeof(whole));
	if (datagram_arrives(path, path->link->mtu + ROCE_BYTES)) {
		report_ok("mtu", "packets of %u bytes reach %s",
			  path->link->mtu, path->name);
		return true;
	}
	if (!datagram_arrives(path, 1)) {
		report_warning(
			"mtu",
			"%s does not answer a datagram, so the path's MTU is unknown" FIX
			"try \"ping -M do -s %u %s\"",
			path->name, path->link->mtu + ROCE_BYTES, path->name);
		return false;
	}
	report_problem(
		"mtu",
		"small packets reach %s, but not those of %u bytes" FIX
		"give %s the smallest MTU along the path, or raise that to %u",
		path->name, path->link->mtu, path->link->netdev,
		path->link->mtu + CM_HEADER_BYTES);
	return true;
}

static enum rdma_cm_event_type next_event(struct rdma_event_channel *channel)
{
	enum rdma_cm_event_type type = RDMA_CM_EVENT_UNREACHABLE;
	struct rdma_cm_event *event;

	if (is_readable(channel->fd) && !rdma_get_cm_event(channel, &event)) {
		type = event->event;
		rdma_ack_cm_event(event);
	}
	return type;
}

static bool ask_to_connect(struct rdma_cm_id *id, struct sockaddr *peer)
{
	struct rdma_conn_param no_qp = {};

	return !rdma_resolve_addr(id, NULL, peer, PATIENCE_MS) &&
	       next_event(id->channel) == RDMA_CM_EVENT_ADDR_RESOLVED &&
	       !rdma_resolve_route(id, PATIENCE_MS) &&
	       next_event(id->channel) == RDMA_CM_EVENT_ROUTE_RESOLVED &&
	       !rdma_connect(id, &no_qp);
}

static bool cm_answers(const struct path *path)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();
	enum rdma_cm_event_type answer = RDMA_CM_EVENT_UNREACHABLE;
	struct rdma_cm_id *id;

	if (!channel || rdma_create_id(channel, &id, NULL, RDMA_PS_TCP))
		return false;
	if (ask_to_connect(id, path->peer->ai_addr))
		answer = next_event(channel);
	rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
	return answer == RDMA_CM_EVENT_REJECTED ||
	       answer == RDMA_CM_EVENT_CONNECT_RESPONSE;
}

static void check_roce(const struct path *path, bool alive)
{
	const char *link = path->link->name;
	uint64_t dropped = read_counter(link, "local_drops");
	uint64_t wrong = read_counter(link, "icrc_errors");

	if (cm_answers(path))
		report_ok("peer", "%s answers RoCE packets", path->name);
	else if (read_counter(link, "local_drops") > dropped)
		report_problem("peer",
			       "this host drops RoCE packets to %s" FIX
			       "let UDP port %d out through the firewall",
			       path->name, ROCE_PORT);
	else if (read_counter(link, "icrc_errors") > wrong)
		report_problem(
			"peer",
			"the answers of %s have wrong ICRCs" FIX
			"remove the NAT between the two, or tunnel through it",
			path->name);
	else
		report_problem(
			"peer",
			"%s does not answer RoCE packets%s" FIX
			"run \"sroce doctor\" there: it needs a link, UDP port %d open both ways, and no NAT in between",
			path->name, alive ? ", though it answers others" : "",
			ROCE_PORT);
}

void check_peer(const struct link *links, const char *name,
		const struct addrinfo *peer)
{
	struct path path = {
		.name = name,
		.peer = peer,
		.sock = socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0),
	};

	if (check_route(&path, links))
		check_roce(&path, check_mtu(&path));
	close(path.sock);
}
