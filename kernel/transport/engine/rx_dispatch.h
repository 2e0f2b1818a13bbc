/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The first step of a pass. */
#ifndef SROCE_ENGINE_RX_DISPATCH_H
#define SROCE_ENGINE_RX_DISPATCH_H

#include "../qp/pass.h"

/* Returns whether it has seen all that has come. */
bool sroce_rx_dispatch(struct sroce_pass *pass);
/*
 * Replaces that step while the QP waits for a page. Packets stay in the backlog
 * at first. Once the peer is close to giving up, its requests are dropped
 * instead, and answered with an RNR NAK (responder/busy.h).
 */
void sroce_rx_refuse(struct sroce_qp *qp);

#endif
