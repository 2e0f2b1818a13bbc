/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_MINMAX_H
#define NATIVE_LINUX_MINMAX_H

#include <linux/types.h>

/* kernel/cc compares nothing that is negative. */
static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 clamp(u64 value, u64 least, u64 most)
{
	return value >= most ? most : max(value, least);
}

#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp_t(type, x, a, b) clamp((type)(x), (type)(a), (type)(b))

#endif
