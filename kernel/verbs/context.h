/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Processes' contexts and protection domains, and the driver data of verbs. */
#ifndef SROCE_VERBS_CONTEXT_H
#define SROCE_VERBS_CONTEXT_H

#include "device.h"

extern const struct ib_device_ops sroce_context_ops;

/* Refuses driver data that we do not know, and too short a response buffer. */
int sroce_udata_check(struct ib_udata *udata, size_t response_len);
int sroce_udata_respond(struct ib_udata *udata, const void *response,
			size_t len);
struct ib_ucontext *sroce_udata_context(struct ib_udata *udata);

#endif
