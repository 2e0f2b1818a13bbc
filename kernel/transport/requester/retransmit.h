/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Sends the range that loss/go_back_n.c has chosen. */
#ifndef SROCE_REQUESTER_RETRANSMIT_H
#define SROCE_REQUESTER_RETRANSMIT_H

#include "../qp/pass.h"

/* Goes back to the oldest unacknowledged PSN. */
static inline void sroce_retransmit_rewind(struct sroce_qp *qp)
{
	qp->req.resend_psn = qp->req.una_psn;
	qp->req.resend_index = qp->sq.oldest;
}

/* Returns whether all of the range has left. */
bool sroce_retransmit_range(struct sroce_pass *pass);
/* After a stall. */
void sroce_retransmit_newest(struct sroce_pass *pass);

#endif
