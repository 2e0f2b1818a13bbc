/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Shared receive queues and XRC domains. */
#ifndef SROCE_VERBS_SRQ_H
#define SROCE_VERBS_SRQ_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_srq_ops;

#endif
