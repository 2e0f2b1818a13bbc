// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* An array suits it: PSNs mostly come at the end, and ranges are few. */

#include <linux/slab.h>

#include "psn_set.h"

#define FIRST_CAPACITY 8

/* The index of the first range that ends after @psn, or the count. */
static u32 find_range(const struct sroce_psn_set *set, u32 psn)
{
	u32 low = 0, high = set->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (sroce_psn_before(psn, set->ranges[middle].end))
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static bool make_room(struct sroce_psn_set *set)
{
	u32 capacity = 2 * set->capacity ?: FIRST_CAPACITY;
	struct sroce_psn_range *ranges;

	if (set->count < set->capacity)
		return true;
	if (capacity > SROCE_MAX_PSN_RANGES)
		return false;
	ranges = krealloc_array(set->ranges, capacity, sizeof(*ranges),
				GFP_ATOMIC | __GFP_NOWARN);
	if (!ranges)
		return false;
	set->ranges = ranges;
	set->capacity = capacity;
	return true;
}

/* Moves the ranges from index @from on, so that they start at @to. */
static void move_ranges(struct sroce_psn_set *set, u32 to, u32 from)
{
	memmove(set->ranges + to, set->ranges + from,
		(set->count - from) * sizeof(*set->ranges));
	set->count += to - from;
}

void sroce_psn_set_add(struct sroce_psn_set *set, u32 first, u32 end)
{
	u32 index = find_range(set, first - 1), next = index;

	for (; next < set->count &&
	       !sroce_psn_before(end, set->ranges[next].first);
	     next++) {
		first = sroce_psn_min(first, set->ranges[next].first);
		end = sroce_psn_max(end, set->ranges[next].end);
		set->psns -= set->ranges[next].end - set->ranges[next].first;
	}
	if (next == index && !make_room(set))
		return;
	if (next != index + 1)
		move_ranges(set, index + 1, next);
	set->ranges[index] = (struct sroce_psn_range){ first, end };
	set->psns += end - first;
}

void sroce_psn_set_clear(struct sroce_psn_set *set)
{
	kfree(set->ranges);
	*set = (struct sroce_psn_set){};
}

void sroce_psn_set_remove_before(struct sroce_psn_set *set, u32 psn)
{
	u32 kept = find_range(set, psn), i;

	if (kept == set->count) {
		sroce_psn_set_clear(set);
		return;
	}
	for (i = 0; i < kept; i++)
		set->psns -= set->ranges[i].end - set->ranges[i].first;
	if (kept)
		move_ranges(set, 0, kept);
	if (sroce_psn_before(set->ranges->first, psn)) {
		set->psns -= psn - set->ranges->first;
		set->ranges->first = psn;
	}
}

void sroce_psn_set_first_gap(const struct sroce_psn_set *set,
			     struct sroce_psn_range *range)
{
	u32 index = find_range(set, range->first);

	if (index < set->count &&
	    !sroce_psn_before(range->first, set->ranges[index].first))
		range->first =
			sroce_psn_min(set->ranges[index++].end, range->end);
	if (index < set->count)
		range->end =
			sroce_psn_min(range->end, set->ranges[index].first);
}

bool sroce_psn_set_has(const struct sroce_psn_set *set, u32 psn)
{
	u32 index = find_range(set, psn);

	return index < set->count &&
	       !sroce_psn_before(psn, set->ranges[index].first);
}
