/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Carries out a request. */
#ifndef SROCE_RESPONDER_EXECUTE_H
#define SROCE_RESPONDER_EXECUTE_H

#include "../qp/pass.h"

enum sroce_verdict {
	SROCE_DONE,
	SROCE_NOT_READY,
	SROCE_INVALID_REQUEST,
	SROCE_ACCESS_DENIED,
	SROCE_RECEIVE_TOO_SHORT,
	SROCE_RECEIVE_NOT_WRITABLE,
	SROCE_RECEIVE_MALFORMED,
};

/* For a request that is next in order. With no @rx, it came by loopback. */
enum sroce_verdict sroce_execute(struct sroce_pass *pass, struct sroce_rx *rx,
				 const struct sroce_packet *pkt);

#endif
