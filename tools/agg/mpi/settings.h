/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The environment's variables, and the ranks' agreement on them. */
#ifndef AGG_MPI_SETTINGS_H
#define AGG_MPI_SETTINGS_H

#include "sizes.h"

#define NODE_VARIABLE "SROCE_AGG_NODE"

/* They do not change after MPI_Init. */
extern struct settings {
	const char *node;
	bool is_verbose;
	/* These are the same on all ranks. */
	bool measures;
	struct size_range range; /* for the tree, if it does not measure */
} settings;

/* Returns whether the tree may be used. If not, a message has said why. */
bool settings_agree(void);

#endif
