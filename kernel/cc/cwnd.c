// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How the congestion window grows, and what it makes of losses and marks. */

#include <linux/sizes.h>
#include <linux/time64.h>

#include "cwnd.h"

/* In fixed point, whose fractions fit a u16. */
#define ONE 65536U
#define MIN_PACKETS 2

/* Only a measured BDP takes the window beyond this, and to so many of them. */
#define USUAL_MAX_CWND SZ_4M
#define MAX_BDPS 4
/* A path this long holds the restart window at 36 Mb/s. */
#define LONG_PATH_NS (16 * NSEC_PER_MSEC)
/* See slow_start_gain(). */
#define MAX_TRIPLED_CWND (4 * SROCE_RESTART_CWND)

/* A queue may pass, so slow start first only slows down (RFC 9406). */
#define CAUTIOUS_ROUNDS 5
#define CAUTIOUS_GAIN (ONE / 4)
/* Looks for spare bandwidth, gently enough not to overflow a shallow buffer. */
#define PROBING_GAIN (ONE / 16)
/* On a short path, eight batches keep the CPUs at both ends busy. */
#define AMPLE_CWND (512 * 1024U)
/* Waiting for those CPUs may add this much, so a shorter RTT shows no full path. */
#define HARMLESS_RTT_NS 1000000U

#define AFTER_LOSS_PERCENT 70
/* Slow start has at least doubled it since the lost packet left. */
#define AFTER_SLOW_START_PERCENT 50
#define AFTER_MARK_PERCENT 80
#define AFTER_TIMEOUT_PERCENT 25

/* CUBIC's C of 0.4 and alpha of 0.53, for TCP's segments of 1,448 bytes. */
#define CUBIC_BYTES_PER_S3 579
#define RENO_BYTES_PER_ROUND 767
/* See reno_growth(). */
#define NEAR_RTT_MS 11
#define RENO_RTT_MS 12
#define FAR_RTT_MS 16
/* Enough for the largest window, and its cube fits 63 bits with C. */
#define MAX_CUBIC_MS 65536

/* Each of the two rates is the best of so many rounds. */
#define RATE_ROUNDS 4

#define LEAST_LOSSY_ROUNDS 8
#define MAX_LOSSY_STREAK 4
/* A streak ends if no loss has confirmed it within so many rounds. */
#define MAX_UNCONFIRMED_ROUNDS 32
/* Lost ACKs and repairs leave gaps in a short flight, which this much fills. */
#define SPARE_PACKETS 32

/* Chance seldom loses so many in a row, or so much of so many packets. */
#define BURST_LOSS_PACKETS 16
#define HEAVY_LOSS_RATE (ONE / 6)
#define LOSS_RATE_PACKETS 256
#define BACKOFF_ROUNDS 4

static u32 best_rate(const struct sroce_cwnd *cwnd)
{
	return max(cwnd->rates[0], cwnd->rates[1]);
}

static u32 bytes_in_path(const struct sroce_cwnd *cwnd, u32 rtt)
{
	return min_t(u64, sroce_bytes_in(rtt, best_rate(cwnd)), SROCE_MAX_CWND);
}

static u32 path_bdp(const struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt)
{
	return bytes_in_path(cwnd, sroce_rtt_min(rtt));
}

static bool is_long_path(const struct sroce_rtt *rtt)
{
	return sroce_rtt_min(rtt) >= LONG_PATH_NS;
}

/* Enough to keep a lossy path full. */
static u32 lossy_path_size(const struct sroce_cwnd *cwnd,
			   const struct sroce_rtt *rtt)
{
	u32 bdp = path_bdp(cwnd, rtt);

	return bdp + max(bdp / 8, min(bdp, SPARE_PACKETS * cwnd->packet));
}

void sroce_cwnd_on_new_path(struct sroce_cwnd *cwnd)
{
	cwnd->slow_start = CAUTIOUS_ROUNDS;
	cwnd->gain = ONE;
	cwnd->plateau = 0;
	cwnd->past_plateau_us = 0;
	cwnd->prior_size = 0;
}

