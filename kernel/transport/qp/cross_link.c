// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A QP knows its peer's port by a number, and looks that up for each copy. So it
 * holds nothing of the other link between two copies, and never delays its end.
 */

#include "cross_link.h"
#include "hello.h"
#include "lock.h"
#include "peer_pass.h"

/* Those that have ever allowed it. A number is not soon used again. */
static DEFINE_XARRAY_ALLOC1(ports);
static u32 next_number;

int sroce_cross_link_allow(struct sroce_port *port, bool allow)
{
	if (allow && !port->cross_link.number) {
		int err = xa_alloc_cyclic(&ports, &port->cross_link.number,
					  port, xa_limit_31b, &next_number,
					  GFP_KERNEL);

		if (err < 0) {
			port->cross_link.number = 0;
			return err;
		}
	}
	WRITE_ONCE(port->cross_link.allowed, allow);
	return 0;
}

void sroce_cross_link_forget(struct sroce_port *port)
{
	if (port->cross_link.number)
		xa_erase(&ports, port->cross_link.number);
}

/* Taking a link down cuts it off, as it would if packets were sent. */
static bool port_is_open(const struct sroce_port *port)
{
	return READ_ONCE(port->cross_link.allowed) && READ_ONCE(port->active);
}

struct sroce_port *sroce_cross_link_peer_port(const struct sroce_qp *qp)
{
	struct sroce_port *port = xa_load(&ports, qp->loopback.peer_port);

	lockdep_assert(rcu_read_lock_held());
	return port && port_is_open(port) && port_is_open(qp->port) ? port :
								      NULL;
}

void sroce_cross_link_start(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (!READ_ONCE(qp->port->cross_link.allowed))
		return;
	qp->loopback.searching = true;
	WRITE_ONCE(qp->loopback.enabled, true);
}

/* A QP that has had a packet has its peer on the network, and keeps to that. */
static bool is_undecided(const struct sroce_qp *qp)
{
	return qp->loopback.searching && !qp->resp.established &&
	       !qp->peer.heard;
}

static bool is_our_peer(const struct sroce_qp *other, const struct sroce_qp *qp)
{
	if (!sroce_peer_expects(other, qp))
		return false;
	/* It has found us first. */
	if (other->loopback.peer_port)
		return xa_load(&ports, other->loopback.peer_port) == qp->port;
	return is_undecided(other) && is_undecided(qp);
}

static void end_search(struct sroce_qp *qp, u32 peer_port)
{
	qp->loopback.searching = false;
	qp->loopback.peer_port = peer_port;
	WRITE_ONCE(qp->loopback.enabled, peer_port != 0);
	/* As within a device, the few packets that remain use no extensions. */
	if (peer_port)
		sroce_hello_start(qp);
}

bool sroce_cross_link_search(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp, *other;
	struct sroce_port *port;
	unsigned long number;
	bool found;

	lockdep_assert_held(&qp->lock);
	/* Another QP's runner may be waiting to change a key that we hold. */
	sroce_cursor_release(&pass->cursor);
	xa_for_each(&ports, number, port) {
		if (port == qp->port || !port_is_open(port) ||
		    !port_is_open(qp->port))
			continue;
		other = sroce_qp_find(port, qp->attr.dest_qpn);
		if (!other)
			continue;
		if (!sroce_qp_trylock_peer(qp, other))
			return false;
		found = is_our_peer(other, qp);
		sroce_qp_unlock_peer(qp, other);
		if (found) {
			end_search(qp, number);
			return true;
		}
	}
	end_search(qp, 0);
	return true;
}
