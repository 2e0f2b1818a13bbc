/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Runs two actions against each other, on two real CPUs.
 *
 * Each call that the transport makes to a seam is a race point. In each round,
 * the second action starts when the first reaches one of these, chosen at
 * random. In most rounds the first then waits there, with whatever locks it
 * holds. So narrow windows are hit however fast or slow the kernel is.
 *
 * Meanwhile the clock stands still and links carry nothing. No timer or ACK can
 * then make up for a lost wake-up, and no outcome depends on the host's speed.
 */
#ifndef SROCE_VNET_RACE_H
#define SROCE_VNET_RACE_H

#include "endpoint.h"

struct race {
	u32 timer_ns; /* if set, QPs' timers do fire, after so long */
	atomic_t activity; /* counts the calls that have queued a worker */

	struct task_struct *thread;
	void (*second)(void *context);
	void *context;
	wait_queue_head_t waiters;
	atomic_t started; /* rounds of the second action */
	atomic_t finished;
	int points; /* the most that a first action has passed */
	atomic_t points_left; /* until the second starts */
	u32 linger_us;
};

/* Opens a network for races. Skips the test unless two CPUs are online. */
void race_open(struct kunit *test);
/* Runs one round, and returns when both actions have. */
void race_run(void (*first)(void *context), void (*second)(void *context),
	      void *context);
void race_pass_point(struct race *race);

static inline void race_point(void)
{
	if (vnet.race)
		race_pass_point(vnet.race);
}

/* Hands the host all that has been sent to it. Returns whether there was any. */
bool race_deliver(struct vnet_host *host);
/* Returns when neither QP has a worker that is queued or running. */
void race_flush(struct endpoint *a, struct endpoint *b);

#endif
