/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Changes to a QP's state and attributes. */
#ifndef SROCE_VERBS_MODIFY_QP_H
#define SROCE_VERBS_MODIFY_QP_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_modify_qp_ops;

#endif
