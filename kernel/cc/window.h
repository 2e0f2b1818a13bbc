/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a requester knows of its path: the round-trip time, and how many bytes
 * may be in flight. The window grows quickly while the RTT shows no queue, and
 * by a packet a round trip once it does.
 */
#ifndef SROCE_CC_WINDOW_H
#define SROCE_CC_WINDOW_H

#include "rate.h"

#define SROCE_FIRST_WINDOW (72 * 1024)
#define SROCE_MAX_WINDOW (4 * 1024 * 1024)

/* All zero until there is a sample. */
struct sroce_rtt {
	u32 latest;
	u32 smoothed;
	u32 variation;
	u32 least;
	u32 risen; /* how many samples in a row have been well above that */
};

struct sroce_window {
	u32 size;
	u32 packet; /* the bytes in a full one */
	u32 credit; /* acknowledged bytes towards the next packet of growth */
	bool starting; /* nothing has been lost or marked yet */
};

/* @exact is false if it may be the answer to an earlier copy of the packet. */
void sroce_rtt_sample(struct sroce_rtt *rtt, u64 sample, bool exact);
/* The RTT at this moment, when a packet has been out for @waited. */
u32 sroce_rtt_now(const struct sroce_rtt *rtt, u64 waited);
/* After this long an answer is overdue. */
u64 sroce_rtt_patience(const struct sroce_rtt *rtt);

void sroce_window_init(struct sroce_window *window, u32 packet);
/* For a sender that the window is holding back. */
void sroce_window_grow(struct sroce_window *window, const struct sroce_rtt *rtt,
		       u32 acked);
/* Whether a queue has stood on the path for long enough to explain a loss. */
bool sroce_window_sees_queue(const struct sroce_window *window,
			     const struct sroce_rtt *rtt);
void sroce_window_cut(struct sroce_window *window, u32 to_percent);

#endif
