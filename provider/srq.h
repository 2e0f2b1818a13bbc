/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues and XRC domains. */
#ifndef SROCE_SRQ_H
#define SROCE_SRQ_H

#include "queues.h"

struct sroce_srq {
	struct sroce_lib_srq lib;
	struct sroce_rq rq;
};

static inline struct sroce_srq *to_sroce_srq(struct ibv_srq *ibv)
{
	return container_of(ibv, struct sroce_srq, lib.ibv);
}

struct ibv_xrcd *sroce_xrcd_open(struct ibv_context *context,
				 struct ibv_xrcd_init_attr *init);
int sroce_xrcd_close(struct ibv_xrcd *ibv);

struct ibv_srq *sroce_srq_create(struct ibv_pd *pd,
				 struct ibv_srq_init_attr *init);
struct ibv_srq *sroce_srq_create_ex(struct ibv_context *context,
				    struct ibv_srq_init_attr_ex *init);
int sroce_srq_number(struct ibv_srq *ibv, uint32_t *number);
int sroce_srq_modify(struct ibv_srq *ibv, struct ibv_srq_attr *attr, int mask);
int sroce_srq_query(struct ibv_srq *ibv, struct ibv_srq_attr *attr);
int sroce_srq_destroy(struct ibv_srq *ibv);

#endif /* SROCE_SRQ_H */
