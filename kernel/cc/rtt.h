/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A requester's estimate of the round-trip time. One packet at a time is timed,
 * from when it is built until it is known to have arrived.
 *
 * min_rtt is the RTT with no queue. It is measured afresh when no sample has
 * come near it for ten seconds, or when the RTT has stepped up and stayed level.
 * For that, the window drains the flow's own queue. Neither happens while the
 * path drops packets from a queue.
 */
#ifndef SROCE_CC_RTT_H
#define SROCE_CC_RTT_H

#include <linux/minmax.h>
#include <linux/types.h>

/* Scheduling alone delays a software peer by this much. */
#define SROCE_JITTER_NS 200000U
/* A paced sender sends this long's worth at once, or a part of its window. */
#define SROCE_BURST_NS 500000U

/* All zero until there is a sample. */
struct sroce_rtt {
	u32 latest;
	u32 previous;
	u32 srtt;
	u32 rttvar;
	u32 min_rtt;
	u32 before_step; /* the RTT; 0 if it has not stepped up */
	u8 level_samples; /* in a row, since the step */
	u8 draining; /* the samples until min_rtt is replaced */
	bool timing_response; /* and not a request */
	u32 timed_psn;
	u64 timed_at; /* 0 if no packet is being timed */
	u64 sampled_at;
	u64 empty_at; /* when a sample last showed no queue, or a loss a full one */
};

static inline void sroce_rtt_start_timing(struct sroce_rtt *rtt, u32 psn,
					  bool response, u64 now)
{
	rtt->timed_psn = psn;
	rtt->timing_response = response;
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
}

static inline void sroce_rtt_measure_min(struct sroce_rtt *rtt)
{
	/* The first is of a packet that may have left before the queue drained. */
	rtt->draining = 2;
}

/*
 * So a high RTT is a queue. Many flows keep one full for good, and if it became
 * part of min_rtt, they would all take its drops for random loss.
 */
static inline void sroce_rtt_on_congestion(struct sroce_rtt *rtt, u64 now)
{
	rtt->empty_at = now;
	rtt->before_step = 0;
	rtt->level_samples = 0;
}

static inline u32 sroce_rtt_min(const struct sroce_rtt *rtt)
{
	return rtt->min_rtt ?: rtt->srtt;
}

/* A longer RTT than this shows more of a queue than one burst makes. */
static inline u32 sroce_rtt_with_burst(u32 min_rtt)
{
	return min_rtt + SROCE_JITTER_NS +
	       max(min_rtt / 16, min(min_rtt / 8, SROCE_BURST_NS));
}

static inline u32 sroce_rtt_empty(const struct sroce_rtt *rtt)
{
	return sroce_rtt_with_burst(sroce_rtt_min(rtt));
}

/* No ACK timeout is shorter: a loss is found, repaired and acknowledged in it. */
static inline u64 sroce_rtt_least_timeout(const struct sroce_rtt *rtt)
{
	return 3ULL * max(rtt->srtt, rtt->latest);
}

/*
 * @exact is false for a POLL, and if the ACK may be for an earlier copy of the
 * packet. Returns whether the path has turned out to be longer than it was.
 */
bool sroce_rtt_sample(struct sroce_rtt *rtt, u64 sent_at, u64 now, bool exact);
/* The latest RTT, or the timed packet's age if that is more already. */
u32 sroce_rtt_now(const struct sroce_rtt *rtt, u64 now);
/* The probe timeout: after this long an ACK is overdue. */
u64 sroce_rtt_pto(const struct sroce_rtt *rtt);

#endif
