// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Counts retries, and works out the deadlines that timers.h lists. */

#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "timers.h"

#define INFINITE_RNR_RETRIES 7
#define RNR_CODES 32
/* The ACK timeout is this, doubled as often as the attribute says. */
#define TIMEOUT_UNIT_NS 4096ULL
/* Softirqs are too easily late for a shorter timeout: 8 ms. */
#define MIN_TIMEOUT_EXPONENT 11
#define MAX_PROBE_DOUBLINGS 10
#define POLLS_PER_TIMEOUT 8
#define MAX_STRETCH 7
/* Queues seldom hold ACKs back for this long. */
#define LONG_BACKOFF_NS (500 * NSEC_PER_MSEC)

void sroce_timers_init(struct sroce_timers *timers,
		       const struct sroce_retry_attr *attr)
{
	*timers = (struct sroce_timers){
		.retries_left = attr->retry_cnt,
		.rnr_retries_left = attr->rnr_retry,
	};
}

void sroce_timers_on_retransmit(struct sroce_timers *timers)
{
	timers->restart_probe = true;
	if (timers->attempts < U8_MAX)
		timers->attempts++;
}

bool sroce_timers_retry(struct sroce_timers *timers, bool free)
{
	if (!free && !timers->retries_left)
		return false;
	timers->retries_left -= !free;
	/* Free retries, which have no limit, must not put the timeout off. */
	timers->restart_timeout |= !free || !timers->attempts;
	return true;
}

/* The codes run 10, 20, 30, 40, 60, 80, 120 us..., and 0 follows 31. */
static u64 rnr_delay_ns(u32 code)
{
	u64 step = 10 * NSEC_PER_USEC;

	if (code == 1)
		return step;
	code = code ?: RNR_CODES;
	return (code % 2 ? 3 : 2) * step << (code / 2 - 1);
}

u8 sroce_timers_rnr_code(u64 ns, u8 least_code)
{
	u8 code = least_code ?: RNR_CODES;

	while (code < RNR_CODES && rnr_delay_ns(code) < ns)
		code++;
	return code % RNR_CODES;
}

bool sroce_timers_start_rnr_wait(struct sroce_timers *timers,
				 const struct sroce_retry_attr *attr,
				 u32 delay_code, u64 now)
{
	if (!timers->rnr_retries_left)
		return false;
	if (attr->rnr_retry != INFINITE_RNR_RETRIES)
		timers->rnr_retries_left--;

	/* The peer is there, however long it keeps us waiting. */
	timers->retries_left = attr->retry_cnt;
	timers->attempts = 0;
	timers->timeouts = 0;
	timers->rnr_waiting = true;
	timers->timeout_at = now + rnr_delay_ns(delay_code);
	return true;
}

/*
 * The ACK after a probe gives no RTT sample, since it may be for either copy
 * (Karn's problem). So the wait stays long until there is a sample, or an RTT
 * that has leapt would never be learnt (RFC 6298, 5).
 */
static u64 probe_backoff(const struct sroce_timers *timers, u64 pto)
{
	int tries = max(timers->attempts, timers->probes_since_rtt);

	return pto << clamp(tries - 1, 0, MAX_PROBE_DOUBLINGS);
}

/*
 * A prompt ACK after a long silence is surely the probe's, so the RTT has not
 * leapt. Without this, a lost tail that needs a probe for each packet would take
 * twice as long for each: hours, on a QP with no ACK timeout.
 */
void sroce_timers_on_probe_ack(struct sroce_timers *timers, u64 delay, u64 pto)
{
	if (delay < pto && probe_backoff(timers, pto) > LONG_BACKOFF_NS)
		timers->probes_since_rtt = 0;
}

static u64 ack_timeout_ns(u8 exponent)
{
	return TIMEOUT_UNIT_NS << max_t(u8, exponent, MIN_TIMEOUT_EXPONENT);
}

/*
 * An RTT beyond the timeout is never sampled, since every packet is resent
 * first. So after a late ACK the next may take as long, until there is a sample.
 */
static u64 ack_timeout_at(const struct sroce_timers *timers, u8 exponent,
			  u64 least, u64 now)
{
	if (!exponent)
		return 0;
	return now +
	       max(ack_timeout_ns(exponent), least) * (1 + timers->stretch);
}

/*
 * Where losses come in runs, a run ends only after so many packets, however
 * slowly they are sent. POLLs need no backing off to learn the RTT, so enough of
 * them are sent to outlast any run.
 */
static u64 probe_wait(const struct sroce_timers *timers, u8 exponent,
		      const struct sroce_waits *waits)
{
	u64 wait = probe_backoff(timers, waits->probe);

	if (!waits->polls || !exponent)
		return wait;
	return min(wait, max(waits->probe,
			     ack_timeout_ns(exponent) / POLLS_PER_TIMEOUT));
}

u64 sroce_timers_patience(const struct sroce_retry_attr *attr)
{
	return ack_timeout_ns(attr->timeout) * max_t(u8, attr->retry_cnt, 1);
}

static void resume_timers(struct sroce_timers *timers, u64 now)
{
	if (timers->timeout_at)
		timers->timeout_at += now - timers->paused_at;
	timers->probe_at += now - timers->paused_at;
	timers->paused_at = 0;
}

u64 sroce_timers_arm(struct sroce_timers *timers,
		     const struct sroce_retry_attr *attr,
		     const struct sroce_waits *waits, u64 now)
{
	if (unlikely(timers->paused_at))
		resume_timers(timers, now);
	if (timers->restart_timeout || !timers->timeout_at)
		timers->timeout_at = ack_timeout_at(timers, attr->timeout,
						    waits->least_timeout, now);
	if (timers->restart_probe || !timers->probe_at)
		timers->probe_at =
			now + probe_wait(timers, attr->timeout, waits);
	timers->restart_timeout = false;
	timers->restart_probe = false;
	return min_not_zero(timers->timeout_at, timers->probe_at);
}

enum sroce_expiry sroce_timers_expire(struct sroce_timers *timers, u64 now)
{
	bool timed_out = timers->timeout_at && now >= timers->timeout_at;

	if (timers->rnr_waiting) {
		if (!timed_out)
			return SROCE_EXPIRED_NOTHING;
		timers->rnr_waiting = false;
		timers->restart_timeout = true;
		return SROCE_EXPIRED_RNR_WAIT;
	}
	if (timers->paused_at)
		return SROCE_EXPIRED_NOTHING;
	if (timed_out && !timers->restart_timeout) {
		timers->timeouts += timers->timeouts < MAX_STRETCH;
		return SROCE_EXPIRED_ACK_TIMEOUT;
	}
	if (!timers->probe_at || now < timers->probe_at ||
	    timers->restart_probe)
		return SROCE_EXPIRED_NOTHING;
	if (timers->probes_since_rtt <= MAX_PROBE_DOUBLINGS)
		timers->probes_since_rtt++;
	return SROCE_EXPIRED_PROBE;
}
