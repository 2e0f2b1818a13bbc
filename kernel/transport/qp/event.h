/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a program sees of its QP. For the holder of qp->lock. */
#ifndef SROCE_QP_EVENT_H
#define SROCE_QP_EVENT_H

#include "qp.h"

/* Opens or closes the rings to suit. It flushes nothing and resets nothing. */
void sroce_qp_set_state(struct sroce_qp *qp, enum ib_qp_state state);
void sroce_qp_event(struct sroce_qp *qp, enum ib_event_type type);
/* A CQ that overruns fails the QP. */
void sroce_qp_complete(struct sroce_qp *qp, struct sroce_cq *cq,
		       struct sroce_completion *done, bool solicited);

#endif
