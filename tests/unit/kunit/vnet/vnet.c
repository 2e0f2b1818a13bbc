// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs the virtual network's events in order, and owns its objects. */

#include <linux/jhash.h>

#include "vnet.h"

struct object {
	struct list_head list;
	void (*release)(void *object);
	u64 data[];
};

struct vnet vnet = { .objects = LIST_HEAD_INIT(vnet.objects) };

void vnet_open(struct kunit *test, u32 seed)
{
	/* Each case has its own series. */
	u64 series = jhash(test->name, strlen(test->name), seed);

	vnet_close(test);
	/* To the transport, a time of 0 means "none". */
	vnet = (struct vnet){ .test = test, .now = NSEC_PER_SEC };
	timerqueue_init_head(&vnet.events);
	INIT_LIST_HEAD(&vnet.objects);
	prandom_seed_state(&vnet.random, series * GOLDEN_RATIO_64);
	/* The first few numbers of neighbouring seeds are alike. */
	for (int i = 0; i < 16; i++)
		prandom_u32_state(&vnet.random);
}

void vnet_close(struct kunit *test)
{
	struct object *object, *next;

	/* Pending events lie in any of the objects, so none is freed yet. */
	list_for_each_entry(object, &vnet.objects, list)
		if (object->release)
			object->release(object->data);
	list_for_each_entry_safe(object, next, &vnet.objects, list)
		kvfree(object);
	INIT_LIST_HEAD(&vnet.objects);
}

void *vnet_alloc(size_t size, void (*release)(void *object))
{
	struct object *object = kvzalloc(sizeof(*object) + size, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(vnet.test, object);
	object->release = release;
	list_add(&object->list, &vnet.objects);
	return object->data;
}

void vnet_event_init(struct vnet_event *event,
		     void (*run)(struct vnet_event *event))
{
	timerqueue_init(&event->node);
	event->run = run;
}

void vnet_event_cancel(struct vnet_event *event)
{
	if (timerqueue_node_queued(&event->node))
		timerqueue_del(&vnet.events, &event->node);
}

void vnet_event_set(struct vnet_event *event, u64 when)
{
	vnet_event_cancel(event);
	event->node.expires = max(when, vnet.now);
	timerqueue_add(&vnet.events, &event->node);
}

bool vnet_step(u64 until)
{
	struct timerqueue_node *next = timerqueue_getnext(&vnet.events);

	if (next)
		until = min_not_zero(until, (u64)next->expires);
	if (!until)
		return false;
	vnet.now = until;
	while (next && next->expires == until) {
		struct vnet_event *event =
			container_of(next, struct vnet_event, node);

		timerqueue_del(&vnet.events, next);
		vnet.copying_in_event_ns = 0;
		event->run(event);
		next = timerqueue_getnext(&vnet.events);
	}
	cond_resched();
	return true;
}

void vnet_run(u64 duration_ns)
{
	u64 end = vnet.now + duration_ns;

	while (vnet.now < end)
		vnet_step(end);
}
