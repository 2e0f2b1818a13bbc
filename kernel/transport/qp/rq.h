/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes WQEs from a QP's receive ring or from a shared one, and completes them. */
#ifndef SROCE_QP_RQ_H
#define SROCE_QP_RQ_H

#include "../../mem/cursor.h"
#include "qp.h"

/* The queue may take more than is asked for. */
int sroce_rq_init(struct sroce_recv_queue *rq, u32 max_wr, u32 max_sge);
void sroce_rq_destroy(struct sroce_recv_queue *rq);

/*
 * Sets what is not NULL, or nothing if the ring is too small for the entries
 * or the limit. @ring is swapped with the SRQ's.
 */
int sroce_srq_change(struct sroce_srq *srq, struct sroce_ring *ring,
		     const u32 *limit);

int sroce_receive_init(struct sroce_qp *qp, const struct ib_qp_init_attr *init);
/* Points an XRC target at an SRQ of its domain, or at nothing. */
bool sroce_receive_select_srq(struct sroce_qp *qp, u32 srqn);

/* Makes qp->receive held, unless no receive is posted. */
bool sroce_receive_take(struct sroce_qp *qp);

static inline void sroce_receive_seek(const struct sroce_receive *receive,
				      struct sroce_cursor *cursor, u32 offset)
{
	sroce_cursor_seek(cursor, receive->pd, receive->wqe->sge, offset,
			  IB_ACCESS_LOCAL_WRITE);
}

/* The caller has filled in all of @done that depends on the message. */
void sroce_receive_complete(struct sroce_qp *qp, struct sroce_completion *done,
			    bool solicited);
/* Returns false if there is no receive to complete. */
bool sroce_receive_fail(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_receive_flush(struct sroce_qp *qp);
void sroce_receive_reset(struct sroce_qp *qp);

#endif
