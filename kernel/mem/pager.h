/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Memory that its owner may take away at any time, and that it takes a sleep
 * to get back. The data path only looks; if the memory is absent it records a
 * fault, and a worker resolves that.
 */
#ifndef SROCE_MEM_PAGER_H
#define SROCE_MEM_PAGER_H

#include <linux/completion.h>
#include <linux/refcount.h>

#include "extents.h"

struct sroce_pager_ops {
	const char *kind; /* as "sroce mr" shows it */
	/*
	 * The length of the piece at @offset, at most @want, or 0 if it is
	 * absent. The piece is used until the end of the caller's RCU section.
	 */
	u32 (*find)(struct sroce_pager *pager, u64 offset, u32 want, bool write,
		    struct sroce_piece *piece);
	/* May sleep. The range may be gone again by the time it returns. */
	int (*fetch)(struct sroce_pager *pager, u64 offset, u32 length,
		     bool write);
	/* Frees the pager, which has no user left. */
	void (*release)(struct sroce_pager *pager);
};

struct sroce_pager {
	const struct sroce_pager_ops *ops;
	refcount_t users;
	/* How much of a device's memory a pass has time to read; 0 if unknown. */
	u32 read_len;
	struct completion unused;
};

struct sroce_fault {
	struct sroce_pager *pager; /* referenced while pending */
	u64 offset;
	u32 length;
	bool write;
	bool pending;
	bool failed; /* so the same access is an error next time */
};

void sroce_pager_init(struct sroce_pager *pager,
		      const struct sroce_pager_ops *ops);
/* The caller has destroyed its region. Waits for faults in progress. */
void sroce_pager_destroy(struct sroce_pager *pager);

/* Returns the new pager or, if @err is set, destroys it and returns that. */
struct sroce_pager *sroce_pager_or_error(struct sroce_pager *pager, int err);

/* The caller holds the pager's region. */
static inline void sroce_pager_get(struct sroce_pager *pager)
{
	refcount_inc(&pager->users);
}

void sroce_pager_put(struct sroce_pager *pager);

/* Sleeps, and puts the fault's pager. Returns whether it succeeded. */
bool sroce_fault_resolve(const struct sroce_fault *fault);

#endif
