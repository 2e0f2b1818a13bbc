/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP has one runner: whoever has work for it and finds it free, be that the
 * doorbell's caller, the receive softirq or its timer. Anyone else leaves word
 * and goes. After one pass's budget a worker takes over.
 */
#ifndef SROCE_ENGINE_RUNNER_H
#define SROCE_ENGINE_RUNNER_H

#include "../qp/lock.h"

void sroce_runner_init(struct sroce_qp *qp);
/* When this returns, the runner is not running and will not run again. */
void sroce_runner_stop(struct sroce_qp *qp);

/* A process has posted WQEs, and lends its CPU. */
void sroce_runner_doorbell(struct sroce_qp *qp);
/*
 * Runs a pass for WQEs that wait for a worker or for a coalesced doorbell. A NIC
 * would have begun them, so consumers post a last message and then stop the QP.
 */
void sroce_runner_send_posted(struct sroce_qp *qp);
/* Takes the skb. In softirq context, under RCU. */
void sroce_runner_receive(struct sroce_qp *qp, struct sk_buff *skb);

/*
 * Takes the QP from its runner, from process context. As with release_sock(),
 * the unlock does the work that has come meanwhile: it may send and complete.
 */
void sroce_qp_lock(struct sroce_qp *qp) __acquires(&qp->lock) __acquires(RCU);
void sroce_qp_unlock_and_run(struct sroce_qp *qp) __releases(&qp->lock)
	__releases(RCU);

#endif
