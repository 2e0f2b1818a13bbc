/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion queues' verbs, and what QPs need of them. */
#ifndef SROCE_VERBS_CQ_H
#define SROCE_VERBS_CQ_H

#include "../transport/qp/cq.h"

/* Voids a kernel QP's unpolled completions, which point to it. */
void sroce_cq_forget(struct sroce_cq *cq, const struct ib_qp *qp);

extern const struct ib_device_ops sroce_cq_ops;

#endif
