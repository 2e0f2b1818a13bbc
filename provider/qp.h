/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queue pairs: their two rings, and what may be posted to each. */
#ifndef SROCE_QP_H
#define SROCE_QP_H

#include "abi/objects.h"
#include "ring.h"
#include "util.h"

struct sroce_sq {
	struct sroce_ring ring;
	uint32_t max_sge;
	uint32_t max_inline;
	uint32_t opcodes; /* a bit for each enum ibv_wr_opcode allowed */
};

struct sroce_rq {
	struct sroce_ring ring;
	uint32_t max_sge;
};

struct sroce_qp {
	struct sroce_lib_qp lib;
	struct sroce_sq sq;
	struct sroce_rq rq;
};

static inline struct sroce_qp *to_sroce_qp(struct ibv_qp *ibv)
{
	return container_of(ibv, struct sroce_qp, lib.ibv);
}

struct ibv_qp *sroce_qp_create(struct ibv_pd *pd,
			       struct ibv_qp_init_attr *init);
int sroce_qp_query(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init);
int sroce_qp_modify(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask);
int sroce_qp_destroy(struct ibv_qp *ibv);

#endif /* SROCE_QP_H */
