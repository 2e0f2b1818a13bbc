/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All these programs report times by this clock, so their reports line up. */
#ifndef SROCE_LOAD_CLOCK_H
#define SROCE_LOAD_CLOCK_H

#include <time.h>

static inline long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#endif
