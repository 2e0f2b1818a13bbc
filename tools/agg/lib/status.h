/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How far a group has come. The MPI library uses this; it is not exported. */
#ifndef AGG_STATUS_H
#define AGG_STATUS_H

#include "sroce-agg.h"

struct group_status {
	uint64_t ended; /* the last ticket whose operation has ended well */
	/* The next one's output holds so much of its result, in whole elements. */
	uint64_t result_bytes;
	/* Once this is set nothing else changes, and no buffer is touched. */
	int err;
};

struct group_status group_status(struct sroce_agg_group *group);

/*
 * Has the group's thread call @observer, with no lock held, after an operation
 * has ended and after the group has failed. It must not block.
 */
void group_observe(struct sroce_agg_group *group, void (*observer)(void *),
		   void *argument);

#endif
