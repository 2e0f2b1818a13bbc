/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A requester's timers and retry counts (IBTA volume 1, 9.7.5 and 9.7.6).
 *
 * ACK timeout  The QP's own attribute, or longer if the RTT needs that. Each
 *              expiry uses up one of retry_cnt.
 * Probe        Finds a lost tail or a lost retransmission long before that. It
 *              uses up no retry, and its wait doubles with each attempt: with
 *              POLLs, only up to an eighth of the timeout.
 * RNR wait     Replaces both for as long as the peer's RNR NAK asked.
 *
 * The first two stand still while it is this host that holds the requester up.
 *
 * Reading the clock for each ACK would be slow. So an event only asks for a
 * timer's restart, and sroce_timers_arm() does it at the end of the pass.
 */
#ifndef SROCE_LOSS_TIMERS_H
#define SROCE_LOSS_TIMERS_H

#include <linux/minmax.h>
#include <linux/types.h>

/* The QP's attributes, in the specification's codes. */
struct sroce_retry_attr {
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
};

struct sroce_timers {
	u8 retries_left;
	u8 rnr_retries_left;
	u8 attempts; /* retransmissions of the oldest PSN */
	u8 probes_since_rtt; /* was last sampled */
	u8 stretch; /* timeouts that an ACK has outlasted since then */
	u8 timeouts; /* since the last ACK */
	bool rnr_waiting;
	bool restart_timeout : 1;
	bool restart_probe : 1;
	u64 timeout_at; /* or the end of the RNR wait; 0 for none */
	u64 probe_at;
	u64 paused_at; /* 0 while they run */
};

/* What the path calls for. */
struct sroce_waits {
	u64 probe;
	u64 least_timeout;
	bool polls; /* so each probe that is answered gives an RTT sample */
};

enum sroce_expiry {
	SROCE_EXPIRED_NOTHING,
	SROCE_EXPIRED_RNR_WAIT,
	SROCE_EXPIRED_ACK_TIMEOUT,
	SROCE_EXPIRED_PROBE,
};

static inline void sroce_timers_restart(struct sroce_timers *timers)
{
	timers->restart_timeout = true;
	timers->restart_probe = true;
}

static inline void sroce_timers_restart_probe(struct sroce_timers *timers)
{
	timers->restart_probe = true;
}

/* The oldest PSN has been acknowledged. */
static inline void sroce_timers_on_ack(struct sroce_timers *timers,
				       const struct sroce_retry_attr *attr)
{
	timers->retries_left = attr->retry_cnt;
	timers->rnr_retries_left = attr->rnr_retry;
	timers->attempts = 0;
	timers->stretch = max(timers->stretch, timers->timeouts);
	timers->timeouts = 0;
	timers->rnr_waiting = false;
	sroce_timers_restart(timers);
}

static inline void sroce_timers_end_backoff(struct sroce_timers *timers)
{
	timers->probes_since_rtt = 0;
}

/* The timeouts have come from loss, and not from a long RTT. */
static inline void sroce_timers_end_stretch(struct sroce_timers *timers)
{
	timers->stretch = 0;
	timers->timeouts = 0;
}

static inline void sroce_timers_on_rtt_sample(struct sroce_timers *timers)
{
	sroce_timers_end_backoff(timers);
	sroce_timers_end_stretch(timers);
}

void sroce_timers_init(struct sroce_timers *timers,
		       const struct sroce_retry_attr *attr);
void sroce_timers_on_retransmit(struct sroce_timers *timers);
/* The first ACK since a probe has come, @delay after it. */
void sroce_timers_on_probe_ack(struct sroce_timers *timers, u64 delay, u64 pto);

/* These two return false if no retry is left. A @free one needs none. */
bool sroce_timers_retry(struct sroce_timers *timers, bool free);
bool sroce_timers_start_rnr_wait(struct sroce_timers *timers,
				 const struct sroce_retry_attr *attr,
				 u32 delay_code, u64 now);

/* While packets are in flight. Returns the next deadline, or 0 for none. */
u64 sroce_timers_arm(struct sroce_timers *timers,
		     const struct sroce_retry_attr *attr,
		     const struct sroce_waits *waits, u64 now);
/* Stops the ACK timeout and the probe, until the next sroce_timers_arm(). */
static inline void sroce_timers_pause(struct sroce_timers *timers, u64 now)
{
	timers->paused_at = now;
}

/* How long a requester with these attributes goes on retransmitting. */
u64 sroce_timers_patience(const struct sroce_retry_attr *attr);
/* The first RNR code from @least_code on that covers @ns, or the longest. */
u8 sroce_timers_rnr_code(u64 ns, u8 least_code);

/* The caller retransmits for whichever has expired. */
enum sroce_expiry sroce_timers_expire(struct sroce_timers *timers, u64 now);

#endif
