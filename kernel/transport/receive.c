// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes runs of packets from a QP's inbox, and hands each packet to its part. */

#include "copy.h"
#include "datagram.h"
#include "runner.h"

#define RECEIVE_BUDGET 256

/* An XRC QP is a requester or a responder, and not both. */
static bool has_service(const struct sroce_qp *qp, u8 opcode, bool response)
{
	return (opcode & SROCE_SERVICE_MASK) == qp->service &&
	       qp->type != (response ? IB_QPT_XRC_TGT : IB_QPT_XRC_INI);
}

static void receive_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			   const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	bool response = pkt->info.traits & SROCE_IS_RESPONSE;

	if (!sroce_qp_can_receive(qp) || (qp->resp.failed && !response)) {
		sroce_qp_count(qp, wrong_qp_state);
		return;
	}
	/* We are a full member, so the peer may be a limited one. */
	if ((pkt->pkey | BIT(15)) != SROCE_DEFAULT_PKEY) {
		sroce_qp_count(qp, wrong_pkey);
		return;
	}
	if (unlikely(!has_service(qp, pkt->opcode, response))) {
		if (pkt->opcode == SROCE_CNP)
			sroce_congestion_receive_cnp(qp);
		else
			sroce_qp_count(qp, wrong_service);
		return;
	}

	if (unlikely(sroce_run(rx->skb)->marked))
		sroce_congestion_marked(qp, pkt);
	if (sroce_qp_is_datagram(qp))
		sroce_datagram_receive(pass, rx, pkt);
	else if (response)
		sroce_acks_receive(pass, rx, pkt);
	else
		sroce_responder_receive(pass, rx, pkt);
}

static void receive_run(struct sroce_pass *pass, struct sk_buff *skb)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_link *link = &qp->port->link;
	struct sroce_packet pkt;
	struct sroce_rx rx;

	if (!sroce_qp_is_datagram(qp) && sroce_qp_can_receive(qp) &&
	    !sroce_run_is_between(skb, &qp->flow.path.dst,
				  &qp->flow.path.src)) {
		sroce_count_add(link, wrong_peer, sroce_run(skb)->packets);
		kfree_skb(skb);
		return;
	}

	sroce_rx_open(&rx, link, skb);
	while (!sroce_qp_is_paging(qp) && sroce_rx_next(&rx, &pkt))
		receive_packet(pass, &rx, &pkt);
	sroce_rx_close(&rx);
	sroce_copy_settle(qp);

	if (sroce_qp_is_paging(qp)) {
		sroce_rx_keep_rest(&rx);
		sroce_inbox_put_back(&qp->inbox, skb);
	} else {
		consume_skb(skb);
	}
}

/* Returns whether a kept run's turn had come. */
static bool receive_kept(struct sroce_pass *pass, struct sroce_early *early,
			 const u32 *next, u32 *packets)
{
	struct sk_buff *skb;

	if (likely(!sroce_early_any(early)))
		return false;
	skb = sroce_early_take(early, pass->qp->port, *next);
	if (!skb)
		return false;
	*packets += sroce_run(skb)->packets;
	receive_run(pass, skb);
	/* Whatever is kept beyond this has waited long enough already. */
	if (sroce_psn_before(*next, sroce_early_first(early, *next)))
		sroce_gap_suspect(early);
	return true;
}

bool sroce_receive_step(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	u32 packets = 0;

	lockdep_assert_held(&qp->lock);
	while (!sroce_qp_is_paging(qp)) {
		struct sk_buff *skb;

		if (packets >= RECEIVE_BUDGET) {
			pass->unfinished = true;
			return false;
		}
		if (receive_kept(pass, &qp->resp.early, &qp->resp.expected,
				 &packets) ||
		    receive_kept(pass, &qp->req.early, &qp->req.acked,
				 &packets))
			continue;
		skb = sroce_inbox_take(&qp->inbox);
		if (!skb)
			return true;
		packets += sroce_run(skb)->packets;
		receive_run(pass, skb);
	}
	return false;
}
