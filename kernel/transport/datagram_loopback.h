/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Loopback between two UD QPs of one device. As in loopback.h, only what
 * succeeds goes this way, so drops and errors take their usual course.
 */
#ifndef SROCE_TRANSPORT_DATAGRAM_LOOPBACK_H
#define SROCE_TRANSPORT_DATAGRAM_LOOPBACK_H

#include "qp/pass.h"

enum sroce_datagram_result {
	SROCE_DATAGRAM_DELIVERED,
	SROCE_DATAGRAM_LATER, /* the runner will come back */
	SROCE_DATAGRAM_REFUSED, /* it has to go as a packet */
};

/* @pkt describes @swqe, and the QP's flow has its path. */
enum sroce_datagram_result sroce_datagram_loop(struct sroce_pass *pass,
					       struct sroce_swqe *swqe,
					       const struct sroce_packet *pkt);

#endif
