/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A set of PSNs, as sorted ranges. It takes no memory while it is empty. */
#ifndef SROCE_LOSS_PSN_SET_H
#define SROCE_LOSS_PSN_SET_H

#include "../wire/psn.h"

#define SROCE_MAX_PSN_RANGES 512

/* All zero is the empty set. No two ranges touch. */
struct sroce_psn_set {
	struct sroce_psn_range *ranges;
	u32 psns;
	u16 count;
	u16 capacity;
};

/* PSNs that would need a range too many, or more memory, are left out. */
void sroce_psn_set_add(struct sroce_psn_set *set, u32 first, u32 end);
void sroce_psn_set_remove_before(struct sroce_psn_set *set, u32 psn);
void sroce_psn_set_clear(struct sroce_psn_set *set);

/* Shortens @range to its first run that is not in the set, or to nothing. */
void sroce_psn_set_first_gap(const struct sroce_psn_set *set,
			     struct sroce_psn_range *range);
bool sroce_psn_set_has(const struct sroce_psn_set *set, u32 psn);

/* The PSN after the highest, or @otherwise. */
static inline u32 sroce_psn_set_end(const struct sroce_psn_set *set,
				    u32 otherwise)
{
	return set->count ? set->ranges[set->count - 1].end : otherwise;
}

#endif
