/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Loopback between two connected QPs of one host: the requester locks its
 * peer, and has it execute a request with one copy from region to region. The
 * peer is on the same device, or has been found on another (qp/cross_link.h).
 *
 * Only what succeeds goes this way. A request that would be refused or has to
 * wait is sent as a packet instead, so errors take their usual course.
 */
#ifndef SROCE_TRANSPORT_LOOPBACK_H
#define SROCE_TRANSPORT_LOOPBACK_H

#include "qp/pass.h"

enum sroce_loopback_result {
	SROCE_LOOPBACK_DONE, /* with some or all of the WQE */
	SROCE_LOOPBACK_AGAIN, /* at once: fewer bytes, or a search has ended */
	SROCE_LOOPBACK_LATER, /* the runner will come back if it needs to */
	SROCE_LOOPBACK_REFUSED, /* the next PSN has to go as a packet */
};

/* Whether such a WQE can go by loopback. */
bool sroce_loopback_suits(struct sroce_qp *qp, struct sroce_swqe *swqe);
/* Goes on from next_psn. When it is done, @psns says how far. */
enum sroce_loopback_result sroce_loopback_execute(struct sroce_pass *pass,
						  struct sroce_swqe *swqe,
						  u32 *psns);

static inline void sroce_loopback_new_wqe(struct sroce_qp *qp)
{
	qp->loopback.max_len = 0;
}

static inline void sroce_loopback_packet_sent(struct sroce_qp *qp)
{
	qp->loopback.refused = false;
}

#endif
