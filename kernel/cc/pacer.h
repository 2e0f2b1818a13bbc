/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Spreads a window over its round trip, so that no burst fills a short queue.
 * A path with no delay of its own is not paced until it loses packets: there
 * the CPU is the limit, and timers would only cost.
 */
#ifndef SROCE_CC_PACER_H
#define SROCE_CC_PACER_H

#include "cwnd.h"

#define SROCE_PACED_RTT_NS 500000

struct sroce_pacer {
	u64 due; /* when the next burst may leave */
	u32 rate;
	u32 burst;
};

static inline bool sroce_pacer_is_needed(const struct sroce_cwnd *cwnd,
					 const struct sroce_rtt *rtt)
{
	return rtt->min_rtt >= SROCE_PACED_RTT_NS ||
	       (cwnd->plateau && rtt->srtt >= SROCE_PACED_RTT_NS);
}

/* Returns the bytes that may be sent now. The RTT has been sampled. */
u32 sroce_pacer_begin(struct sroce_pacer *pacer, const struct sroce_cwnd *cwnd,
		      const struct sroce_rtt *rtt, u64 now);

/* The same, for a sender that is not paced. */
static inline u32 sroce_pacer_skip(struct sroce_pacer *pacer)
{
	pacer->burst = S32_MAX;
	return pacer->burst;
}

void sroce_pacer_sent(struct sroce_pacer *pacer, u32 bytes, u64 now);

#endif
