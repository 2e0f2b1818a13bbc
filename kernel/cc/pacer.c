// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The pacing rate, and the size of a burst. */

#include <linux/sizes.h>

#include "pacer.h"

/* A window that doubles in a round needs 1 / ln 2 to be spread evenly. */
#define SLOW_START_PERCENT 150
/* The ACKs set the pace then, and the pacer only smooths it. */
#define AVOIDANCE_PERCENT 125

#define BURSTS_PER_CWND 8
#define MIN_BURST_PACKETS 2
#define MAX_BURST SZ_256K

u32 sroce_pacer_begin(struct sroce_pacer *pacer, const struct sroce_cwnd *cwnd,
		      const struct sroce_rtt *rtt, u64 now)
{
	u32 percent = cwnd->slow_start ? SLOW_START_PERCENT : AVOIDANCE_PERCENT;

	pacer->rate = sroce_rate_of(sroce_cwnd_limit(cwnd) / 100 * percent,
				    rtt->draining ?
					    sroce_rtt_min(rtt) :
					    min(rtt->srtt, rtt->latest));
	pacer->burst = min_t(u64, sroce_cwnd_part(cwnd, BURSTS_PER_CWND),
			     sroce_bytes_in(SROCE_BURST_NS, pacer->rate));
	pacer->burst = clamp_t(u32, pacer->burst,
			       MIN_BURST_PACKETS * cwnd->packet, MAX_BURST);
	return now < pacer->due ? 0 : pacer->burst;
}

/* A sender that has paused may catch up one burst, so short messages never wait. */
void sroce_pacer_sent(struct sroce_pacer *pacer, u32 bytes, u64 now)
{
	u64 slack = max_t(u64, sroce_time_to_send(pacer->burst, pacer->rate),
			  SROCE_SLACK_NS);

	pacer->due = (pacer->due + slack < now ? now - slack : pacer->due) +
		     sroce_time_to_send(bytes, pacer->rate);
}