void sroce_cwnd_on_idle(struct sroce_cwnd *cwnd)
{
	*cwnd = (struct sroce_cwnd){
		.size = min(cwnd->size, SROCE_RESTART_CWND),
		.ceiling = USUAL_MAX_CWND,
		.packet = cwnd->packet,
		.recover_psn = cwnd->recover_psn,
	};
	sroce_cwnd_on_new_path(cwnd);
}

void sroce_cwnd_init(struct sroce_cwnd *cwnd, u32 packet, u32 first_psn)
{
	cwnd->size = SROCE_INITIAL_CWND;
	cwnd->packet = packet;
	cwnd->recover_psn = first_psn;
	sroce_cwnd_on_idle(cwnd);
}

void sroce_cwnd_grow(struct sroce_cwnd *cwnd, u32 delivered)
{
	u64 growth = (u64)delivered * cwnd->gain + cwnd->credit;

	cwnd->was_limiting = true;
	cwnd->credit = growth % ONE;
	if (cwnd->size < cwnd->ceiling)
		cwnd->size =
			min_t(u64, cwnd->size + growth / ONE, cwnd->ceiling);
}

static s64 cubic_bytes(s64 ms)
{
	return div_s64(ms * ms * ms * CUBIC_BYTES_PER_S3, NSEC_PER_SEC);
}

/* CUBIC's K, in milliseconds. */
static u32 time_to_regain(u32 bytes)
{
	u32 ms = 0, bit;

	for (bit = MAX_CUBIC_MS / 2; bit; bit /= 2)
		if (cubic_bytes(ms + bit) <= bytes)
			ms += bit;
	return ms;
}

/*
 * With the same growth in each round, the nearer of two flows would gain rate
 * faster by the square of their RTTs. Undoing all of that would be unfair to TCP.
 */
static u32 reno_growth(const struct sroce_rtt *rtt)
{
	u32 ms = clamp_t(u32, rtt->latest / NSEC_PER_MSEC, NEAR_RTT_MS,
			 FAR_RTT_MS);

	return RENO_BYTES_PER_ROUND * ms * ms / (RENO_RTT_MS * RENO_RTT_MS);
}

static u32 cubic_gain(const struct sroce_cwnd *cwnd,
		      const struct sroce_rtt *rtt)
{
	s64 target = cwnd->plateau +
		     cubic_bytes(cwnd->past_plateau_us / (s32)USEC_PER_MSEC);
	u64 growth = max_t(s64, target - cwnd->size, reno_growth(rtt));

	return clamp_t(u64, div_u64(growth * ONE, cwnd->size), 1, ONE / 2);
}

/* Where a queue is too short to show, the delivery rate stops rising. */
static bool outgrows_lossy_path(const struct sroce_cwnd *cwnd,
				const struct sroce_rtt *rtt)
{
	u32 first = is_long_path(rtt) ? SROCE_RESTART_CWND : SROCE_INITIAL_CWND;
	u32 bdp = bytes_in_path(cwnd, sroce_rtt_empty(rtt));

	if (!cwnd->slow_start)
		return cwnd->size > 2 * bdp + SROCE_INITIAL_CWND;
	return cwnd->size > MAX_BDPS * bdp + first;
}

/* Each round of a long path is dear, so the first few triple the window. */
static u32 slow_start_gain(const struct sroce_cwnd *cwnd,
			   const struct sroce_rtt *rtt)
{
	if (is_long_path(rtt) && !cwnd->plateau &&
	    cwnd->size < MAX_TRIPLED_CWND)
		return 2 * ONE;
	return ONE;
}

static u32 choose_gain(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt)
{
	u32 empty = sroce_rtt_empty(rtt);
	bool queue = rtt->latest > empty;

	if (cwnd->lossy_rounds && outgrows_lossy_path(cwnd, rtt))
		return 0;
	if (cwnd->slow_start) {
		cwnd->slow_start -= queue;
		return queue ? CAUTIOUS_GAIN : slow_start_gain(cwnd, rtt);
	}
	if (!queue && cwnd->lossy_rounds)
		return cwnd->size > path_bdp(cwnd, rtt) / 8 * 7 ? PROBING_GAIN :
								  CAUTIOUS_GAIN;
	if (cwnd->left_to_dcqcn ||
	    (!queue && rtt->previous <= empty && cwnd->size >= cwnd->plateau))
		return max(cubic_gain(cwnd, rtt), PROBING_GAIN);
	return cubic_gain(cwnd, rtt);
}

