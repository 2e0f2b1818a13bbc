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

static struct in6_addr address_of(int sock, bool peer)
{
	struct in6_addr mapped = { .s6_addr16[5] = 0xffff };
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = {};
	socklen_t size = sizeof(address);

	if (peer)
		getpeername(sock, &address.any, &size);
	else
		getsockname(sock, &address.any, &size);
	if (address.any.sa_family == AF_INET6)
		return address.v6.sin6_addr;
	mapped.s6_addr32[3] = address.v4.sin_addr.s_addr;
	return mapped;
}

/* Then there is no MTU to find, and with lo down no datagram would arrive. */
static bool leads_to_this_host(const struct path *path)
{
	struct in6_addr source = address_of(path->sock, false);
	struct in6_addr peer = address_of(path->sock, true);

	return IN6_ARE_ADDR_EQUAL(&source, &peer);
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
	source = address_of(path->sock, false);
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

/*
 * Many NICs take in packets above their MTU. Such a peer still has a smaller
 * path MTU, and cannot send at ours. It gives itself away by its fragments.
 */
static void check_peer_mtu(const struct path *path)
{
	int needed = path->link->mtu + HEADER_BYTES;
	int longest = measure_echo(path->peer, needed);

	if (longest >= needed)
		report_ok("mtu", "packets of %u bytes reach %s, and come back",
			  path->link->mtu, path->name);
	else if (longest >= 0)
		report_problem(
			"mtu",
			"%s has a smaller MTU, of about %d, and cannot send packets of %u bytes" FIX
			"raise its MTU to %u, or give %s the same MTU as it has",
			path->name, longest, path->link->mtu,
			path->link->mtu + CM_HEADER_BYTES, path->link->netdev);
	else
		report_warning(
			"mtu",
			"packets of %u bytes reach %s, but its own MTU is unknown, because %s" FIX
			"%scompare the path MTUs that \"sroce link\" or \"ibv_devinfo\" shows on both hosts",
			path->link->mtu, path->name,
			errno == EPERM ? "this user may not ping" :
					 "it does not answer a long ping",
			errno == EPERM ? "use sudo, or " : "");
}

/* Returns whether the peer answers at all. */
static bool check_mtu(const struct path *path)
{
	int whole = IP_PMTUDISC_DO;

	setsockopt(path->sock, SOL_IP, IP_MTU_DISCOVER, &whole, sizeof(whole));
	setsockopt(path->sock, SOL_IPV6, IPV6_MTU_DISCOVER, &whole,
		   sizeof(whole));
	if (datagram_arrives(path, path->link->mtu + ROCE_BYTES)) {
		check_peer_mtu(path);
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
		check_roce(&path,
			   !leads_to_this_host(&path) && check_mtu(&path));
	close(path.sock);
}
