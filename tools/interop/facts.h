/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the report says about an end. */
#ifndef SROCE_INTEROP_FACTS_H
#define SROCE_INTEROP_FACTS_H

#include "device.h"
#include "protocol.h"

extern const char *const fact_names[FACT_COUNT];

/* Fills in the facts and the netdev's MTU. What is unknown stays empty. */
void gather_facts(struct hello *hello, const struct device *device);

#endif
