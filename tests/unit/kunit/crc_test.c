// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every CRC engine that this CPU has agrees with the kernel's crc32_le(). */

#include <kunit/test.h>
#include <linux/crc32.h>
#include <linux/prandom.h>

#include "mem/ascending.h"

#define ROOM 4300
#define GUARD 0xa5

static bool engine_agrees(enum sroce_crc_engine engine, u32 seed, u8 *copy,
			  const u8 *data, size_t len)
{
	u32 expected = crc32_le(seed, data, len);

	memset(copy - 1, GUARD, len + 2);
	sroce_copy(engine, copy, data, len);
	if (memcmp(copy, data, len))
		return false;
	memset(copy, GUARD, len);
	sroce_copy_ascending(engine, copy, data, len);
	if (memcmp(copy, data, len))
		return false;
	memset(copy, GUARD, len);
	sroce_copy_to_end(engine, copy, data, len);
	if (memcmp(copy, data, len))
		return false;
	memset(copy, GUARD, len);
	return sroce_crc(engine, seed, data, len) == expected &&
	       sroce_crc_copy(engine, seed, copy, data, len) == expected &&
	       !memcmp(copy, data, len) && copy[-1] == GUARD &&
	       copy[len] == GUARD;
}

static void check_lengths(struct kunit *test, size_t from, size_t to)
{
	u8 *data = kunit_kmalloc(test, ROOM, GFP_KERNEL);
	u8 *copy = kunit_kmalloc(test, ROOM, GFP_KERNEL);
	struct rnd_state random;
	size_t len;

	KUNIT_ASSERT_TRUE(test, data && copy);
	prandom_seed_state(&random, from);
	prandom_bytes_state(&random, data, ROOM);

	for (len = from; len <= to; len++) {
		enum sroce_crc_engine best = sroce_crc_begin(), engine;
		u32 seed = prandom_u32_state(&random), wrong = 0;

		/* The data ends with its allocation, where KASAN watches. */
		for (engine = 0; engine <= best; engine++)
			if (!engine_agrees(engine, seed, copy + 1 + seed % 128,
					   data + ROOM - len, len))
				wrong |= BIT(engine);
		sroce_crc_end(best);
		KUNIT_ASSERT_EQ_MSG(test, wrong, 0, "engines, at %zu bytes",
				    len);
	}
}

static void short_lengths(struct kunit *test)
{
	check_lengths(test, 0, 1100);
}

static void longest_packets(struct kunit *test)
{
	check_lengths(test, 4080, 4140);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(short_lengths),
	KUNIT_CASE(longest_packets),
	{},
};

static struct kunit_suite crc_suite = {
	.name = "sroce_crc",
	.test_cases = cases,
};

kunit_test_suite(crc_suite);
