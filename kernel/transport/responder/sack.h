/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Selective acknowledgements, for a peer that has said HELLO. A SACK tells all
 * that is held behind a gap, so a lost one is made good by the next. It replaces
 * the ACK and the sequence NAK for as long as there is a gap.
 */
#ifndef SROCE_RESPONDER_SACK_H
#define SROCE_RESPONDER_SACK_H

#include "../qp/pass.h"

/* Before the request with @psn, which is beyond the ePSN, is kept. */
void sroce_sack_on_early(struct sroce_responder *resp,
			 const struct sroce_packet *pkt, u32 psn);
void sroce_sack_on_duplicate(struct sroce_responder *resp);
void sroce_sack_receive_poll(struct sroce_qp *qp, struct sroce_rx *rx,
			     const struct sroce_packet *pkt);

static inline bool sroce_sack_is_due(const struct sroce_qp *qp)
{
	return qp->resp.sack.due || (qp->resp.ack_due && qp->peer.heard &&
				     !sroce_ooo_is_empty(&qp->resp.ooo));
}

/* After all responses that may leave have left. It may send nothing. */
void sroce_sack_send(struct sroce_pass *pass);

#endif
