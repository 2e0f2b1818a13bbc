/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A link's counters. Each CPU has its own. */
#ifndef SROCE_NET_COUNTERS_H
#define SROCE_NET_COUNTERS_H

#include <linux/percpu.h>

enum sroce_counter {
#define COUNTER(name) SROCE_COUNTER_##name
#include "counter_list.h"
#undef COUNTER
	SROCE_COUNTERS
};

struct sroce_counters {
	u64 values[SROCE_COUNTERS];
};

#define sroce_count_add(link, name, n) \
	this_cpu_add((link)->counters->values[SROCE_COUNTER_##name], n)
#define sroce_count(link, name) sroce_count_add(link, name, 1)

#endif
