/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The virtual network's clock, events, random numbers and memory. Nothing
 * happens except in vnet_step(), and all that happens follows from a seed.
 * Documentation/virtual-network.md shows how to write a scenario.
 */
#ifndef SROCE_VNET_H
#define SROCE_VNET_H

#include <kunit/test.h>
#include <linux/prandom.h>
#include <linux/timerqueue.h>

struct vnet_event {
	struct timerqueue_node node;
	void (*run)(struct vnet_event *event);
};

/* There is one at a time, as the transport has one clock. */
struct vnet {
	struct kunit *test;
	u64 now; /* in nanoseconds */
	/* Spent reading a device (slow_memory.h). Only the transport sees it. */
	u64 copying_ns;
	u32 device_ns_per_byte;
	u64 copying_in_event_ns;
	u64 longest_copying_ns; /* in one event */
	struct timerqueue_head events;
	struct rnd_state random;
	struct list_head objects; /* the newest first */
	u32 hosts;
	struct race *race; /* see race.h; usually NULL */
};

extern struct vnet vnet;

/* Closes the last network, and opens an empty one. */
void vnet_open(struct kunit *test, u32 seed);
/* Releases all that is in it. This is a suite's exit function. */
void vnet_close(struct kunit *test);
/* Zeroed memory that lasts until then. A failure ends the test. */
void *vnet_alloc(size_t size, void (*release)(void *object));

void vnet_event_init(struct vnet_event *event,
		     void (*run)(struct vnet_event *event));
/* Moves it if it is pending. Events of one instant run in the order set. */
void vnet_event_set(struct vnet_event *event, u64 when);
void vnet_event_cancel(struct vnet_event *event);

/* Like queue_work(), this leaves a pending event alone. */
static inline void vnet_event_queue(struct vnet_event *event, u64 delay_ns)
{
	if (!timerqueue_node_queued(&event->node))
		vnet_event_set(event, vnet.now + delay_ns);
}

/*
 * Moves the clock to the next event, or to @until if that is sooner and not 0,
 * and runs all that is due. Returns false if there is neither.
 */
bool vnet_step(u64 until);
void vnet_run(u64 duration_ns);

static inline u32 vnet_random(u32 below)
{
	return reciprocal_scale(prandom_u32_state(&vnet.random), below);
}

static inline bool vnet_chance(u32 thousandths)
{
	return thousandths && vnet_random(1000) < thousandths;
}

static inline u32 vnet_choose(const u32 *values, u32 count)
{
	return values[vnet_random(count)];
}

#define ONE_OF(...)                               \
	vnet_choose((const u32[]){ __VA_ARGS__ }, \
		    sizeof((u32[]){ __VA_ARGS__ }) / sizeof(u32))

#endif
