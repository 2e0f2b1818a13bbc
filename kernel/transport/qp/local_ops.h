/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Operations that change a key on this host, and send nothing. */
#ifndef SROCE_QP_LOCAL_OPS_H
#define SROCE_QP_LOCAL_OPS_H

#include "pass.h"

enum ib_wc_status sroce_local_execute(struct sroce_pass *pass,
				      struct sroce_swqe *swqe);
bool sroce_local_invalidate(struct sroce_pass *pass, u32 key, bool remote);

#endif
