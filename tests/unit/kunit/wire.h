/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Two ports on a faulty wire, in virtual time. Nothing happens except in
 * wire_step(), and all that happens follows from a seed.
 */
#ifndef SROCE_TEST_WIRE_H
#define SROCE_TEST_WIRE_H

#include <linux/prandom.h>

#include "transport/engine/runner.h"

/* The same in both directions. Chances are in thousandths. */
struct wire_faults {
	u32 loss;
	u32 batch_loss;
	u32 outage; /* of up to two round trips, which a packet may start */
	u32 duplication;
	u32 reordering; /* by up to two round trips */
	u32 marking;
	u32 dies_after; /* so many packets; 0 for never */
};

struct wire_shape {
	u32 delay_ns;
	u32 byte_ns;
	u32 tick_ns; /* what arrives between two ticks is received together */
	u32 local_queue; /* in bytes */
	bool merges; /* a batch that has met no fault arrives whole */
};

struct wire_end {
	struct sroce_port port;
	struct sroce_qp *qp; /* its only one */
	struct wire *wire;
	struct wire_end *peer;
	struct sock sk; /* only counts what is queued locally */
	struct socket_wq sk_waiters; /* stays empty */
	struct sk_buff_head arriving; /* by tstamp */

	/* 0 if there is no such event. */
	u64 timer_at;
	u64 worker_at;
	u64 drained_at;

	u64 outage_until;
	bool waits_for_room;
	bool early_worker; /* every other one is */
};

struct wire {
	struct wire_faults faults;
	struct wire_shape shape;
	struct rnd_state random;
	u32 packets; /* that have been put on it */
	u32 lost;
	struct wire_end ends[2];
};

extern u64 wire_clock;

static inline struct wire_end *wire_end_of(struct sroce_link *link)
{
	return container_of(link, struct wire_end, port.link);
}

static inline u32 wire_random(struct wire *wire, u32 below)
{
	return reciprocal_scale(prandom_u32_state(&wire->random), below);
}

static inline bool wire_chance(struct wire *wire, u32 thousandths)
{
	return thousandths && wire_random(wire, 1000) < thousandths;
}

#define wire_counter(end, name) wire_end_counter(end, SROCE_COUNTER_##name)
u64 wire_end_counter(struct wire_end *end, enum sroce_counter counter);

/* The wire is all zero. */
void wire_init(struct wire *wire, u32 seed);
/* Takes the skb. */
void wire_send(struct wire_end *from, struct sk_buff *skb, u32 packets);
/*
 * Moves the clock to the next event and runs that, or to @until if it is sooner
 * and not 0. Returns false if there is neither.
 */
bool wire_step(struct wire *wire, u64 until);

#endif
