/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A link's counters. Each CPU has its own. */
#ifndef SROCE_NET_COUNTERS_H
#define SROCE_NET_COUNTERS_H

#include <linux/percpu.h>

#include "../trace.h"

enum sroce_counter {
#define COUNTER(name) SROCE_COUNTER_##name
#include "counter_list.h"
#undef COUNTER
	SROCE_COUNTERS
};

struct sroce_counters {
	u64 values[SROCE_COUNTERS];
};

static __always_inline bool sroce_counts_drops(enum sroce_counter counter)
{
	return counter >= SROCE_COUNTER_no_route &&
	       counter <= SROCE_COUNTER_unexpected_responses;
}

#define sroce_count_add(link, name, n)                                       \
	do {                                                                 \
		this_cpu_add((link)->counters->values[SROCE_COUNTER_##name], \
			     n);                                             \
		if (sroce_counts_drops(SROCE_COUNTER_##name))                \
			trace_sroce_drop((link)->ifindex, n, #name);         \
	} while (0)
#define sroce_count(link, name) sroce_count_add(link, name, 1)

#endif
