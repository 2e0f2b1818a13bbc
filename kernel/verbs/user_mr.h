/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A process's memory regions. */
#ifndef SROCE_VERBS_USER_MR_H
#define SROCE_VERBS_USER_MR_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_user_mr_ops;

#endif
