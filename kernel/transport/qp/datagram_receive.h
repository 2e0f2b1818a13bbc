/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Fills and completes the receive that a datagram QP holds. */
#ifndef SROCE_QP_DATAGRAM_RECEIVE_H
#define SROCE_QP_DATAGRAM_RECEIVE_H

#include "../../net/rx.h"
#include "copy.h"
#include "rq.h"

static inline bool sroce_datagram_fits(const struct sroce_qp *qp,
				       const struct sroce_packet *pkt)
{
	return SROCE_GRH_LEN + pkt->payload_len <= qp->receive.capacity;
}

/* It fails as sroce_copy_from_packet() does, and likewise needs no @rx. */
static inline bool sroce_datagram_place(struct sroce_pass *pass,
					struct sroce_rx *rx,
					const u8 grh[SROCE_GRH_LEN], u32 len)
{
	sroce_receive_seek(&pass->qp->receive, &pass->cursor, 0);
	return sroce_copy_from_buffer(pass, grh, SROCE_GRH_LEN) &&
	       sroce_copy_from_packet(pass, rx, len);
}

static inline void sroce_datagram_complete(struct sroce_qp *qp,
					   const struct sroce_packet *pkt,
					   bool ipv6, u16 vlan_id)
{
	struct sroce_completion done = {
		.cqe.opcode = IB_WC_RECV,
		.cqe.byte_len = SROCE_GRH_LEN + pkt->payload_len,
		.cqe.src_qpn = pkt->src_qpn,
		.cqe.flags = SROCE_CQE_GRH,
		.cqe.header_type = ipv6 ? SROCE_HEADER_IPV6 : SROCE_HEADER_IPV4,
		.vlan_id = vlan_id,
		.network_type = ipv6 ? RDMA_NETWORK_IPV6 : RDMA_NETWORK_IPV4,
	};

	if (sroce_opcodes[pkt->opcode].traits & SROCE_HAS_IMM) {
		done.cqe.flags |= SROCE_CQE_WITH_IMM;
		done.cqe.imm = pkt->imm;
	}
	sroce_receive_complete(qp, &done, pkt->solicited);
}

#endif
