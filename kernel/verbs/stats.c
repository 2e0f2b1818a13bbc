// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sums the CPUs' counters when somebody asks. */

#include "device.h"
#include "stats.h"

static const struct rdma_stat_desc names[] = {
#define COUNTER(counter) { .name = #counter }
#include "../net/counter_list.h"
#undef COUNTER
};

static struct rdma_hw_stats *alloc_port_stats(struct ib_device *ibdev, u32 port)
{
	/* Reading is cheap, so the core need not keep old values. */
	return rdma_alloc_hw_stats_struct(names, ARRAY_SIZE(names), 0);
}

static int get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		     u32 port, int index)
{
	struct sroce_link *link = &to_sroce(ibdev)->port.link;
	int i;

	for (i = 0; i < ARRAY_SIZE(names); i++)
		stats->value[i] = sroce_counter_sum(link, i);
	return ARRAY_SIZE(names);
}

const struct ib_device_ops sroce_stats_ops = {
	.alloc_hw_port_stats = alloc_port_stats,
	.get_hw_stats = get_stats,
};
