// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Judges from the clock alone whether a program will go on posting. */

#include <linux/minmax.h>
#include <linux/time64.h>

#include "db_coalesce.h"

/* A few requests that belong together, and then a wait, are not worth it. */
#define QUICK_DOORBELLS 4U
#define MAX_MISSES 12
#define WORTHWHILE_PILE 3

#define MIN_PAUSE_NS (4 * NSEC_PER_USEC)
#define MAX_PAUSE_NS (20 * NSEC_PER_USEC)

bool sroce_db_coalesce_rang(struct sroce_db_coalesce *dbc, u64 began, u64 now)
{
	u32 took = min_t(u64, now - began, NSEC_PER_MSEC);
	bool quick = began - READ_ONCE(dbc->rang_at) < took;
	u32 in_a_row = quick ? READ_ONCE(dbc->quick) + 1 : 0;

	WRITE_ONCE(dbc->rang_at, now);
	WRITE_ONCE(dbc->took_ns, took);
	WRITE_ONCE(dbc->quick, in_a_row);
	return READ_ONCE(dbc->worthwhile) ||
	       in_a_row >= QUICK_DOORBELLS << READ_ONCE(dbc->misses);
}

void sroce_db_coalesce_start(struct sroce_db_coalesce *dbc, u64 now,
			     u32 fetched)
{
	if (dbc->until)
		return;
	dbc->until = now + clamp_t(u32, READ_ONCE(dbc->took_ns), MIN_PAUSE_NS,
				   MAX_PAUSE_NS);
	dbc->fetched = fetched;
}

bool sroce_db_coalesce_poll(struct sroce_db_coalesce *dbc, u64 now, u32 fetched)
{
	bool worthwhile = fetched - dbc->fetched >= WORTHWHILE_PILE;

	if (now < dbc->until)
		return true;
	dbc->until = 0;
	WRITE_ONCE(dbc->quick, 0);
	WRITE_ONCE(dbc->worthwhile, worthwhile);
	WRITE_ONCE(dbc->misses,
		   worthwhile ? 0 : min(dbc->misses + 1, MAX_MISSES));
	return false;
}
