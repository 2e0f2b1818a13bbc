/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A batch holds packets of one length, and a shorter one ends it. Most messages
 * have a first packet with more headers than the rest, and a short last one. For
 * a peer that is sroce too, the shorter packets are padded, so that many
 * messages share a batch. That spends the wire to save the CPU, so it stops at
 * any sign that the wire is the limit.
 */
#ifndef SROCE_QP_PADDING_H
#define SROCE_QP_PADDING_H

#include "congestion.h"

/* A last packet is padded by at most this part of its message's length. */
#define SROCE_PADDING_PART 4

static inline bool sroce_padding_is_wanted(const struct sroce_qp *qp)
{
	return qp->peer.takes_padding && !qp->flow.turn.held &&
	       !qp->req.cwnd.plateau &&
	       !sroce_pacer_is_needed(&qp->req.cwnd, &qp->req.rtt) &&
	       !sroce_congestion_is_limited(qp);
}

/*
 * Sets the padding of a packet of a message of @length bytes, whose first packet
 * has @first_opcode. No packet grows beyond one that the path has to carry
 * anyway. @followed says whether any other packet is waiting behind this one.
 */
static inline void sroce_pad_packet(const struct sroce_pass *pass,
				    struct sroce_packet *pkt, u8 first_opcode,
				    u32 length, bool followed)
{
	u32 most = min(length / SROCE_PADDING_PART + SROCE_MAX_DATA_HEADER_LEN,
		       (u32)SROCE_MAX_PADDING);
	u32 mtu = sroce_qp_mtu(pass->qp), len, stride;

	pkt->padding = 0;
	if (!followed)
		return;
	len = sroce_packet_len(pkt);
	stride = sroce_tx_stride(&pass->tx);
	if (stride < len && length > mtu)
		stride = sroce_opcodes[first_opcode].header_len + mtu +
			 SROCE_ICRC_LEN;
	if (stride > len && stride - len <= most)
		pkt->padding = stride - len;
}

#endif
