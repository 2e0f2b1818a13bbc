/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The core's view of a QP. */
#ifndef SROCE_VERBS_QP_H
#define SROCE_VERBS_QP_H

#include "../transport/engine/runner.h"
#include "device.h"

struct sroce_verbs_qp {
	struct ib_qp ibqp;
	struct sroce_qp *qp;
	/* As they were set, for queries. Under qp->lock. */
	struct rdma_ah_attr ah_attr;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

static inline struct sroce_verbs_qp *to_verbs_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct sroce_verbs_qp, ibqp);
}

/* For a QP that has been reset or is being destroyed. */
void sroce_qp_forget_completions(struct ib_qp *ibqp);

extern const struct ib_device_ops sroce_qp_ops;

#endif
