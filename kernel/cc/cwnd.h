/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The congestion window: how many bytes a requester may have in flight. It
 * grows only while it is what holds the sender back.
 *
 *               a cut, a CNP, or a growing queue
 *   SLOW_START ------------------------------------> AVOIDANCE
 *        ^------ idle, a timeout, or a longer path ------+
 *
 * A full queue drops packets, and so does a bad cable. The RTT tells them
 * apart. A loss behind a queue is congestion: the window is cut and grows back
 * as CUBIC's does (RFC 9438), so that it shares a port with TCP.
 *
 * A loss with no queue shows that the path is lossy. For some rounds after it,
 * no loss takes the window much below what the path is seen to hold: its
 * delivery rate times min_rtt, the bandwidth-delay product (BDP). When those
 * rounds are over, losses cut it as far as the BDP, which drains the flow's
 * own queue. If they still come then, the path counts as lossy for four times as
 * long.
 *
 * A flow that joins a full queue never sees it empty, and takes it for a lossy
 * path. Many such flows make the loss heavy. All then back off for some rounds,
 * which drains the queue and shows them the true min_rtt.
 */
#ifndef SROCE_CC_CWND_H
#define SROCE_CC_CWND_H

#include "../wire/psn.h"
#include "rate.h"
#include "rtt.h"

/* About TCP's, so that many QPs can start into one port. */
#define SROCE_INITIAL_CWND (16 * 1024U)
/* A 64 KiB message, with its headers, leaves without waiting for an ACK. */
#define SROCE_RESTART_CWND (72 * 1024U)
/* 10 Gb/s at 20 ms is 25 MB. */
#define SROCE_MAX_CWND (32 * 1024 * 1024U)

#define SROCE_LOSSY_PARTS 16

/* Sizes are in bytes. A round lasts for about one RTT. */
struct sroce_cwnd {
	u32 size;
	u32 ceiling; /* lower than the size while the queue is drained */
	u32 packet; /* a full one */
	u32 gain; /* the growth for each byte delivered, in fixed point */
	u16 credit; /* the fraction of a byte that it has grown */
	u8 slow_start; /* the rounds with a queue that it may still take */
	bool left_to_dcqcn; /* a CNP ended that, and it has not been cut since */
	bool limiting; /* it is what holds the sender back */
	bool was_limiting; /* at some time in this round */

	/* The last cut. */
	u16 losses; /* in packets, that have not turned out to be spurious */
	u32 prior_size; /* to go back to if all of them do */
	u32 recover_psn; /* no loss before this cuts it again */
	u32 plateau; /* CUBIC's W_max; 0 if it has never been cut */
	s32 past_plateau_us; /* CUBIC's t - K */

	/* The path. */
	u64 round_at;
	u32 delivered; /* in this round */
	u32 lost;
	u32 rates[2]; /* the best of these few rounds, and of the few before */
	u16 loss_rate; /* smoothed, in fixed point */
	u16 lossy_rounds; /* that are left */
	u8 backoff_rounds; /* left after heavy loss, in which no loss is random */
	u8 unconfirmed_rounds; /* since lossy_rounds ran out */
	u8 lossy_streak; /* how often in a row the path has proved lossy */
	u8 rounds;
};

struct sroce_cwnd_loss {
	u64 now;
	u32 sent_at_psn; /* next_psn when it was sent */
	u32 next_psn;
	u32 packets; /* in a row */
};

/* The bytes that may be in flight. */
static inline u32 sroce_cwnd_limit(const struct sroce_cwnd *cwnd)
{
	return min(cwnd->size, cwnd->ceiling);
}

/*
 * A window is sent, and acknowledged, in at least so many parts. On a lossy path
 * they are more, so that a run of lost ACKs or grants does not stop the flow.
 */
static inline u32 sroce_cwnd_part(const struct sroce_cwnd *cwnd, u32 parts)
{
	return sroce_cwnd_limit(cwnd) /
	       (cwnd->lossy_streak ? SROCE_LOSSY_PARTS : parts);
}

/* Returns the bytes that may still be sent, and notes whether that is none. */
static inline u32 sroce_cwnd_validate(struct sroce_cwnd *cwnd, u32 in_flight)
{
	cwnd->limiting = in_flight >= sroce_cwnd_limit(cwnd);
	return cwnd->limiting ? 0 : sroce_cwnd_limit(cwnd) - in_flight;
}

/* It holds the sender back although it is not full. */
static inline void sroce_cwnd_held_back(struct sroce_cwnd *cwnd)
{
	cwnd->limiting = true;
}

/* DCQCN has taken over, and more doubling would only overflow the queue. */
static inline void sroce_cwnd_on_cnp(struct sroce_cwnd *cwnd)
{
	if (!cwnd->slow_start)
		return;
	cwnd->slow_start = 0;
	cwnd->gain = 0;
	cwnd->left_to_dcqcn = true;
}

void sroce_cwnd_init(struct sroce_cwnd *cwnd, u32 packet, u32 first_psn);
void sroce_cwnd_on_idle(struct sroce_cwnd *cwnd);
void sroce_cwnd_on_new_path(struct sroce_cwnd *cwnd);
void sroce_cwnd_grow(struct sroce_cwnd *cwnd, u32 delivered);

/* So many more bytes have arrived, in order or not. */
static inline void sroce_cwnd_on_delivery(struct sroce_cwnd *cwnd, u32 una_psn,
					  u32 bytes)
{
	/* A PSN that fell 2^31 behind would seem to be ahead. */
	cwnd->recover_psn = sroce_psn_max(cwnd->recover_psn, una_psn);
	cwnd->delivered += bytes;
	if (cwnd->limiting)
		sroce_cwnd_grow(cwnd, bytes);
}

/* After each sample. Returns whether a round has ended. */
bool sroce_cwnd_on_rtt(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt);

/* At a round's end: a lossy path has ceased to look so, and may have got longer. */
bool sroce_cwnd_wants_min_rtt(const struct sroce_cwnd *cwnd);

/* Returns false if the path is known to be lossy. */
bool sroce_cwnd_on_loss(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			const struct sroce_cwnd_loss *loss);
void sroce_cwnd_on_timeout(struct sroce_cwnd *cwnd, const struct sroce_rtt *rtt,
			   u32 next_psn);
/* So many packets that were taken for lost have arrived after all. */
void sroce_cwnd_on_spurious(struct sroce_cwnd *cwnd, u32 packets);
void sroce_cwnd_on_mark(struct sroce_cwnd *cwnd, u32 una_psn, u32 next_psn);

#endif
