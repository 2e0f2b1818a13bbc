/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* On-demand paging: a process's memory, mirrored instead of pinned. */
#ifndef SROCE_MEM_ON_DEMAND_H
#define SROCE_MEM_ON_DEMAND_H

#include "pager.h"

#define SROCE_HAS_ON_DEMAND IS_ENABLED(CONFIG_INFINIBAND_ON_DEMAND_PAGING)

/* Implicit on-demand paging: this range stands for the whole address space. */
static inline bool sroce_on_demand_is_implicit(u64 start, u64 length)
{
	return !start && length == U64_MAX;
}

/* For a range of the current process. */
struct sroce_pager *sroce_on_demand_create(u64 start, u64 length);

#endif
