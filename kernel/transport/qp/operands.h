/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Puts what an atomic or a flush says, beyond its address, in its request. */
#ifndef SROCE_QP_OPERANDS_H
#define SROCE_QP_OPERANDS_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

#include "../../compat/compat.h"
#include "../../wire/packet.h"

static inline void sroce_set_operands(struct sroce_packet *pkt,
				      const struct sroce_send_wqe *wqe)
{
	switch (wqe->opcode) {
	case IB_WR_ATOMIC_CMP_AND_SWP:
		pkt->compare = wqe->rdma.compare_add;
		pkt->swap_add = wqe->rdma.swap;
		break;
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		pkt->swap_add = wqe->rdma.compare_add;
		break;
	case IB_WR_ATOMIC_WRITE:
		pkt->length = SROCE_ATOMIC_LEN;
		pkt->payload_len = SROCE_ATOMIC_LEN;
		/* For loopback, which has no payload to carry it. */
		pkt->swap_add = wqe->rdma.compare_add;
		break;
	case IB_WR_FLUSH:
		pkt->length = wqe->rdma.flush_length;
		pkt->flush_type = wqe->rdma.flush_type;
		pkt->flush_level = wqe->rdma.flush_level;
		break;
	}
}

#endif
