/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The module's interface as a program sees it that goes around the provider. */
#ifndef RAW_H
#define RAW_H

#include <rdma/ib_user_verbs.h>

#include "../../../provider/ah.h"
#include "../../../provider/cq.h"
#include "../../../provider/srq.h"
#include "harness.h"

#define RAW_MAX_BODY 256

/* A body starts with the address for its response, if it has one. */
int raw_command(struct ibv_context *context, __u32 command, const void *body,
		size_t body_size, size_t response_size);
void raw_doorbell(struct ibv_qp *qp);
void check_no_kernel_address(const void *bytes, size_t length);

#endif
