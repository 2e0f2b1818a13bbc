// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RTT is smoothed as TCP's is (RFC 6298). */

#include "window.h"

#define MAX_RTT_NS 1000000000
#define FIRST_PATIENCE_NS 16000000
/* Scheduling alone delays a software peer by this much. */
#define JITTER_NS 200000

/* Our own burst after each repair raises the RTT too, but not for this long. */
#define STANDING_SAMPLES 8

#define MIN_PACKETS 2
/* Once past the start, a window on an empty path grows by a part in this. */
#define GROWTH_DIVISOR 16

void sroce_rtt_sample(struct sroce_rtt *rtt, u64 sample, bool exact)
{
	u32 time = clamp_t(u64, sample, 1, MAX_RTT_NS);

	if (!rtt->smoothed) {
		rtt->smoothed = time;
		rtt->variation = time / 2;
	} else {
		u32 error = max(time, rtt->smoothed) - min(time, rtt->smoothed);

		rtt->variation += error / 4 - rtt->variation / 4;
		rtt->smoothed += time / 8 - rtt->smoothed / 8;
	}
	rtt->latest = time;
	if (!rtt->least || (exact && time < rtt->least))
		rtt->least = time;
	if (time > rtt->least + max_t(u32, rtt->least / 2, JITTER_NS))
		rtt->risen = min_t(u32, rtt->risen + 1, STANDING_SAMPLES);
	else
		rtt->risen = 0;
}

u32 sroce_rtt_now(const struct sroce_rtt *rtt, u64 waited)
{
	return clamp_t(u64, waited, rtt->latest, MAX_RTT_NS);
}

u64 sroce_rtt_patience(const struct sroce_rtt *rtt)
{
	if (!rtt->smoothed)
		return FIRST_PATIENCE_NS;
	return max(rtt->smoothed, rtt->latest) + 2 * JITTER_NS +
	       max_t(u64, 4ULL * rtt->variation, rtt->smoothed / 8);
}

void sroce_window_init(struct sroce_window *window, u32 packet)
{
	*window = (struct sroce_window){
		.size = SROCE_FIRST_WINDOW,
		.packet = packet,
		.starting = true,
	};
}

void sroce_window_grow(struct sroce_window *window, const struct sroce_rtt *rtt,
		       u32 acked)
{
	u32 growth = 0;

	window->credit += acked;
	if (window->credit >= window->size) {
		window->credit = 0;
		growth = window->packet;
	}
	if (!rtt->risen)
		growth += window->starting ? acked : acked / GROWTH_DIVISOR;
	window->size = min_t(u32, window->size + growth, SROCE_MAX_WINDOW);
}

bool sroce_window_sees_queue(const struct sroce_window *window,
			     const struct sroce_rtt *rtt)
{
	return rtt->risen >= (window->starting ? 1 : STANDING_SAMPLES);
}

void sroce_window_cut(struct sroce_window *window, u32 to_percent)
{
	window->size = max(window->size / 100 * to_percent,
			   MIN_PACKETS * window->packet);
	window->credit = 0;
	window->starting = false;
}
