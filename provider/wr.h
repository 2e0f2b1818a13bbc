/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting work by ibv_wr_*(). */
#ifndef SROCE_WR_H
#define SROCE_WR_H

#include "queues.h"

/* Gives the QP its ibv_wr_*() functions. */
void sroce_wr_enable(struct sroce_qp *qp);

#endif /* SROCE_WR_H */
