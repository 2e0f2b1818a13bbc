/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes WQEs from a QP's receive ring, and completes them. */
#ifndef SROCE_TRANSPORT_RECV_QUEUE_H
#define SROCE_TRANSPORT_RECV_QUEUE_H

#include "cq.h"

struct sroce_qp;

struct sroce_recv_queue {
	struct sroce_ring ring;
	u32 tail;
	u32 max_sge;
	spinlock_t post_lock; /* serialises kernel producers */
};

/* The private copy of the WQE that the next message goes to. */
struct sroce_receive {
	struct sroce_cq *cq;
	bool held;
	bool malformed;
	u32 capacity; /* in bytes, up to the longest message */
	struct sroce_recv_wqe *wqe;
};

/* Raises @max_wr and @max_sge to what the queue can really take. */
int sroce_rq_init(struct sroce_recv_queue *rq, u32 *max_wr, u32 *max_sge);
void sroce_rq_destroy(struct sroce_recv_queue *rq);

/* Makes qp->receive held, unless no receive is posted. */
bool sroce_receive_take(struct sroce_qp *qp);
/* The caller has filled in all of @done that depends on the message. */
void sroce_receive_complete(struct sroce_qp *qp, struct sroce_completion *done,
			    bool solicited);
void sroce_receive_fail(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_receive_flush(struct sroce_qp *qp);

#endif
