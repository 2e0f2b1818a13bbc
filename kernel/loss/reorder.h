/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Tells loss from reordering, for the gap in front of out-of-order packets.
 *
 * A gap is reported as a loss at once, until a report turns out to have been
 * spurious. From then on a gap is given time to close by itself.
 */
#ifndef SROCE_LOSS_REORDER_H
#define SROCE_LOSS_REORDER_H

#include <linux/types.h>

struct sroce_gap {
	bool suspected; /* something shows that the next packet is missing */
	bool reported;
	u32 wait_ns; /* the reordering allowance */
	u64 since; /* when it opened, or when the last one closed */

	/* A gap that was reported and closed, whose resent packet may follow. */
	struct {
		u32 psn;
		u32 open_ns;
		u64 since;
	} closed;
};

static inline void sroce_gap_open(struct sroce_gap *gap, u64 now)
{
	gap->suspected = true;
	gap->since = now;
}

/* When to report it; 0 if there is nothing to report. */
static inline u64 sroce_gap_deadline(const struct sroce_gap *gap)
{
	return gap->suspected && !gap->reported ? gap->since + gap->wait_ns : 0;
}

void sroce_gap_report(struct sroce_gap *gap);
/* @psn, which was missing, has come. */
void sroce_gap_close(struct sroce_gap *gap, u32 psn, u64 now);
/* @psn has come a second time. */
void sroce_gap_on_duplicate(struct sroce_gap *gap, u32 psn, u64 now);

#endif
