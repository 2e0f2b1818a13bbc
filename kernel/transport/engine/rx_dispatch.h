/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The first step of a pass. */
#ifndef SROCE_ENGINE_RX_DISPATCH_H
#define SROCE_ENGINE_RX_DISPATCH_H

#include "../qp/pass.h"

/* Returns whether it has seen all that has come. */
bool sroce_rx_dispatch(struct sroce_pass *pass);
/*
 * Takes its place while the QP waits for a page. Packets wait too, until the
 * peer may give up. Then its requests are dropped, and it is told to send them later.
 */
void sroce_rx_refuse(struct sroce_qp *qp);

#endif
