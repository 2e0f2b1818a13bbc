// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Judges from the clock alone whether a program is posting in a burst. */

#include <linux/minmax.h>
#include <linux/time64.h>

#include "burst.h"

/* A few requests that belong together, and then a wait, are no burst. */
#define QUICK_DOORBELLS 4U
#define MAX_MISSES 12
#define WORTHWHILE_PILE 3

#define MIN_PAUSE_NS (4 * NSEC_PER_USEC)
#define MAX_PAUSE_NS (20 * NSEC_PER_USEC)

bool sroce_burst_rang(struct sroce_burst *burst, u64 began, u64 now)
{
	u32 took = min_t(u64, now - began, NSEC_PER_MSEC);
	bool quick = began - READ_ONCE(burst->rang_at) < took;
	u32 in_a_row = quick ? READ_ONCE(burst->quick) + 1 : 0;

	WRITE_ONCE(burst->rang_at, now);
	WRITE_ONCE(burst->took_ns, took);
	WRITE_ONCE(burst->quick, in_a_row);
	return READ_ONCE(burst->paid) ||
	       in_a_row >= QUICK_DOORBELLS << READ_ONCE(burst->misses);
}

void sroce_burst_pause(struct sroce_burst *burst, u64 now, u32 fetched)
{
	if (burst->until)
		return;
	burst->until = now + clamp_t(u32, READ_ONCE(burst->took_ns),
				     MIN_PAUSE_NS, MAX_PAUSE_NS);
	burst->fetched = fetched;
}

bool sroce_burst_is_pausing(struct sroce_burst *burst, u64 now, u32 fetched)
{
	bool paid = fetched - burst->fetched >= WORTHWHILE_PILE;

	if (now < burst->until)
		return true;
	burst->until = 0;
	WRITE_ONCE(burst->quick, 0);
	WRITE_ONCE(burst->paid, paid);
	WRITE_ONCE(burst->misses,
		   paid ? 0 : min(burst->misses + 1, MAX_MISSES));
	return false;
}
