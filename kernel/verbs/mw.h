/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Memory windows. */
#ifndef SROCE_VERBS_MW_H
#define SROCE_VERBS_MW_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_mw_ops;

#endif
