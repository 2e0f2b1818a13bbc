/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The port's counters, from sysfs. */
#ifndef SROCE_INTEROP_COUNTERS_H
#define SROCE_INTEROP_COUNTERS_H

#include "channel.h"
#include "device.h"

/* The most that the RDMA core allows. */
#define MAX_LIFESPAN_MS 10000

#define COUNTER_EXISTS(counters, i) \
	((i) < MAX_COUNTERS && (counters)->list[i].name[0])

/* For how long the RDMA core shows old values. */
uint32_t counters_lifespan_ms(const struct device *device);
/* Waits until the values are fresh. */
void read_counters(const struct device *device, struct counters *counters);
/* Those that have risen since @before, and by how much. */
void read_rises(const struct device *device, const struct counters *before,
		struct counters *rises);
/* If it fails, @theirs is empty. */
bool exchange_counters(struct channel *channel, const struct counters *mine,
		       struct counters *theirs);
/* 0 if it is not there. */
uint64_t counter_value(const struct counters *counters, const char *name);

#endif
