/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A queue pair's two rings, and what may be posted to each. */
#ifndef SROCE_QUEUES_H
#define SROCE_QUEUES_H

#include "abi/objects.h"
#include "ring.h"
#include "util.h"

/* Sets of enum ibv_wr_opcode. Not every release has names for the last two. */
#define SROCE_DATAGRAMS (BIT(IBV_WR_SEND) | BIT(IBV_WR_SEND_WITH_IMM))
#define SROCE_WRITES (BIT(IBV_WR_RDMA_WRITE) | BIT(IBV_WR_RDMA_WRITE_WITH_IMM))
#define SROCE_MESSAGES \
	(SROCE_DATAGRAMS | SROCE_WRITES | BIT(IBV_WR_SEND_WITH_INV))
#define SROCE_LOCAL_WORK (BIT(IBV_WR_LOCAL_INV) | BIT(IBV_WR_BIND_MW))
/* The headers of the older releases lack these. */
#define SROCE_FLUSH_RANGE 0
#define SROCE_WR_FLUSH 14
#define SROCE_WR_ATOMIC_WRITE 15

struct sroce_sq {
	struct sroce_ring ring;
	uint32_t max_sge;
	uint32_t max_inline;
	uint32_t opcodes; /* a bit for each enum ibv_wr_opcode allowed */

	/* From ibv_wr_start() on, under the ring's lock. */
	struct sroce_send_wqe *building; /* NULL after an error */
	uint32_t head;
	int error;
};

struct sroce_rq {
	struct sroce_ring ring;
	uint32_t max_sge;
};

struct sroce_qp {
	struct sroce_lib_qp lib;
	struct sroce_sq sq;
	struct sroce_rq rq;
	bool receives; /* into its own queue */
};

static inline struct sroce_qp *to_sroce_qp(struct ibv_qp *ibv)
{
	return container_of(ibv, struct sroce_qp, lib.ibv);
}

#endif /* SROCE_QUEUES_H */
