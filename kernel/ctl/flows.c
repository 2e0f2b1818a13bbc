// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Dumps each QP for "sroce qp": its peer, rate, RTT, window and counters. */

#include "../transport/engine/runner.h"
#include "../transport/qp/congestion.h"
#include "flows.h"

static bool put_count(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, SROCE_A_PAD);
}

static bool put_peer(struct sk_buff *skb, const struct sroce_qp *qp)
{
	const struct sroce_path *path = &qp->flow.path;

	if (sroce_qp_is_datagram(qp) || qp->state < IB_QPS_RTR ||
	    !qp->mtu_shift)
		return false;
	return nla_put_u32(skb, SROCE_A_PEER_QPN, qp->attr.dest_qpn) ||
	       nla_put_in6_addr(skb, SROCE_A_SOURCE, &path->src) ||
	       nla_put_in6_addr(skb, SROCE_A_PEER, &path->dst) ||
	       nla_put_u32(skb, SROCE_A_SOURCE_PORT, path->udp_port) ||
	       nla_put_u32(skb, SROCE_A_MTU, sroce_qp_mtu(qp));
}

static bool put_agreement(struct sk_buff *skb, const struct sroce_qp *qp)
{
	bool agreed = qp->peer.heard || qp->peer.sacks;

	return sroce_qp_is_reliable(qp) &&
	       (nla_put_u8(skb, SROCE_A_EXTENSIONS, agreed) ||
		nla_put_u8(skb, SROCE_A_MULTIPATH,
			   agreed && qp->peer.multipath));
}

static bool put_qp(struct sk_buff *skb, const struct sroce_qp *qp)
{
	const struct sroce_congestion *c = &qp->congestion;

	lockdep_assert_held(&qp->lock);
	return nla_put_u32(skb, SROCE_A_QPN, qp->id.value) ||
	       nla_put_u8(skb, SROCE_A_QP_TYPE, qp->type) ||
	       nla_put_u8(skb, SROCE_A_QP_STATE, qp->state) ||
	       (qp->owner &&
		nla_put_u32(skb, SROCE_A_PID, pid_vnr(qp->owner))) ||
	       put_peer(skb, qp) || put_agreement(skb, qp) ||
	       nla_put_u8(skb, SROCE_A_BATCHING,
			  sroce_batching_is_refused(&qp->batching) ?
				  SROCE_BATCHING_OFF :
				  qp->batching.mode) ||
	       nla_put_u32(skb, SROCE_A_RATE_LIMIT, c->rate_limit) ||
	       nla_put_u32(skb, SROCE_A_SENDING_RATE,
			   sroce_congestion_sending_rate(qp)) ||
	       nla_put_u32(skb, SROCE_A_CC_RATE, c->rp.rate) ||
	       nla_put_u32(skb, SROCE_A_RTT, qp->req.rtt.srtt) ||
	       nla_put_u32(skb, SROCE_A_WINDOW,
			   sroce_qp_is_reliable(qp) ? qp->req.cwnd.size : 0) ||
	       put_count(skb, SROCE_A_SENT_BYTES, qp->flow.sent_bytes) ||
	       put_count(skb, SROCE_A_RCVD_BYTES, qp->rcvd_bytes) ||
	       put_count(skb, SROCE_A_RETRANSMISSIONS, qp->retransmissions) ||
	       put_count(skb, SROCE_A_CNPS_RECEIVED, c->cnps_received) ||
	       put_count(skb, SROCE_A_CNPS_SENT, c->cnps_sent);
}

static int dump_qp(struct sk_buff *skb, struct netlink_callback *cb,
		   struct sroce_device *dev, struct sroce_qp *qp)
{
	void *header = sroce_dump_begin(skb, cb, dev);
	bool failed;

	if (!header)
		return -EMSGSIZE;
	sroce_qp_lock(qp);
	failed = put_qp(skb, qp);
	sroce_qp_unlock_and_run(qp);
	return sroce_dump_end(skb, header, failed);
}

int sroce_dump_qps(struct sk_buff *skb, struct netlink_callback *cb,
		   struct sroce_device *dev, unsigned long *position)
{
	struct sroce_port *port = &dev->port;
	struct sroce_qp *qp;
	unsigned long index;
	int err = 0;

	mutex_lock(&port->qp_list_lock);
	xa_for_each_start(&port->qp_list, index, qp, *position) {
		err = dump_qp(skb, cb, dev, qp);
		if (err)
			break;
	}
	mutex_unlock(&port->qp_list_lock);
	*position = index;
	return err;
}
