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

/*
 * A fast sroce_sq_fetch(), for one that is pending. @model is a good SEND or
 * WRITE, inline or of one element. Copies the WQE, and returns it if it differs
 * from @model only in being signaled, and in addresses and keys, which are not
 * checked. It counts as fetched once sq->fetched has been moved past it.
 */
static __always_inline struct sroce_swqe *
sroce_sq_copy_like(struct sroce_send_queue *sq, struct sroce_swqe *model)
{
	const struct sroce_send_wqe *shared =
		sroce_ring_entry(&sq->ring, sq->fetched);
	const struct sroce_send_wqe *like = sroce_swqe_wqe(model);
	struct sroce_swqe *swqe = sroce_sq_swqe(sq, sq->fetched);
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	memcpy(wqe, shared, sizeof(*wqe));
	if (like->flags & SROCE_SEND_INLINE)
		memcpy(wqe->sge, shared->sge, like->count);
	else
		wqe->sge[0] = shared->sge[0];
	/* From here on the compiler must read the copy. */
	barrier();
	if (wqe->opcode != like->opcode || wqe->count != like->count ||
	    (wqe->flags ^ like->flags) & ~SROCE_SEND_SIGNALED ||
	    wqe->reserved0 ||
	    (!(like->flags & SROCE_SEND_INLINE) &&
	     wqe->sge[0].length != model->length))
		return NULL;
	*swqe = *model;
	return swqe;
}

/* The WQE that takes @psn, which is in flight. */
struct sroce_swqe *sroce_sq_find(struct sroce_send_queue *sq, u32 psn);
/* Completes the oldest WQE, and any executed local operations behind it. */
void sroce_sq_complete(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_sq_flush(struct sroce_qp *qp);

#endif
