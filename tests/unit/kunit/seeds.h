/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Which seeds a case tries. The module's parameters decide. */
#ifndef SROCE_TEST_SEEDS_H
#define SROCE_TEST_SEEDS_H

#include <linux/math.h>
#include <linux/types.h>

extern uint seeds, only_seed, only_row;

/* A costly case tries one seed for each @share that others try. */
#define for_each_seed(seed, share)    \
	for ((seed) = only_seed ?: 1; \
	     (seed) <= (only_seed ?: DIV_ROUND_UP(seeds, share)); (seed)++)

#endif
