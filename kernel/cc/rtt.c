// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RTT is smoothed as TCP's is (RFC 6298). */

#include <linux/minmax.h>

#include "rtt.h"

#define MAX_RTT_NS 1000000000
#define INITIAL_PTO_NS 16000000

void sroce_rtt_sample(struct sroce_rtt *rtt, u64 sent_at, u64 now, bool exact)
{
	u32 time = clamp_t(u64, now - sent_at, 1, MAX_RTT_NS);

	if (!rtt->srtt) {
		rtt->srtt = time;
		rtt->rttvar = time / 2;
	} else {
		u32 error = max(time, rtt->srtt) - min(time, rtt->srtt);

		rtt->rttvar += error / 4 - rtt->rttvar / 4;
		rtt->srtt += time / 8 - rtt->srtt / 8;
	}
	rtt->latest = time;
	rtt->sampled_at = now;
	if (!rtt->min_rtt || (exact && time < rtt->min_rtt))
		rtt->min_rtt = time;
	if (time > rtt->min_rtt + max_t(u32, rtt->min_rtt / 2, SROCE_JITTER_NS))
		rtt->queue_samples = min_t(u32, rtt->queue_samples + 1,
					   SROCE_STANDING_QUEUE_SAMPLES);
	else
		rtt->queue_samples = 0;
}

u32 sroce_rtt_now(const struct sroce_rtt *rtt, u64 now)
{
	return clamp_t(u64, rtt->timed_at ? now - rtt->timed_at : 0,
		       rtt->latest, MAX_RTT_NS);
}

u64 sroce_rtt_pto(const struct sroce_rtt *rtt)
{
	if (!rtt->srtt)
		return INITIAL_PTO_NS;
	return max(rtt->srtt, rtt->latest) + 2 * SROCE_JITTER_NS +
	       max_t(u64, 4ULL * rtt->rttvar, rtt->srtt / 8);
}
