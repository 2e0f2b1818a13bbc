/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The link's counters, for "rdma stat" and sysfs. */
#ifndef SROCE_VERBS_STATS_H
#define SROCE_VERBS_STATS_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_stats_ops;

#endif
