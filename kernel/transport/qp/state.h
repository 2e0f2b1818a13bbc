/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Empties a QP's queues as its state requires. For the holder of qp->lock. */
#ifndef SROCE_QP_STATE_H
#define SROCE_QP_STATE_H

#include "qp.h"

/* Enters the reset state, which forgets all WQEs and the connection. */
void sroce_qp_reset(struct sroce_qp *qp);
/* Completes the WQEs that the QP's state has failed, and raises its events. */
void sroce_qp_flush(struct sroce_qp *qp);
/* Ends the oldest send WQE with an error, and so the QP or its send queue. */
void sroce_qp_fail_oldest(struct sroce_qp *qp, enum ib_wc_status status);
/* Frees all that is kept to recover from loss. */
void sroce_qp_discard_recovery(struct sroce_qp *qp);

#endif
