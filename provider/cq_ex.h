/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Extended completion queues. */
#ifndef SROCE_CQ_EX_H
#define SROCE_CQ_EX_H

#include <infiniband/verbs.h>

struct ibv_cq_ex *sroce_cq_create_ex(struct ibv_context *context,
				     struct ibv_cq_init_attr_ex *init);

#endif /* SROCE_CQ_EX_H */
