// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Joins the NIC to its host's links. It has no queue: it builds a packet when
 * the line is free, for each QP in turn.
 */

#include <net/inet_ecn.h>
#include <net/ipv6.h>

#include "../vnet/frame.h"
#include "../vnet/host.h"
#include "qp.h"

#define FIRST_SOURCE_PORT 0xc000
/* DCQCN needs a rate to cut, even where the link has no limit. */
#define UNLIMITED_MBPS 100000

u32 nic_line_mbps(const struct nic *nic)
{
	return nic->host->uplink->shape.mbps ?: UNLIMITED_MBPS;
}

static u64 cable_delay(const struct vnet_host *host)
{
	return host->uplink->shape.delay_ns + host->downlink->shape.delay_ns;
}

u64 nic_least_rtt(const struct nic_qp *qp)
{
	return cable_delay(qp->nic->host) + cable_delay(qp->connection.peer);
}

void nic_find_path(struct nic_qp *qp)
{
	const struct nic_connection *connection = &qp->connection;

	vnet_host_address(qp->nic->host, connection->ipv6, &qp->path.source);
	vnet_host_address(connection->peer, connection->ipv6,
			  &qp->path.destination);
	qp->path.source_port = FIRST_SOURCE_PORT | vnet_random(U16_MAX);
}

static bool next_of_qp(struct nic_qp *qp, struct nic_packet *pkt)
{
	if (qp->failed)
		return false;
	if (nic_dcqcn_next(qp, pkt))
		return true;
	qp->requester_first = !qp->requester_first;
	if (qp->requester_first)
		return nic_requester_next(qp, pkt) || nic_reply_next(qp, pkt);
	return nic_reply_next(qp, pkt) || nic_requester_next(qp, pkt);
}

static void send_packet(struct nic_qp *qp, struct nic_packet *pkt)
{
	struct nic *nic = qp->nic;
	struct sk_buff *skb;

	pkt->dest_qp = qp->connection.dest_qp;
	skb = nic_packet_build(pkt, &qp->path, nic->ip_id++);
	KUNIT_ASSERT_NOT_NULL(vnet.test, skb);
	if (pkt->opcode != NIC_ACKNOWLEDGE && pkt->opcode != NIC_CNP)
		nic_dcqcn_charge(qp, ETH_HLEN + skb->len);
	vnet_link_send(nic->host->uplink, skb);
}

static void transmit(struct vnet_event *event)
{
	struct nic *nic = container_of(event, struct nic, transmit);
	struct nic_packet pkt = {};
	struct nic_qp *qp;

	list_for_each_entry(qp, &nic->qps, list) {
		if (!next_of_qp(qp, &pkt))
			continue;
		send_packet(qp, &pkt);
		list_move_tail(&qp->list, &nic->qps);
		vnet_event_set(event,
			       vnet_link_drained_at(nic->host->uplink, 0));
		return;
	}
}

/* While the line is busy the event is pending, and stays as it is. */
void nic_wake(struct nic *nic)
{
	vnet_event_queue(&nic->transmit, 0);
}

static void forbid(struct nic *nic, const struct nic_packet *pkt,
		   const char *rule)
{
	char violation[128];

	if (nic->counters.forbidden_packets++)
		return;
	snprintf(violation, sizeof(violation),
		 "that %s (opcode %#04x, PSN %llu)", rule, pkt->opcode,
		 pkt->psn & NIC_24_BITS);
	if (nic->report)
		nic->report(nic->context, violation);
	else
		KUNIT_FAIL(vnet.test, "the NIC expected %s", violation);
}

static struct nic_qp *find_qp(struct nic *nic, const struct nic_packet *pkt,
			      const struct nic_path *path)
{
	struct nic_qp *qp;

	list_for_each_entry(qp, &nic->qps, list)
		if (qp->number == pkt->dest_qp &&
		    ipv6_addr_equal(&path->source, &qp->path.destination) &&
		    ipv6_addr_equal(&path->destination, &qp->path.source))
			return qp;
	return NULL;
}

/* Half of the 24-bit space is behind what is expected, and half is ahead. */
static void widen_psn(const struct nic_qp *qp, struct nic_packet *pkt)
{
	u64 expected = nic_packet_is(pkt, NIC_IS_RESPONSE) ?
			       qp->req.unacked_psn :
			       qp->resp.expected_psn;

	pkt->psn = expected + sign_extend32(pkt->psn - expected, 23);
}

static bool is_marked(const struct sk_buff *skb)
{
	return INET_ECN_is_ce(frame_is_ipv6(skb) ?
				      ipv6_get_dsfield(ipv6_hdr(skb)) :
				      ip_hdr(skb)->tos);
}

static void deliver(struct nic_qp *qp, const struct nic_packet *pkt,
		    bool marked)
{
	if (pkt->opcode == NIC_CNP) {
		nic_dcqcn_notified(qp);
		return;
	}
	if (marked && pkt->opcode != NIC_ACKNOWLEDGE)
		nic_dcqcn_marked(qp);
	if (nic_packet_is(pkt, NIC_IS_RESPONSE))
		nic_requester_receive(qp, pkt);
	else
		nic_responder_receive(qp, pkt);
	nic_wake(qp->nic);
}

/* Returns the rule that the packet breaks, or NULL. */
static const char *receive_packet(struct nic *nic, const struct sk_buff *skb,
				  struct nic_packet *pkt)
{
	struct nic_path path;
	const char *rule;
	struct nic_qp *qp;

	rule = nic_packet_parse(skb, pkt, &path);
	if (rule)
		return rule;
	/* A RoCEv2 port has no QP 0, and drops its packets in silence (CA17-33). */
	if (!pkt->dest_qp) {
		nic->counters.qp0_packets++;
		return NULL;
	}
	qp = find_qp(nic, pkt, &path);
	if (!qp)
		return "a packet is for a QP that is connected to its sender";
	widen_psn(qp, pkt);
	rule = nic_rules_check(qp, pkt);
	if (rule || qp->failed)
		return rule;
	if (nic->quirks.refuses_checksums && udp_hdr(skb)->check)
		nic->counters.refused_checksums++;
	else
		deliver(qp, pkt, is_marked(skb));
	return NULL;
}

static void receive_segment(struct nic *nic, struct sk_buff *skb)
{
	struct nic_packet pkt;
	const char *rule;

	KUNIT_ASSERT_NOT_NULL(vnet.test, skb);
	/* The sender's IP layer would have, but the virtual network has none. */
	nic_packet_set_lengths(skb);
	rule = receive_packet(nic, skb, &pkt);
	if (rule)
		forbid(nic, &pkt, rule);
	consume_skb(skb);
}

/* The wire has no batches: each packet has its own lengths and IPv4 ID. */
void nic_receive(struct nic *nic, struct sk_buff *skb)
{
	if (!skb_is_nonlinear(skb) && !skb_is_gso(skb)) {
		receive_segment(nic, skb);
		return;
	}
	for (u32 i = 0; i < frame_count(skb); i++)
		receive_segment(nic, frame_segment(skb, i));
	consume_skb(skb);
}

struct vnet_host *nic_add_host(const struct vnet_shape *uplink,
			       const struct vnet_shape *downlink)
{
	struct vnet_host *host = vnet_add_bare_host(uplink, downlink);
	struct nic *nic = vnet_alloc(sizeof(*nic), NULL);

	nic->host = host;
	nic->ip_id = vnet_random(U16_MAX);
	INIT_LIST_HEAD(&nic->qps);
	vnet_event_init(&nic->transmit, transmit);
	host->rnic = nic;
	return host;
}
