/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues. */
#ifndef SROCE_CQ_H
#define SROCE_CQ_H

#include <infiniband/verbs.h>

struct ibv_cq *sroce_cq_create(struct ibv_context *context, int entries,
			       struct ibv_comp_channel *channel, int vector);
int sroce_cq_destroy(struct ibv_cq *ibv);
int sroce_cq_poll(struct ibv_cq *ibv, int room, struct ibv_wc *wc);
int sroce_cq_arm(struct ibv_cq *ibv, int solicited_only);
void sroce_cq_purge(struct ibv_cq *ibv, uint32_t qpn);

#endif /* SROCE_CQ_H */
