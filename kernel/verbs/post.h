/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Posting of work requests, and the doorbell. */
#ifndef SROCE_VERBS_POST_H
#define SROCE_VERBS_POST_H

#include <rdma/ib_verbs.h>

extern const struct ib_device_ops sroce_post_ops;

#endif
