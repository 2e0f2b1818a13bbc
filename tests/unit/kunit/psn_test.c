// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* PSN arithmetic, around both the wire's wrap and our own. */

#include <kunit/test.h>
#include <linux/sizes.h>

#include "wire/psn.h"

static void expands_to_the_nearest(struct kunit *test)
{
	static const u32 bases[] = { 0,		1,	    0x7fffff, 0xffffff,
				     0x1000000, 0x12345678, U32_MAX };
	static const s32 distances[] = { 0,	1,	  -1,	    1000,
					 -1000, 0x7fffff, -0x800000 };
	size_t i, j;

	for (i = 0; i < ARRAY_SIZE(bases); i++) {
		for (j = 0; j < ARRAY_SIZE(distances); j++) {
			u32 psn = bases[i] + distances[j];

			KUNIT_EXPECT_EQ(test, psn,
					sroce_psn_expand(psn & SROCE_PSN_MASK,
							 bases[i]));
		}
	}
}

static void half_the_space_is_the_past(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test,
			   sroce_psn_before(sroce_psn_expand(0x7fffff, 0), 0));
	KUNIT_EXPECT_TRUE(test,
			  sroce_psn_before(sroce_psn_expand(0x800000, 0), 0));
}

static void order_survives_the_wrap(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, sroce_psn_before(U32_MAX, 0));
	KUNIT_EXPECT_FALSE(test, sroce_psn_before(0, U32_MAX));
	KUNIT_EXPECT_FALSE(test, sroce_psn_before(7, 7));
}

static void counts_packets(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, 1, sroce_psn_count(0, 8));
	KUNIT_EXPECT_EQ(test, 1, sroce_psn_count(256, 8));
	KUNIT_EXPECT_EQ(test, 2, sroce_psn_count(257, 8));
	KUNIT_EXPECT_EQ(test, SZ_4M, sroce_psn_count(SZ_1G, 8));
	KUNIT_EXPECT_EQ(test, SZ_1M, sroce_psn_count(U32_MAX, 12));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(expands_to_the_nearest),
	KUNIT_CASE(half_the_space_is_the_past),
	KUNIT_CASE(order_survives_the_wrap),
	KUNIT_CASE(counts_packets),
	{},
};

static struct kunit_suite psn_suite = {
	.name = "sroce_psn",
	.test_cases = cases,
};

kunit_test_suite(psn_suite);
