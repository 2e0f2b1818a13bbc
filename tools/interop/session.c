// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The greeting, in which the ends describe themselves and agree on limits. */

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#include "counters.h"
#include "facts.h"
#include "meet.h"
#include "session.h"

static struct in6_addr gid_of(const struct hello *hello)
{
	struct in6_addr gid;

	memcpy(&gid, hello->gid, sizeof(gid));
	return gid;
}

int ip_version(const struct hello *hello)
{
	struct in6_addr gid = gid_of(hello);

	return IN6_IS_ADDR_V4MAPPED(&gid) ? 4 : 6;
}

static void write_hello(struct hello *hello, const struct device *device,
			const struct options *options)
{
	int depth = MIN(device->attr.max_qp_rd_atom,
			device->attr.max_qp_init_rd_atom);

	memcpy(hello->gid, &device->gid.gid, sizeof(hello->gid));
	hello->port_mtu = mtu_bytes(device->port_attr.active_mtu);
	hello->mtu = MIN(hello->port_mtu, options->mtu);
	hello->read_depth = MIN(MAX(depth, 1), (int)options->read_depth);
	hello->timeout_ms = options->timeout_ms;
	hello->speed_ms = options->speed_ms;
	hello->lifespan_ms = counters_lifespan_ms(device);
	gather_facts(hello, device);
}

/* To the wire's byte order, or from it. */
static void convert_hello(struct hello *hello)
{
	uint32_t *numbers[] = { &hello->mtu,	     &hello->read_depth,
				&hello->timeout_ms,  &hello->speed_ms,
				&hello->lifespan_ms, &hello->port_mtu,
				&hello->netdev_mtu };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		*numbers[i] = htobe32(*numbers[i]);
	for (int i = 0; i < FACT_COUNT; i++)
		make_printable(hello->facts[i], TEXT_BYTES);
}

static bool is_within(uint32_t value, uint32_t least, uint32_t most)
{
	return value >= least && value <= most;
}

static void check_limits(const struct hello *theirs)
{
	if (!is_path_mtu(theirs->mtu) ||
	    !is_within(theirs->read_depth, 1, MAX_READ_DEPTH) ||
	    !is_within(theirs->timeout_ms, MIN_TIMEOUT_MS, MAX_TIMEOUT_MS) ||
	    !is_within(theirs->speed_ms, MIN_SPEED_MS, MAX_SPEED_MS) ||
	    theirs->lifespan_ms > MAX_LIFESPAN_MS)
		fail("the peer asks for limits that are out of range");
}

/* Unless our user expects it, the peer may not turn our traffic on a third host. */
static void check_gid(const struct session *session,
		      const struct in6_addr *peer, bool may_differ)
{
	const struct hello *mine = &session->hellos[session->me];
	const struct hello *theirs = &session->hellos[other_end(session->me)];

	if (!may_differ && memcmp(theirs->gid, peer, sizeof(*peer)))
		fail("the peer's GID is not its TCP address: %s",
		     "remove the NAT or, for two networks, give --gid-index on both ends");
	if (ip_version(mine) != ip_version(theirs))
		fail("this end's GID is IPv%d, and the peer's is IPv%d",
		     ip_version(mine), ip_version(theirs));
}

static void settle_limits(struct session *session)
{
	const struct hello *near = &session->hellos[NEAR];
	const struct hello *far = &session->hellos[FAR];

	session->mtu = MIN(near->mtu, far->mtu);
	session->read_depth = MIN(near->read_depth, far->read_depth);
	session->timeout_ms = MAX(near->timeout_ms, far->timeout_ms);
	session->speed_ms = near->speed_ms;
	/* The peer's longest silence, and one more timeout to spare. */
	session->channel.patience_ms = 2 * session->timeout_ms +
				       session->speed_ms +
				       MAX(near->lifespan_ms, far->lifespan_ms);
}

static void exchange_hellos(struct session *session)
{
	struct hello *mine = &session->hellos[session->me];
	struct hello *theirs = &session->hellos[other_end(session->me)];

	convert_hello(mine);
	if (!exchange(&session->channel, MESSAGE_HELLO, mine, theirs,
		      sizeof(*mine)))
		fail("%s", session->channel.error);
	convert_hello(mine);
	convert_hello(theirs);
	check_limits(theirs);
}

void open_session(struct session *session, const struct options *options)
{
	int sock = meet_peer(options);
	struct sockaddr_in6 local = local_address(sock);
	struct sockaddr_in6 peer = peer_address(sock);

	session->me = options->has_peer ? NEAR : FAR;
	session->channel.sock = sock;
	session->channel.patience_ms = 2 * options->timeout_ms;
	open_device(&session->device, options, &local);
	write_hello(&session->hellos[session->me], &session->device, options);
	exchange_hellos(session);
	check_gid(session, &peer.sin6_addr, options->gid_index >= 0);
	settle_limits(session);
}
