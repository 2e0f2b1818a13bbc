// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Rate control: answers ECN marks with CNPs, feeds CNPs to cc/dcqcn.c, and paces
 * the QP at the lowest of DCQCN's rate, its own limit and the link's. A QP that
 * has none of them reads no clock here, and starts no timer.
 */

#include <net/inet_ecn.h>

#include "congestion.h"

static struct sroce_dcqcn_input dcqcn_input(const struct sroce_qp *qp, u64 now)
{
	return (struct sroce_dcqcn_input){
		.params = &qp->port->cc,
		.now = now,
		.rtt = sroce_rtt_now(&qp->req.rtt, now),
		.min_rtt = qp->req.rtt.min_rtt,
		.packet = sroce_qp_mtu(qp) + SROCE_PACKET_OVERHEAD,
	};
}

static void trace_rate_change(const struct sroce_qp *qp, u32 old_rate)
{
	const struct sroce_dcqcn *rp = &qp->congestion.rp;

	if (rp->rate != old_rate)
		trace_sroce_rate(qp->port->link.ifindex, qp->id.value, rp->rate,
				 rp->target,
				 rp->alpha / (SROCE_ALPHA_ONE / SROCE_CC_ONE));
}

void sroce_congestion_marked(struct sroce_qp *qp,
			     const struct sroce_packet *pkt)
{
	const struct sroce_cc_params *params = &qp->port->cc;

	sroce_qp_count(qp, np_ecn_marked_roce_packets);
	/* Slowing the peer's data would do nothing for its ACKs. */
	if (!sroce_qp_is_reliable(qp) || pkt->info.operation == SROCE_OP_ACK)
		return;
	qp->congestion.cnp_due = params->np_enable;
	/* A responder knows no RTT to pace itself by, so ask it for less too. */
	if (pkt->info.traits & SROCE_IS_RESPONSE && params->rp_enable)
		sroce_cwnd_on_mark(&qp->req.cwnd, qp->req.una_psn,
				   qp->req.next_psn);
}

void sroce_congestion_overloaded(struct sroce_qp *qp,
				 const struct sroce_packet *pkt)
{
	if (pkt->info.operation == SROCE_OP_ACK || sroce_qp_is_datagram(qp))
		return;
	sroce_qp_count(qp, np_overload_packets);
	qp->congestion.cnp_due = qp->port->cc.np_enable;
}

/* As a ConnectX sends it: in a class of its own, from port 0. */
void sroce_congestion_send_cnp(struct sroce_pass *pass)
{
	static const u8 reserved[SROCE_CNP_LEN];
	struct sroce_qp *qp = pass->qp;
	const struct sroce_cc_params *params = &qp->port->cc;
	struct sroce_congestion *c = &qp->congestion;
	struct sroce_packet pkt = {
		.opcode = SROCE_CNP,
		.qpn = qp->attr.dest_qpn,
		.payload_len = sizeof(reserved),
	};
	u64 now = sroce_now();

	c->cnp_due = false;
	if (c->cnp_at &&
	    now - c->cnp_at < params->np_min_time_between_cnps * NSEC_PER_USEC)
		return;

	sroce_tx_init(&pass->tx, &qp->flow,
		      params->np_cnp_dscp << 2 | INET_ECN_ECT_0);
	pass->tx.notification = true;
	if (sroce_tx_start(&pass->tx, &pkt, SROCE_TX_CONTROL)) {
		sroce_tx_append(&pass->tx, reserved, sizeof(reserved));
		sroce_tx_finish(&pass->tx);
		sroce_qp_count(qp, np_cnp_sent);
		c->cnps_sent++;
		c->cnp_at = now;
	}
	sroce_tx_flush(&pass->tx);
}

void sroce_congestion_receive_cnp(struct sroce_qp *qp)
{
	struct sroce_dcqcn_input in = dcqcn_input(qp, sroce_now());
	struct sroce_congestion *c = &qp->congestion;
	u32 old_rate = c->rp.rate;

	/* Anybody may send to a datagram QP, so nobody may slow it down. */
	if (!in.params->rp_enable || sroce_qp_is_datagram(qp)) {
		sroce_qp_count(qp, rp_cnp_ignored);
		return;
	}
	sroce_qp_count(qp, rp_cnp_handled);
	c->cnps_received++;
	sroce_cwnd_on_cnp(&qp->req.cwnd);
	sroce_dcqcn_cnp(&c->rp, &in);
	trace_rate_change(qp, old_rate);
}

void sroce_congestion_set_rate_limit(struct sroce_qp *qp, u32 rate)
{
	qp->congestion.rate_limit = rate;
	sroce_congestion_restart_pacing(qp);
}

u8 sroce_congestion_traffic_class(const struct sroce_qp *qp)
{
	u8 class = qp->flow.path.traffic_class;

	if (!sroce_qp_is_reliable(qp) || !qp->port->cc.rp_enable)
		return class;
	return (class & ~INET_ECN_MASK) | INET_ECN_ECT_0;
}

static u32 qp_rate_limit(const struct sroce_qp *qp)
{
	const struct sroce_cc_params *params = &qp->port->cc;
	u32 rate = qp->congestion.rate_limit;

	if (!params->rp_enable)
		return rate;
	rate = min_not_zero(rate, qp->congestion.rp.rate);
	return min_not_zero(rate, params->rp_max_rate * 1000);
}

bool sroce_congestion_is_limited(const struct sroce_qp *qp)
{
	return qp_rate_limit(qp) || READ_ONCE(qp->port->rate_limit);
}

s32 sroce_congestion_allowance(struct sroce_qp *qp)
{
	u32 rate = min_not_zero(qp_rate_limit(qp),
				READ_ONCE(qp->port->rate_limit));

	if (!rate)
		return S32_MAX;
	return sroce_now() < qp->congestion.due ? 0 :
						  sroce_pacing_quantum(rate);
}

/* Each quantum books the link's time, so its QPs take turns. */
static u64 book_link_time(struct sroce_port *port, u64 now, u32 bytes, u32 rate)
{
	s64 due = atomic64_read(&port->due), next;

	do {
		next = sroce_pace(due, now, bytes, rate);
	} while (!atomic64_try_cmpxchg(&port->due, &due, next));
	return next;
}

void sroce_congestion_sent(struct sroce_qp *qp, u64 now, u32 bytes)
{
	u32 link_rate = READ_ONCE(qp->port->rate_limit);
	struct sroce_dcqcn_input in = dcqcn_input(qp, now);
	struct sroce_congestion *c = &qp->congestion;
	u32 old_rate = c->rp.rate, rate;

	sroce_dcqcn_sent(&c->rp, &in, bytes);
	trace_rate_change(qp, old_rate);

	rate = qp_rate_limit(qp);
	if (rate)
		c->due = sroce_pace(c->due, now, bytes, rate);
	if (link_rate)
		c->due = max(c->due,
			     book_link_time(qp->port, now, bytes, link_rate));
}

u32 sroce_congestion_sending_rate(const struct sroce_qp *qp)
{
	struct sroce_dcqcn_input in = dcqcn_input(qp, sroce_now());

	return sroce_dcqcn_sending_rate(&qp->congestion.rp, &in);
}
