// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A datagram is one packet, and is complete as soon as it has been built. */

#include <rdma/ib_mad.h>

#include "datagram.h"
#include "datagram_loopback.h"
#include "qp/copy.h"
#include "qp/datagram_receive.h"
#include "qp/event.h"
#include "qp/rq.h"
#include "qp/sq.h"
#include "qp/state.h"

/* A WQE whose Q_Key has this bit sends the QP's own. */
#define QKEY_FROM_QP BIT(31)

static const struct sroce_destination *
find_destination(struct sroce_qp *qp, const struct sroce_send_wqe *wqe)
{
	const struct sroce_destination *dest;
	struct sroce_id *id;

	/* A kernel consumer keeps its handle until the WQE completes. */
	if (!qp->user)
		return (void *)(uintptr_t)wqe->ud.ah;

	id = wqe->ud.ah <= SROCE_ID_MAX ?
		     sroce_id_find(&qp->port->destinations, wqe->ud.ah) :
		     NULL;
	if (!id)
		return NULL;
	dest = container_of(id, struct sroce_destination, id);
	return dest->pd == qp->pd ? dest : NULL;
}

static enum ib_wc_status address_datagram(struct sroce_pass *pass,
					  struct sroce_swqe *swqe,
					  const struct sroce_destination *dest)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	struct sroce_qp *qp = pass->qp;
	struct sroce_path path;

	if (!dest)
		return IB_WC_LOC_QP_OP_ERR;
	if (swqe->length > ib_mtu_enum_to_int(READ_ONCE(qp->port->active_mtu)))
		return IB_WC_LOC_LEN_ERR;

	path = dest->path;
	path.udp_port =
		rdma_get_udp_sport(path.flow_label, qp->id.value, wqe->ud.qpn);
	if (memcmp(&path, &qp->flow.path, sizeof(path))) {
		sroce_tx_flush(&pass->tx);
		sroce_flow_set_path(&qp->flow, &path);
		sroce_tx_init(&pass->tx, &qp->flow, path.traffic_class);
	}
	return IB_WC_SUCCESS;
}

static void describe_datagram(struct sroce_packet *pkt,
			      const struct sroce_qp *qp,
			      struct sroce_swqe *swqe)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	*pkt = (struct sroce_packet){
		.opcode = SROCE_SERVICE_UD |
			  swqe->verb->packet_opcodes[SROCE_ONLY],
		.solicited = wqe->flags & SROCE_SEND_SOLICITED,
		.qpn = wqe->ud.qpn,
		.psn = qp->req.next_psn,
		.payload_len = swqe->length,
		.qkey = wqe->ud.qkey & QKEY_FROM_QP ? qp->attr.qkey :
						      wqe->ud.qkey,
		.src_qpn = qp->id.value,
		.imm = wqe->imm,
	};
}

static bool send_as_packet(struct sroce_pass *pass, struct sroce_swqe *swqe,
			   const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	bool batch = qp->batching.mode == SROCE_BATCHING_ON;

	if (!sroce_pass_start_packet(pass, pkt,
				     batch ? SROCE_TX_BATCHED : SROCE_TX_PLAIN))
		return false;
	sroce_copy_seek_swqe(pass, swqe, 0);
	if (sroce_copy_from_swqe(pass, swqe, 0, swqe->length)) {
		sroce_tx_finish(&pass->tx);
		qp->req.next_psn++;
	} else if (!sroce_qp_is_paging(qp)) {
		swqe->status = IB_WC_LOC_PROT_ERR;
	}
	return !sroce_qp_is_paging(qp);
}

/* Returns false if the datagram has to wait, or the QP has failed. */
static bool send_datagram(struct sroce_pass *pass, struct sroce_swqe *swqe)
{
	struct sroce_qp *qp = pass->qp;
	const struct sroce_destination *dest =
		find_destination(qp, sroce_swqe_wqe(swqe));
	struct sroce_packet pkt;

	swqe->status = address_datagram(pass, swqe, dest);
	if (swqe->status != IB_WC_SUCCESS)
		return true;
	describe_datagram(&pkt, qp, swqe);
	if (dest->local) {
		switch (sroce_datagram_loop(pass, swqe, &pkt)) {
		case SROCE_DATAGRAM_DELIVERED:
			qp->req.next_psn++;
			/* One to the QP itself may have failed and flushed it. */
			return sroce_qp_can_send(qp);
		case SROCE_DATAGRAM_LATER:
			return false;
		case SROCE_DATAGRAM_REFUSED:
			break;
		}
	}
	return send_as_packet(pass, swqe, &pkt);
}

void sroce_datagram_send(struct sroce_pass *pass)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_send_queue *sq = &qp->sq;

	lockdep_assert_held(&qp->lock);
	qp->loopback.refused = false;
	while (sroce_qp_can_send(qp) &&
	       (sq->oldest != sq->fetched || sroce_sq_fetch(pass))) {
		struct sroce_swqe *swqe = sroce_sq_swqe(sq, sq->oldest);

		if (swqe->status == IB_WC_SUCCESS && !send_datagram(pass, swqe))
			return;

		if (swqe->status == IB_WC_SUCCESS)
			sroce_sq_complete(qp, IB_WC_SUCCESS);
		else
			sroce_qp_fail_oldest(qp, swqe->status);
	}
}

static enum ib_wc_status place_datagram(struct sroce_pass *pass,
					struct sroce_rx *rx, u32 len)
{
	u8 grh[SROCE_GRH_LEN];

	if (pass->qp->receive.malformed)
		return IB_WC_LOC_QP_OP_ERR;
	sroce_rx_grh(rx, grh);
	return sroce_datagram_place(pass, rx, grh, len) ? IB_WC_SUCCESS :
							  IB_WC_LOC_PROT_ERR;
}

static void deliver_datagram(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt)
{
	enum ib_wc_status status = place_datagram(pass, rx, pkt->payload_len);
	const struct sroce_skb_cb *cb = sroce_skb_cb(rx->skb);

	if (sroce_qp_is_paging(pass->qp))
		return;
	if (status != IB_WC_SUCCESS) {
		sroce_qp_set_state(pass->qp, IB_QPS_ERR);
		sroce_receive_fail(pass->qp, status);
		return;
	}
	sroce_datagram_complete(pass->qp, pkt, cb->ipv6, cb->vlan_id);
}

/* Anybody may send to a datagram QP, so no packet may cause it an error. */
void sroce_datagram_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			    const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;

	lockdep_assert_held(&qp->lock);
	if (pkt->info.operation != SROCE_OP_SEND)
		sroce_qp_count(qp, invalid_requests);
	else if (pkt->qkey != qp->attr.qkey)
		sroce_qp_count(qp, wrong_qkey);
	else if (qp->type == IB_QPT_GSI && pkt->payload_len != IB_MGMT_MAD_SIZE)
		sroce_qp_count(qp, datagram_length_errors);
	else if (!sroce_receive_take(qp))
		sroce_qp_count(qp, out_of_buffer);
	else if (!qp->receive.malformed && !sroce_datagram_fits(qp, pkt))
		sroce_qp_count(qp, datagram_length_errors);
	else
		deliver_datagram(pass, rx, pkt);
}
