// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies to and from a device's memory, for which RAM stands in. */

#include <kunit/test.h>
#include <linux/prandom.h>

#include "mem/ascending.h"
#include "mem/io_x86.h"
#include "vnet/slow_memory.h"

#define BLOCK SROCE_ASCENDING_BLOCK
#define LINE SROCE_IO_LINE
/* Past two rounds of the longest unrolled loop, with a head and a tail. */
#define MAX_LEN (35 * BLOCK)
#define ROOM SZ_8K
#define GUARD 0xa5

struct buffers {
	u8 *data;
	u8 *copy;
};

static struct buffers make_buffers(struct kunit *test)
{
	struct buffers b = {
		.data = kunit_kmalloc(test, ROOM, GFP_KERNEL),
		.copy = kunit_kmalloc(test, ROOM, GFP_KERNEL),
	};
	struct rnd_state random;

	KUNIT_ASSERT_TRUE(test, b.data && b.copy);
	prandom_seed_state(&random, 1);
	prandom_bytes_state(&random, b.data, ROOM);
	return b;
}

static bool copy_is_exact(bool claim, struct sroce_piece to,
			  struct sroce_piece from, u32 len)
{
	enum sroce_crc_engine engine;

	memset(to.addr - BLOCK, GUARD, len + 2 * BLOCK);
	engine = claim ? sroce_crc_begin() : SROCE_CRC_KERNEL;
	real_piece_copy(engine, to, from, len);
	sroce_crc_end(engine);
	return !memcmp(to.addr, from.addr, len) &&
	       !memchr_inv(to.addr - BLOCK, GUARD, BLOCK) &&
	       !memchr_inv(to.addr + len, GUARD, BLOCK);
}

/* Every length at every offset in a block. The source's offset varies too. */
static void check_copies(struct kunit *test, struct sroce_piece to,
			 struct sroce_piece from)
{
	/* KASAN under emulation would take minutes. 37 is prime to a block. */
	u32 step = IS_ENABLED(CONFIG_KASAN) ? 37 : 1;
	struct buffers b = make_buffers(test);

	for (u32 i = 0; i < (MAX_LEN + 1) * BLOCK; i += step) {
		u32 len = i / BLOCK, offset = i % BLOCK;
		u32 skew = (offset + len / 3) % BLOCK;

		to.addr = b.copy + BLOCK + offset;
		from.addr = b.data + skew;
		KUNIT_ASSERT_TRUE_MSG(
			test,
			copy_is_exact(true, to, from, len) &&
				copy_is_exact(false, to, from, len),
			"%u bytes from offset %u to %u", len, skew, offset);
		cond_resched();
	}
}

static const struct sroce_piece ram;
static const struct sroce_piece bar = { .io = true, .vectors = true };

static void reads(struct kunit *test)
{
	check_copies(test, ram, bar);
}

static void streaming_reads(struct kunit *test)
{
	struct sroce_piece from = { .io = true, .streams = true };

	check_copies(test, ram, from);
}

static void writes(struct kunit *test)
{
	check_copies(test, bar, ram);
}

static void ascending_writes(struct kunit *test)
{
	struct sroce_piece to = bar;

	to.ascending = true;
	check_copies(test, to, ram);
}

static void between_devices(struct kunit *test)
{
	check_copies(test, bar, bar);
}

/* A block's second line must wait for the barrier after its first. */
static void column_skips_other_lines(struct kunit *test)
{
	struct buffers b = make_buffers(test);

	for (u32 len = 0; len <= MAX_LEN; len += BLOCK) {
		enum sroce_crc_engine engine = sroce_crc_begin();
		bool sse = IS_ENABLED(CONFIG_X86_64) && engine >= SROCE_CRC_SSE;

		memset(b.copy, GUARD, ROOM);
		if (sse)
			sroce_io_write_column_sse(
				(void __force __iomem *)b.copy, b.data, len);
		sroce_crc_end(engine);
		if (!sse)
			kunit_skip(test, "no SSE");
		for (u32 at = 0; at < ROOM; at++)
			KUNIT_ASSERT_EQ(test, b.copy[at],
					at < len && at % BLOCK < LINE ?
						b.data[at] :
						GUARD);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(reads),
	KUNIT_CASE(streaming_reads),
	KUNIT_CASE(writes),
	KUNIT_CASE(ascending_writes),
	KUNIT_CASE(between_devices),
	KUNIT_CASE(column_skips_other_lines),
	{},
};

static struct kunit_suite io_suite = {
	.name = "sroce_io",
	.test_cases = cases,
};

kunit_test_suite(io_suite);
