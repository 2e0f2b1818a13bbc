/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Queries of the device and its port. */
#ifndef SROCE_VERBS_QUERY_H
#define SROCE_VERBS_QUERY_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_query_ops;

#endif
