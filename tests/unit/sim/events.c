// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A binary heap. */

#include <err.h>
#include <stdlib.h>

#include "events.h"

static struct event *heap;
static size_t count, capacity;

void events_clear(void)
{
	count = 0;
}

void events_add(struct event event)
{
	size_t i;

	if (count == capacity) {
		capacity = 2 * capacity + 1024;
		heap = realloc(heap, capacity * sizeof(*heap));
		if (!heap)
			err(1, "events");
	}
	for (i = count++; i && event.time < heap[(i - 1) / 2].time;
	     i = (i - 1) / 2)
		heap[i] = heap[(i - 1) / 2];
	heap[i] = event;
}

struct event events_take(void)
{
	struct event first, last;
	size_t i, child;

	if (!count)
		errx(1, "every flow has stalled");
	first = heap[0];
	last = heap[--count];
	for (i = 0; (child = 2 * i + 1) < count; i = child) {
		child += heap[child + 1].time < heap[child].time;
		if (last.time <= heap[child].time)
			break;
		heap[i] = heap[child];
	}
	heap[i] = last;
	return first;
}
