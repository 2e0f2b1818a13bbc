/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A trial's QP. */
#ifndef SROCE_INTEROP_QP_H
#define SROCE_INTEROP_QP_H

#include "trial.h"

#define QUEUE_DEPTH 32
#define QKEY 0x11111111

/* Returns whether both ends are ready. Either way, close_qp() must follow. */
bool open_qp(struct trial *trial, enum ibv_qp_type type);
void close_qp(struct trial *trial);

/* Waits for one completion. An error in it ends the trial, as does none. */
bool await_completion(struct trial *trial, struct ibv_wc *wc, int64_t deadline);

#endif
