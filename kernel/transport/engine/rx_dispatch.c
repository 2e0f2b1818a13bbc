// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes skbs from a QP's backlog, and hands each packet to its part. */

#include "../datagram.h"
#include "../qp/congestion.h"
#include "../qp/copy.h"
#include "../qp/hello.h"
#include "../requester/completer.h"
#include "../responder/busy.h"
#include "../responder/sack.h"
#include "../responder/sequence.h"
#include "rx_dispatch.h"

#define RECEIVE_BUDGET 256

/* An XRC QP is a requester or a responder, and not both. */
static bool has_service(const struct sroce_qp *qp,
			const struct sroce_packet *pkt, bool response)
{
	return (pkt->opcode & SROCE_SERVICE_MASK) == qp->service &&
	       (!pkt->padding || qp->peer.extensions) &&
	       qp->type != (response ? IB_QPT_XRC_TGT : IB_QPT_XRC_INI);
}

static bool has_extension(const struct sroce_qp *qp, u8 opcode)
{
	if (!qp->peer.extensions)
		return false;
	switch (opcode) {
	case SROCE_POLL:
		return qp->type != IB_QPT_XRC_INI;
	case SROCE_SACK:
		return qp->type != IB_QPT_XRC_TGT;
	case SROCE_RC_METERED_READ:
		return qp->type == IB_QPT_RC;
	case SROCE_XRC_METERED_READ:
		return qp->type == IB_QPT_XRC_TGT;
	default:
		return false;
	}
}

static bool is_from_peer(const struct sroce_qp *qp, struct sk_buff *skb)
{
	return sroce_skb_is_between(skb, &qp->flow.path.dst,
				    &qp->flow.path.src);
}

/* We are a full member, so the peer may be a limited one. */
static bool has_our_pkey(const struct sroce_packet *pkt)
{
	return (pkt->pkey | BIT(15)) == SROCE_DEFAULT_PKEY;
}

/* For one of another service. Returns whether it is a request all the same. */
static noinline bool dispatch_other_packet(struct sroce_qp *qp,
					   struct sroce_rx *rx,
					   const struct sroce_packet *pkt)
{
	if (pkt->opcode == SROCE_CNP)
		sroce_congestion_receive_cnp(qp);
	else if (pkt->qpn == SROCE_HELLO_QPN)
		sroce_hello_receive(qp, rx, pkt);
	else if (!has_extension(qp, pkt->opcode))
		sroce_qp_count(qp, wrong_service);
	else if (pkt->opcode == SROCE_POLL)
		sroce_sack_receive_poll(qp, rx, pkt);
	else if (pkt->opcode == SROCE_SACK)
		sroce_completer_receive_sack(qp, rx, pkt);
	else
		return true;
	return false;
}

static void dispatch_packet(struct sroce_pass *pass, struct sroce_rx *rx,
			    const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	bool response = pkt->info.traits & SROCE_IS_RESPONSE;

	if (!sroce_qp_can_receive(qp) || (qp->resp.failed && !response)) {
		sroce_qp_count(qp, wrong_qp_state);
		return;
	}
	if (!has_our_pkey(pkt)) {
		sroce_qp_count(qp, wrong_pkey);
		return;
	}
	if (unlikely(!has_service(qp, pkt, response)) &&
	    !dispatch_other_packet(qp, rx, pkt))
		return;

	if (unlikely(sroce_skb_cb(rx->skb)->marked))
		sroce_congestion_marked(qp, pkt);
	if (unlikely(sroce_skb_cb(rx->skb)->overload))
		sroce_congestion_overloaded(qp, pkt);
	if (sroce_qp_is_datagram(qp))
		sroce_datagram_receive(pass, rx, pkt);
	else if (response)
		sroce_completer_receive(pass, rx, pkt);
	else
		sroce_responder_receive(pass, rx, pkt);
}

static void dispatch_skb(struct sroce_pass *pass, struct sk_buff *skb)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_link *link = &qp->port->link;
	struct sroce_packet pkt;
	struct sroce_rx rx;

	if (!sroce_qp_is_datagram(qp) && sroce_qp_can_receive(qp) &&
	    !is_from_peer(qp, skb)) {
		sroce_count_add(link, wrong_peer, sroce_skb_cb(skb)->packets);
		kfree_skb(skb);
		return;
	}

	sroce_rx_open(&rx, link, skb);
	while (!sroce_qp_is_paging(qp) && sroce_rx_next(&rx, &pkt))
		dispatch_packet(pass, &rx, &pkt);
	sroce_rx_close(&rx);
	sroce_copy_flush_mmio(qp);

	if (sroce_qp_is_paging(qp)) {
		sroce_rx_keep_rest(&rx);
		sroce_backlog_put_back(&qp->backlog, skb);
	} else {
		consume_skb(skb);
	}
}

