/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The first step of a pass. */
#ifndef SROCE_ENGINE_RX_DISPATCH_H
#define SROCE_ENGINE_RX_DISPATCH_H

#include "../qp/pass.h"

/* Returns whether it has seen all that has come. */
bool sroce_rx_dispatch(struct sroce_pass *pass);

#endif
