// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Learns the reordering allowance from spurious reports. */

#include <linux/minmax.h>
#include <linux/time64.h>

#include "../wire/psn.h"
#include "reorder.h"

#define MAX_WAIT_NS (4 * NSEC_PER_MSEC)
#define EXTRA_WAIT_NS (20 * NSEC_PER_USEC)
/* How long a closed gap's resent packet is watched for. */
#define WATCH_NS (100 * NSEC_PER_MSEC)
/* No retransmission takes this long, so the PSN has wrapped and come again. */
#define STALE_NS (2 * NSEC_PER_SEC)

void sroce_gap_report(struct sroce_gap *gap)
{
	gap->reported = true;
	/* Waiting was in vain, so try a little less. */
	gap->wait_ns -= gap->wait_ns / 16;
}

void sroce_gap_close(struct sroce_gap *gap, u32 psn, u64 now)
{
	if (gap->reported && now - gap->closed.since > WATCH_NS) {
		gap->closed.psn = psn;
		gap->closed.since = gap->since;
		gap->closed.open_ns = min_t(u64, now - gap->since, WATCH_NS);
	}
	gap->suspected = false;
	gap->reported = false;
	gap->since = now;
}

/*
 * If the gap closed long before its retransmission came, it was only
 * reordering. A probe is a duplicate too, but follows a needed retransmission
 * closely.
 */
void sroce_gap_on_duplicate(struct sroce_gap *gap, u32 psn, u64 now)
{
	u64 open_ns = gap->closed.open_ns, age = now - gap->closed.since;

	if (!gap->closed.since || sroce_psn_before(psn, gap->closed.psn))
		return;
	if (psn == gap->closed.psn && 4 * open_ns < age && age < STALE_NS)
		gap->wait_ns = clamp_t(u64, 2 * open_ns + EXTRA_WAIT_NS,
				       gap->wait_ns, MAX_WAIT_NS);
	gap->closed.since = 0;
}
