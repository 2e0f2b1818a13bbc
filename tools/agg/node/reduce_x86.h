/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sums for which compilers do not find x86's best instructions. */
#ifndef AGG_REDUCE_X86_H
#define AGG_REDUCE_X86_H

#include <stddef.h>

/* sparse cannot read the intrinsics. */
#if defined(__x86_64__) && !defined(__CHECKER__)
#define HAVE_X86_SUMS

/* Adds as many whole registers as this CPU can, and returns their bytes. */
size_t reduce_x86_sum(void *result, const void *other, size_t bytes,
		      unsigned int type);
#else
#define reduce_x86_sum(...) 0
#endif

#endif