static void measure_path(struct sroce_cwnd *cwnd, u64 elapsed)
{
	u64 all = max_t(u64, (u64)cwnd->delivered + cwnd->lost,
			LOSS_RATE_PACKETS * cwnd->packet);

	if (!(++cwnd->rounds % RATE_ROUNDS)) {
		cwnd->rates[1] = cwnd->rates[0];
		cwnd->rates[0] = 0;
	}
	cwnd->rates[0] =
		max(cwnd->rates[0], sroce_rate_of(cwnd->delivered, elapsed));
	cwnd->loss_rate = div64_u64(
		(u64)cwnd->lost * (ONE - 1) +
			(all - cwnd->delivered - cwnd->lost) * cwnd->loss_rate,
		all);
}

/* What is found lost now was sent between the last two that were timed, or since. */
static bool met_a_queue(const struct sroce_rtt *rtt, u64 now)
{
	return rtt->srtt && max(sroce_rtt_now(rtt, now), rtt->previous) >
				    sroce_rtt_empty(rtt);
}

/* There is a queue. @old_rate was the best before this round. */
static void review_slow_start(struct sroce_cwnd *cwnd,
			      const struct sroce_rtt *rtt, u32 old_rate)
{
	u32 ample = max(2 * path_bdp(cwnd, rtt), AMPLE_CWND);

	/* The RTT tells of it a round late, when the window has doubled again. */
	if (cwnd->size > ample) {
		cwnd->size = ample;
		cwnd->slow_start = 0;
	}
	/* A larger window has made only a longer queue, so the path is full. */
	if (rtt->previous > sroce_rtt_empty(rtt) &&
	    rtt->latest > max(rtt->previous, HARMLESS_RTT_NS) &&
	    best_rate(cwnd) <= old_rate + old_rate / 16)
		cwnd->slow_start = 0;
}

static void end_busy_round(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt)
{
	u32 rate = best_rate(cwnd);

	measure_path(cwnd, rtt->sampled_at - cwnd->round_at);
	if (cwnd->slow_start && rtt->latest > sroce_rtt_empty(rtt))
		review_slow_start(cwnd, rtt, rate);
	cwnd->backoff_rounds -= !!cwnd->backoff_rounds;
	if (cwnd->loss_rate > HEAVY_LOSS_RATE &&
	    !met_a_queue(rtt, rtt->sampled_at)) {
		cwnd->backoff_rounds = BACKOFF_ROUNDS;
		cwnd->lossy_rounds = 0;
		cwnd->lossy_streak = 0;
	}
	if (cwnd->lossy_rounds)
		cwnd->lossy_rounds--;
	else if (++cwnd->unconfirmed_rounds == MAX_UNCONFIRMED_ROUNDS)
		cwnd->lossy_streak = 0;
	if (!cwnd->slow_start)
		cwnd->past_plateau_us = min_t(
			s32,
			cwnd->past_plateau_us + rtt->latest / NSEC_PER_USEC,
			MAX_CUBIC_MS * USEC_PER_MSEC);
	else if (!cwnd->plateau && is_long_path(rtt))
		cwnd->size = max(cwnd->size, SROCE_RESTART_CWND);
	cwnd->gain = choose_gain(cwnd, rtt);
}

bool sroce_cwnd_on_rtt(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt)
{
	bool ended = rtt->sampled_at - cwnd->round_at >= rtt->latest;
	u32 bdp;

	/* A sender that has had little to send has learnt nothing of the path. */
	if (ended && (cwnd->was_limiting || cwnd->limiting || cwnd->lost))
		end_busy_round(cwnd, rtt);
	if (ended) {
		cwnd->round_at = rtt->sampled_at;
		cwnd->delivered = 0;
		cwnd->lost = 0;
		cwnd->was_limiting = false;
	}
	bdp = path_bdp(cwnd, rtt);
	cwnd->ceiling = rtt->draining ? max(bdp / 4 * 3, SROCE_INITIAL_CWND) :
					clamp_t(u32, MAX_BDPS * bdp,
						USUAL_MAX_CWND, SROCE_MAX_CWND);
	return ended;
}

