/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A requester's estimate of the round-trip time. One packet at a time is timed,
 * from when it is built until it is acknowledged.
 */
#ifndef SROCE_CC_RTT_H
#define SROCE_CC_RTT_H

#include <linux/types.h>

/* Scheduling alone delays a software peer by this much. */
#define SROCE_JITTER_NS 200000

/* Our own burst after a retransmission raises the RTT too, for fewer samples. */
#define SROCE_STANDING_QUEUE_SAMPLES 8

/* All zero until there is a sample. */
struct sroce_rtt {
	u32 latest;
	u32 srtt;
	u32 rttvar;
	u32 min_rtt;
	u32 queue_samples; /* in a row that were well above min_rtt */
	u32 timed_psn;
	u64 timed_at; /* 0 if no packet is being timed */
	u64 sampled_at;
};

static inline void sroce_rtt_start_timing(struct sroce_rtt *rtt, u32 psn,
					  u64 now)
{
	rtt->timed_psn = psn;
	rtt->timed_at = now;
}

static inline void sroce_rtt_stop_timing(struct sroce_rtt *rtt)
{
	rtt->timed_at = 0;
}

/* The path may be another one now. */
static inline void sroce_rtt_forget_min(struct sroce_rtt *rtt)
{
	rtt->min_rtt = 0;
	rtt->queue_samples = 0;
}

/* @exact is false if the ACK may be for an earlier copy of the packet. */
void sroce_rtt_sample(struct sroce_rtt *rtt, u64 sent_at, u64 now, bool exact);
/* The latest RTT, or the timed packet's age if that is more already. */
u32 sroce_rtt_now(const struct sroce_rtt *rtt, u64 now);
/* The probe timeout: after this long an ACK is overdue. */
u64 sroce_rtt_pto(const struct sroce_rtt *rtt);

#endif