/* Returns whether the first one's turn had come. */
static bool dispatch_ooo_skb(struct sroce_pass *pass,
			     struct sroce_ooo_queue *ooo, const u32 *next,
			     u32 *packets)
{
	struct sk_buff *skb;

	if (likely(sroce_ooo_is_empty(ooo)))
		return false;
	skb = sroce_ooo_take(ooo, pass->qp->port, *next);
	if (!skb)
		return false;
	*packets += sroce_skb_cb(skb)->packets;
	dispatch_skb(pass, skb);
	/* Whatever is kept beyond this has waited long enough already. */
	if (sroce_psn_before(*next, sroce_ooo_first_psn(ooo, *next)))
		sroce_ooo_suspect_gap(ooo);
	return true;
}

/* After a page fault, the rest of an skb comes from the backlog again. */
static void count_received(struct sroce_qp *qp, struct sk_buff *skb)
{
	struct sroce_skb_cb *cb = sroce_skb_cb(skb);

	if (!cb->counted)
		qp->rcvd_bytes += sroce_skb_bytes(skb, cb);
	cb->counted = true;
}

bool sroce_rx_dispatch(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	u32 packets = 0, skbs = 0;

	lockdep_assert_held(&qp->lock);
	while (!sroce_qp_is_paging(qp)) {
		struct sk_buff *skb;

		if (packets >= RECEIVE_BUDGET || pass->overdue) {
			pass->unfinished = true;
			return false;
		}
		if (dispatch_ooo_skb(pass, &qp->resp.ooo, &qp->resp.epsn,
				     &packets) ||
		    dispatch_ooo_skb(pass, &qp->req.ooo, &qp->req.una_psn,
				     &packets))
			continue;
		skb = sroce_backlog_take(&qp->backlog);
		if (!skb) {
			sroce_backlog_note_pass(&qp->backlog, skbs);
			return true;
		}
		skbs++;
		count_received(qp, skb);
		packets += sroce_skb_cb(skb)->packets;
		dispatch_skb(pass, skb);
	}
	return false;
}

/*
 * An skb's first packet decides. GRO may have merged responses behind a request,
 * which are then dropped with it, and asked for again like any that are lost.
 */
static bool find_request(struct sroce_qp *qp, struct sk_buff *skb, u32 *psn)
{
	struct sroce_packet pkt;
	struct sroce_rx rx;
	bool found;

	sroce_rx_open(&rx, &qp->port->link, skb);
	found = is_from_peer(qp, skb) && sroce_rx_next(&rx, &pkt) &&
		has_our_pkey(&pkt) && !(pkt.info.traits & SROCE_IS_RESPONSE) &&
		(has_service(qp, &pkt, false) ||
		 (pkt.info.traits & SROCE_HAS_GRANT &&
		  has_extension(qp, pkt.opcode)));
	sroce_rx_close(&rx);
	if (found)
		*psn = sroce_psn_expand(pkt.psn, qp->resp.epsn);
	return found;
}

static bool note_request(struct sk_buff *skb, void *context)
{
	struct sroce_qp *qp = context;
	u32 psn;

	if (find_request(qp, skb, &psn))
		sroce_busy_begin(&qp->resp);
	return false;
}

static bool refuse_request(struct sk_buff *skb, void *context)
{
	struct sroce_qp *qp = context;
	u32 psn;

	if (!find_request(qp, skb, &psn))
		return false;
	sroce_busy_on_request(&qp->resp, psn);
	return true;
}

void sroce_rx_refuse(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (!sroce_qp_is_reliable(qp))
		return;
	if (sroce_busy_is_overdue(qp)) {
		sroce_backlog_filter(&qp->backlog, qp->port, refuse_request,
				     qp);
	} else if (!qp->resp.busy_since) {
		sroce_backlog_filter(&qp->backlog, qp->port, note_request, qp);
		if (qp->resp.busy_since)
			sroce_backlog_filter_anew(&qp->backlog);
	}
}
