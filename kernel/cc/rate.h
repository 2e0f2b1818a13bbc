/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Measuring a rate and keeping to one. Throughout this folder, rates are in
 * kb/s, times in nanoseconds, and the time is an argument.
 */
#ifndef SROCE_CC_RATE_H
#define SROCE_CC_RATE_H

#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/types.h>

/* A byte takes this many nanoseconds at 1 kb/s. */
#define SROCE_BYTE_NS 8000000ULL

/* What a packet is taken to cost besides its payload. */
#define SROCE_PACKET_OVERHEAD 64

/* A paced sender sends this much at once. More would draw marks by itself. */
#define SROCE_QUANTUM_NS 50000
#define SROCE_MAX_QUANTUM 32768
/* After a late timer, it may catch up this long's worth. */
#define SROCE_SLACK_NS 100000

static inline u64 sroce_time_to_send(u64 bytes, u32 rate)
{
	return div_u64(bytes * SROCE_BYTE_NS, rate);
}

static inline u32 sroce_rate_of(u64 bytes, u64 time)
{
	bytes = min_t(u64, bytes, ~0ULL / SROCE_BYTE_NS);
	return min_t(u64, div64_u64(bytes * SROCE_BYTE_NS, time), U32_MAX);
}

static inline u64 sroce_bytes_in(u64 time, u32 rate)
{
	return div_u64(time * rate, SROCE_BYTE_NS);
}

static inline u32 sroce_pacing_quantum(u32 rate)
{
	return clamp_t(u64, sroce_bytes_in(SROCE_QUANTUM_NS, rate), 1,
		       SROCE_MAX_QUANTUM);
}

/* When the next quantum is due, after one that was due at @due has been sent. */
static inline u64 sroce_pace(u64 due, u64 now, u32 bytes, u32 rate)
{
	u64 time = sroce_time_to_send(bytes, rate);
	u64 slack = max_t(u64, time, SROCE_SLACK_NS);

	return (due + slack < now ? now - slack : due) + time;
}

struct sroce_meter {
	u64 start;
	u64 bytes;
	u32 last_rate;
};

static inline void sroce_meter_add(struct sroce_meter *meter, u64 now,
				   u64 interval, u32 bytes)
{
	if (now - meter->start >= interval) {
		meter->last_rate =
			sroce_rate_of(meter->bytes, now - meter->start);
		meter->start = now;
		meter->bytes = 0;
	}
	meter->bytes += bytes;
}

/* The higher of the last interval's rate and this one's. */
static inline u32 sroce_meter_read(const struct sroce_meter *meter, u64 now,
				   u64 interval)
{
	u64 elapsed = now - meter->start;

	return max(elapsed < 2 * interval ? meter->last_rate : 0,
		   sroce_rate_of(meter->bytes, max(elapsed, interval)));
}

#endif
