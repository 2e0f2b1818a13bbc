// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The set of PSNs, against a bitmap. */

#include "loss/psn_set.h"
#include "vnet/vnet.h"

#define PSNS 256
/* The PSNs wrap half way. */
#define BASE (U32_MAX - PSNS / 2)

static void expect_same(struct kunit *test, const struct sroce_psn_set *set,
			const unsigned long *model)
{
	u32 from = vnet_random(PSNS),
	    first = find_next_zero_bit(model, PSNS, from);
	struct sroce_psn_range gap = { BASE + from, BASE + PSNS };

	KUNIT_ASSERT_EQ(test, set->psns, bitmap_weight(model, PSNS));
	KUNIT_ASSERT_EQ(test, sroce_psn_set_has(set, BASE + from),
			test_bit(from, model));
	sroce_psn_set_first_gap(set, &gap);
	KUNIT_ASSERT_EQ(test, gap.first - BASE, first);
	KUNIT_ASSERT_EQ(test, gap.end - BASE,
			find_next_bit(model, PSNS, first));
}

static void agrees_with_a_bitmap(struct kunit *test)
{
	struct sroce_psn_set set = {};
	DECLARE_BITMAP(model, PSNS) = {};

	vnet_open(test, 1);
	for (int i = 0; i < 5000; i++) {
		u32 psns = ONE_OF(1, 1, 1, 2, 9),
		    first = vnet_random(PSNS - psns + 1);

		if (vnet_chance(20)) {
			sroce_psn_set_remove_before(&set, BASE + first);
			bitmap_clear(model, 0, first);
		} else {
			sroce_psn_set_add(&set, BASE + first,
					  BASE + first + psns);
			bitmap_set(model, first, psns);
		}
		expect_same(test, &set, model);
	}
	sroce_psn_set_remove_before(&set, BASE + PSNS);
	KUNIT_EXPECT_NULL(test, set.ranges);
}

static void full_set_only_merges(struct kunit *test)
{
	struct sroce_psn_set set = {};

	for (u32 psn = 0; psn < 4 * SROCE_MAX_PSN_RANGES; psn += 2)
		sroce_psn_set_add(&set, psn, psn + 1);
	KUNIT_EXPECT_EQ(test, set.psns, SROCE_MAX_PSN_RANGES);
	sroce_psn_set_add(&set, 1, 2);
	KUNIT_EXPECT_EQ(test, set.psns, SROCE_MAX_PSN_RANGES + 1);
	KUNIT_EXPECT_EQ(test, set.count, SROCE_MAX_PSN_RANGES - 1);
	sroce_psn_set_clear(&set);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(agrees_with_a_bitmap),
	KUNIT_CASE(full_set_only_merges),
	{},
};

static struct kunit_suite psn_set_suite = {
	.name = "sroce_psn_set",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(psn_set_suite);
