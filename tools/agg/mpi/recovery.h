/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Brings all ranks to the same call, after their group has failed. */
#ifndef AGG_MPI_RECOVERY_H
#define AGG_MPI_RECOVERY_H

#include "call.h"
#include "lib/status.h"

/*
 * A call of up to so many bytes is copied when it finishes, and a longer one is
 * followed by a barrier. Copying this much takes some 100 us, as a barrier does.
 */
#define RECOVERY_COPY_BYTES (1 << 20)

struct recovery {
	MPI_Comm comm; /* private */
	struct call last; /* that has finished here; its buffers are @copy */
	char copy[RECOVERY_COPY_BYTES];
};

static inline bool recovery_needs_barrier(const struct call *call)
{
	return call->bytes > RECOVERY_COPY_BYTES;
}

/* For each call that the tree finishes, before the program gets its buffers. */
void recovery_remember(struct recovery *recovery, const struct call *call);

/*
 * Every rank calls this once, when @status can no longer change. @first is the
 * first of its calls that has not finished, or NULL. Afterwards, calls with
 * tickets up to the returned one have their results, and the rest are untouched.
 */
uint64_t recovery_run(struct recovery *recovery, struct group_status status,
		      struct call *first);

#endif
