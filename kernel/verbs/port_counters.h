/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* InfiniBand's standard port counters, for "ports/1/counters" in sysfs. */
#ifndef SROCE_VERBS_PORT_COUNTERS_H
#define SROCE_VERBS_PORT_COUNTERS_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_port_counters_ops;

#endif
