/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The QP's lock, as those use it who may not wait for it or run the QP.
 *
 * The transport's locks nest in this order. All are taken with softirqs off.
 *
 *   port->qp_list_lock             a mutex, so before softirqs go off
 *   qp->lock
 *   a loopback peer's qp->lock     waited for only at a higher address
 *   region->change_lock            a window's before its MR's
 *   region->lock                   read-held by a cursor, until it is released
 *   srq->lock, or cq->post_lock    the latter is held around the CQ's handler
 *   a queue's post_lock, cq->poll_lock, or a local queue's or backlog's lock
 *
 * Nothing nests inside the last row, and any context may take its first three.
 * A pass releases its cursor before it takes a lock from a row above that.
 */
#ifndef SROCE_QP_LOCK_H
#define SROCE_QP_LOCK_H

#include "qp.h"

/* The bits of qp->events, in which anybody leaves word for the runner. */
enum sroce_qp_event_bit {
	SROCE_EVENT_RUN,
	SROCE_EVENT_TIMER,
	SROCE_EVENT_COALESCE,
};

/* Has a pass run when the lock is given up. */
static inline void sroce_qp_want_pass(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	set_bit(SROCE_EVENT_RUN, &qp->events);
}

/* Unlocks, and leaves any pass that is wanted to a worker. */
void sroce_qp_unlock_to_worker(struct sroce_qp *qp) __releases(&qp->lock);

/* A runner takes the lock of a second QP, which may be dead, or its own. */
bool sroce_qp_trylock_peer(struct sroce_qp *qp, struct sroce_qp *peer);
void sroce_qp_unlock_peer(struct sroce_qp *qp, struct sroce_qp *peer);

#endif