bool sroce_cwnd_wants_min_rtt(const struct sroce_cwnd *cwnd)
{
	return cwnd->lossy_streak > 1 &&
	       cwnd->unconfirmed_rounds == MAX_UNCONFIRMED_ROUNDS / 2;
}

static void cut_cwnd(struct sroce_cwnd *cwnd, u32 next_psn, u32 to_percent,
		     u32 least)
{
	u32 size = cwnd->size;

	cwnd->size = max3(size / 100 * to_percent, min(least, size),
			  MIN_PACKETS * cwnd->packet);
	/* One that is cut sooner than the last time makes way for a newcomer. */
	cwnd->plateau = size < cwnd->plateau ? (size + cwnd->size) / 2 : size;
	cwnd->past_plateau_us =
		-time_to_regain(cwnd->plateau -
				min(cwnd->size, cwnd->plateau)) *
		USEC_PER_MSEC;
	cwnd->recover_psn = next_psn;
	cwnd->prior_size = size;
	cwnd->losses = 0;
	cwnd->slow_start = 0;
	cwnd->left_to_dcqcn = false;
	cwnd->gain = 0;
}

static void on_random_loss(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt)
{
	cwnd->lossy_streak += !cwnd->lossy_rounds &&
			      cwnd->lossy_streak < MAX_LOSSY_STREAK;
	cwnd->lossy_rounds = LEAST_LOSSY_ROUNDS << 2 * (cwnd->lossy_streak - 1);
	cwnd->unconfirmed_rounds = 0;
	cwnd->size = max(cwnd->size,
			 min(lossy_path_size(cwnd, rtt), cwnd->prior_size));
}

bool sroce_cwnd_on_loss(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			const struct sroce_cwnd_loss *loss)
{
	u32 least = 0;

	cwnd->lost += loss->packets * cwnd->packet;
	if (cwnd->lossy_rounds)
		least = lossy_path_size(cwnd, rtt);
	else if (cwnd->lossy_streak || cwnd->slow_start)
		least = path_bdp(cwnd, rtt);

	if (!cwnd->backoff_rounds && loss->packets < BURST_LOSS_PACKETS &&
	    !met_a_queue(rtt, loss->now))
		on_random_loss(cwnd, rtt);
	else if (!sroce_psn_before(loss->sent_at_psn, cwnd->recover_psn))
		cut_cwnd(cwnd, loss->next_psn,
			 cwnd->gain >= ONE ? AFTER_SLOW_START_PERCENT :
					     AFTER_LOSS_PERCENT,
			 least);
	cwnd->losses = min_t(u32, cwnd->losses + loss->packets, U16_MAX);
	return !cwnd->lossy_streak;
}

/* Slow start takes it back up, until the path shows a queue. */
void sroce_cwnd_on_timeout(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			   u32 next_psn)
{
	cut_cwnd(cwnd, next_psn, AFTER_TIMEOUT_PERCENT, 0);
	cwnd->losses = 1;
	cwnd->slow_start = 1;
	/* The RTT may simply be longer than the timeout. */
	if (!rtt->min_rtt)
		sroce_cwnd_on_new_path(cwnd);
}

void sroce_cwnd_on_spurious(struct sroce_cwnd *cwnd, u32 packets)
{
	if (cwnd->losses && packets >= cwnd->losses)
		cwnd->size = max(cwnd->size, cwnd->prior_size);
	cwnd->losses -= min_t(u32, packets, cwnd->losses);
}

void sroce_cwnd_on_mark(struct sroce_cwnd *cwnd, u32 una_psn, u32 next_psn)
{
	if (sroce_psn_before(una_psn, cwnd->recover_psn))
		return;
	cut_cwnd(cwnd, next_psn, AFTER_MARK_PERCENT, 0);
	cwnd->prior_size = 0;
}
