/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The verbs that create, change and destroy queue pairs. */
#ifndef SROCE_QP_H
#define SROCE_QP_H

#include <infiniband/verbs.h>

struct ibv_qp *sroce_qp_create(struct ibv_pd *pd,
			       struct ibv_qp_init_attr *init);
struct ibv_qp *sroce_qp_create_ex(struct ibv_context *context,
				  struct ibv_qp_init_attr_ex *init);
struct ibv_qp *sroce_qp_open(struct ibv_context *context,
			     struct ibv_qp_open_attr *attr);
int sroce_qp_limit_rate(struct ibv_qp *ibv,
			struct ibv_qp_rate_limit_attr *limit);
int sroce_qp_query(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init);
int sroce_qp_query_order(struct ibv_qp *ibv, enum ibv_wr_opcode op,
			 uint32_t flags);
int sroce_qp_modify(struct ibv_qp *ibv, struct ibv_qp_attr *attr, int mask);
int sroce_qp_destroy(struct ibv_qp *ibv);

#endif /* SROCE_QP_H */
