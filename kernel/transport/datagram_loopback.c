// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies a datagram into its receive, behind the header that it would have had. */

#include <net/ip.h>

#include "../net/namespace.h"
#include "datagram_loopback.h"
#include "qp/congestion.h"
#include "qp/datagram_receive.h"
#include "qp/lock.h"
#include "qp/peer_pass.h"

static void put_ipv6_grh(u8 grh[SROCE_GRH_LEN], const struct sroce_path *path,
			 u32 udp_len)
{
	struct ipv6hdr ip = {
		.payload_len = htons(udp_len),
		.nexthdr = IPPROTO_UDP,
		.hop_limit = path->hop_limit ?: IPV6_DEFAULT_HOPLIMIT,
	};

	ip6_flow_hdr(&ip, path->traffic_class, htonl(path->flow_label));
	ip.saddr = path->src;
	ip.daddr = path->dst;
	memcpy(grh, &ip, sizeof(ip));
}

/* As in sroce_rx_grh(), the header takes the last 20 bytes. */
static void put_ipv4_grh(u8 grh[SROCE_GRH_LEN], const struct sroce_path *path,
			 u32 udp_len)
{
	struct iphdr ip = {
		.version = 4,
		.ihl = sizeof(ip) / 4,
		.tos = path->traffic_class,
		.tot_len = htons(sizeof(ip) + udp_len),
		.frag_off = htons(IP_DF),
		.ttl = path->hop_limit ?: IPDEFTTL,
		.protocol = IPPROTO_UDP,
	};

	ip.saddr = path->src.s6_addr32[3];
	ip.daddr = path->dst.s6_addr32[3];
	ip_send_check(&ip);
	memset(grh, 0, SROCE_GRH_LEN - sizeof(ip));
	memcpy(grh + SROCE_GRH_LEN - sizeof(ip), &ip, sizeof(ip));
}

/* If so, @peer holds a receive for it, and has no earlier packet to handle. */
static bool peer_accepts(struct sroce_qp *peer, const struct sroce_packet *pkt)
{
	lockdep_assert_held(&peer->lock);
	return !peer->dead && sroce_qp_can_receive(peer) &&
	       !sroce_qp_is_paging(peer) &&
	       skb_queue_empty_lockless(&peer->backlog.skbs) &&
	       pkt->qkey == peer->attr.qkey && sroce_receive_take(peer) &&
	       !peer->receive.malformed && sroce_datagram_fits(peer, pkt);
}

static bool deliver_to_peer(struct sroce_pass *pass, struct sroce_qp *peer,
			    struct sroce_swqe *swqe,
			    const struct sroce_packet *pkt, u16 vlan_id)
{
	const struct sroce_path *path = &pass->qp->flow.path;
	u32 udp_len = sizeof(struct udphdr) + sroce_packet_len(pkt);
	bool ipv6 = sroce_path_is_ipv6(path), placed;
	struct sroce_peer_pass theirs;
	u8 grh[SROCE_GRH_LEN];

	if (ipv6)
		put_ipv6_grh(grh, path, udp_len);
	else
		put_ipv4_grh(grh, path, udp_len);
	/* One receiver's page must not hold up what we send to others. */
	sroce_peer_pass_begin(&theirs, pass, peer, &peer->fault, swqe, 0,
			      swqe->length);
	placed = sroce_datagram_place(&theirs.pass, NULL, grh, swqe->length);
	if (placed) {
		sroce_qp_count_copy(pass->qp, peer, swqe->length);
		sroce_datagram_complete(peer, pkt, ipv6, vlan_id);
	}
	sroce_peer_pass_end(&theirs);
	return placed;
}

/* Without budget, it is the attempt to send a packet that ends the pass. */
static bool may_loop(const struct sroce_pass *pass)
{
	const struct sroce_qp *qp = pass->qp;

	return qp->type == IB_QPT_UD && !qp->loopback.refused && pass->budget &&
	       READ_ONCE(qp->port->link.same_host) &&
	       !sroce_congestion_is_limited(qp);
}

enum sroce_datagram_result sroce_datagram_loop(struct sroce_pass *pass,
					       struct sroce_swqe *swqe,
					       const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp, *peer;
	const struct sroce_local_address *local;
	bool done;

	lockdep_assert_held(&qp->lock);
	if (!may_loop(pass))
		return SROCE_DATAGRAM_REFUSED;
	/* The address may have moved since its handle was made. */
	local = sroce_address_of_sender(&qp->port->link, &qp->flow.path);
	peer = sroce_qp_find(qp->port, pkt->qpn);
	if (!local || !peer || peer->type != IB_QPT_UD)
		return SROCE_DATAGRAM_REFUSED;

	/* The peer's runner may be waiting to change a key that we hold. */
	sroce_cursor_release(&pass->cursor);
	if (!sroce_qp_trylock_peer(qp, peer)) {
		pass->unfinished = true;
		return SROCE_DATAGRAM_LATER;
	}
	done = peer_accepts(peer, pkt) &&
	       deliver_to_peer(pass, peer, swqe, pkt, local->vlan_id);
	sroce_qp_unlock_peer(qp, peer);

	if (sroce_qp_is_paging(qp))
		return SROCE_DATAGRAM_LATER;
	/* The rest of this pass's datagrams would overtake the packet. */
	qp->loopback.refused = !done;
	if (!done)
		return SROCE_DATAGRAM_REFUSED;
	sroce_pass_spend(pass);
	sroce_count_add(&qp->port->link, same_host_bytes, swqe->length);
	return SROCE_DATAGRAM_DELIVERED;
}
