/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Senders that always have data, each on a link of its own, and one switch port
 * that they share. It marks by the length of its queue and never drops, as with
 * PFC. Answers take an empty path back.
 */
#ifndef SIM_INCAST_H
#define SIM_INCAST_H

#include <linux/types.h>

struct network {
	u32 mbps; /* of every link */
	u32 rtt_us; /* with no queue */
	u32 k_min; /* in bytes */
	u32 k_max;
	double p_max;
	u32 run_ms; /* the second half is measured */
};

struct result {
	double mbps; /* on the wire, as the paper counts */
	double mean_queue; /* in bytes, over time */
	double p99_queue;
	double jain;
	/* Then all flows but one stop. It is up to 90% of the link after: */
	double regain_ms;
};

struct result incast(const struct network *network, u32 flows, u64 seed);

#endif
