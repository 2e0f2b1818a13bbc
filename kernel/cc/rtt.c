// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RTT is smoothed as TCP's is (RFC 6298). */

#include <linux/time64.h>

#include "rtt.h"

#define MAX_RTT_NS 1000000000
#define INITIAL_PTO_NS 16000000

#define MIN_RTT_LIFE_NS (10 * NSEC_PER_SEC)
/* A queue that others fill is seldom level for so many samples. */
#define LEVEL_SAMPLES 3

static u32 distance(u32 a, u32 b)
{
	return max(a, b) - min(a, b);
}

static bool is_step_up(u32 from, u32 to)
{
	return from && to > from + from / 2 + SROCE_JITTER_NS;
}

static bool has_stepped_up(struct sroce_rtt *rtt, u32 usual)
{
	bool level = distance(rtt->latest, rtt->previous) <= rtt->previous / 8;

	if (!is_step_up(rtt->before_step, rtt->latest))
		rtt->before_step = is_step_up(usual, rtt->latest) ? usual : 0;
	rtt->level_samples =
		rtt->before_step && level ? rtt->level_samples + 1 : 0;
	return rtt->level_samples == LEVEL_SAMPLES;
}

static bool update_min_rtt(struct sroce_rtt *rtt, u32 usual, u64 now,
			   bool exact)
{
	u32 old = rtt->min_rtt;

	if (exact && rtt->draining == 1)
		rtt->min_rtt = min(rtt->latest, rtt->previous);
	else if (exact && (!old || rtt->latest < old))
		rtt->min_rtt = rtt->latest;
	if (rtt->draining || rtt->latest <= sroce_rtt_empty(rtt)) {
		rtt->draining -= rtt->draining && exact;
		rtt->before_step = 0;
		rtt->empty_at = now;
	} else if (has_stepped_up(rtt, usual) ||
		   now - rtt->empty_at > MIN_RTT_LIFE_NS) {
		sroce_rtt_measure_min(rtt);
	}
	return is_step_up(old, rtt->min_rtt);
}

bool sroce_rtt_sample(struct sroce_rtt *rtt, u64 sent_at, u64 now, bool exact)
{
	u32 time = clamp_t(u64, now - sent_at, 1, MAX_RTT_NS);
	u32 usual = rtt->srtt + rtt->rttvar;

	if (!rtt->srtt) {
		rtt->srtt = time;
		rtt->rttvar = time / 2;
	} else {
		rtt->rttvar += distance(time, rtt->srtt) / 4 - rtt->rttvar / 4;
		rtt->srtt += time / 8 - rtt->srtt / 8;
	}
	rtt->previous = rtt->latest;
	rtt->latest = time;
	rtt->sampled_at = now;
	return update_min_rtt(rtt, usual, now, exact);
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
