/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The data path's only clock, so that tests can link in a virtual one. */
#ifndef SROCE_CLOCK_H
#define SROCE_CLOCK_H

#include <linux/types.h>

/* Monotonic nanoseconds, never 0. */
u64 sroce_now(void);

#endif
