/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes WQEs from a QP's send ring, checks them, and completes them. */
#ifndef SROCE_QP_SQ_H
#define SROCE_QP_SQ_H

#include "pass.h"

/* Raises @cap to what the queue can really take. */
int sroce_sq_init(struct sroce_send_queue *sq, struct ib_qp_cap *cap);
void sroce_sq_destroy(struct sroce_send_queue *sq);
void sroce_sq_reset(struct sroce_send_queue *sq);

/* Copies and checks one more WQE. NULL if there is none. */
struct sroce_swqe *sroce_sq_fetch(struct sroce_pass *pass);
/* The WQE that takes @psn, which is in flight. */
struct sroce_swqe *sroce_sq_find(struct sroce_send_queue *sq, u32 psn);
/* Completes the oldest WQE, and any executed local operations behind it. */
void sroce_sq_complete(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_sq_flush(struct sroce_qp *qp);

#endif
