/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The arithmetic. */
#ifndef AGG_REDUCE_H
#define AGG_REDUCE_H

#include <stddef.h>

/* Combines @other into @result. They are aligned, and do not overlap. */
void reduce(void *result, const void *other, size_t bytes, unsigned int type,
	    unsigned int op);

#endif
