// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The key table, and what a cursor lets a key do. */

#include <kunit/test.h>
#include <rdma/ib_verbs.h>

#include "mem/cursor.h"

#define IOVA 0x10000
#define PIECE 100
#define PIECES 3
#define LENGTH (PIECES * PIECE)

/* One region, whose pieces lie in memory in reverse order. */
struct fixture {
	struct sroce_id_table keys;
	struct sroce_extents extents;
	struct sroce_region *region;
	struct ib_pd pd, other_pd;
	u8 memory[PIECES][PIECE];
};

static int set_up(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	int i;

	KUNIT_ASSERT_NOT_NULL(test, f);
	KUNIT_ASSERT_EQ(test, sroce_id_table_init(&f->keys), 0);
	KUNIT_ASSERT_EQ(test, sroce_extents_init(&f->extents, PIECES), 0);
	for (i = PIECES - 1; i >= 0; i--)
		KUNIT_ASSERT_EQ(test,
				sroce_extents_append(&f->extents, f->memory[i],
						     PIECE),
				0);
	f->region = sroce_region_create(&f->keys, &f->pd, SROCE_REGION_FIXED);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, f->region);
	sroce_region_grant(f->region, &(struct sroce_grant){
					      .pd = &f->pd,
					      .iova = IOVA,
					      .length = LENGTH,
					      .access = IB_ACCESS_REMOTE_READ,
					      .extents = &f->extents,
				      });
	test->priv = f;
	return 0;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (!f)
		return;
	sroce_region_destroy(&f->keys, f->region);
	sroce_extents_destroy(&f->extents);
	sroce_id_table_destroy(&f->keys);
}

/* The length of the piece at @offset of @sge, or 0 if it is refused. */
static u32 translate(struct fixture *f, const struct ib_pd *pd,
		     struct sroce_sge sge, u32 offset, u32 access, void **piece)
{
	struct sroce_piece found = {};
	struct sroce_cursor cursor;
	u32 len;

	local_bh_disable();
	rcu_read_lock();
	sroce_cursor_init(&cursor, &f->keys, 0, NULL);
	sroce_cursor_seek(&cursor, pd, &sge, offset, access);
	len = sroce_cursor_next(&cursor, U32_MAX, &found);
	*piece = found.addr;
	sroce_cursor_release(&cursor);
	rcu_read_unlock();
	local_bh_enable();
	return len;
}

static bool permits(struct fixture *f, u64 addr, u32 length, u32 key,
		    u32 access)
{
	void *piece;

	return translate(f, &f->pd, (struct sroce_sge){ addr, length, key }, 0,
			 access, &piece);
}

static void translates_every_offset(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct sroce_sge all = { IOVA, LENGTH, f->region->key };
	u32 offset;

	for (offset = 0; offset < LENGTH; offset++) {
		void *piece, *expected = &f->memory[PIECES - 1 - offset / PIECE]
						   [offset % PIECE];

		KUNIT_ASSERT_EQ(test,
				translate(f, &f->pd, all, offset, 0, &piece),
				PIECE - offset % PIECE);
		KUNIT_ASSERT_PTR_EQ(test, piece, expected);
	}
}

static void refuses_other_ranges(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 key = f->region->key;

	KUNIT_EXPECT_TRUE(test, permits(f, IOVA + LENGTH - 1, 1, key, 0));
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA + LENGTH, 1, key, 0));
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA - 1, 2, key, 0));
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA, LENGTH + 1, key, 0));
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA + 1, U32_MAX, key, 0));
	KUNIT_EXPECT_FALSE(test, permits(f, U64_MAX - 1, 8, key, 0));
}

static void refuses_other_keys_rights_and_domains(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct sroce_sge sge = { IOVA, 1, f->region->key };
	void *piece;
	int bit;

	KUNIT_EXPECT_TRUE(test,
			  permits(f, IOVA, 1, sge.lkey, IB_ACCESS_REMOTE_READ));
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA, 1, sge.lkey,
					 IB_ACCESS_REMOTE_WRITE));
	KUNIT_EXPECT_EQ(test, translate(f, &f->other_pd, sge, 0, 0, &piece), 0);
	for (bit = 0; bit < 32; bit++)
		KUNIT_EXPECT_FALSE(test,
				   permits(f, IOVA, 1, sge.lkey ^ BIT(bit), 0));
}

static void refuses_after_revocation(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, sroce_region_grant(f->region, NULL), 0);
	KUNIT_EXPECT_FALSE(test, permits(f, IOVA, 1, f->region->key, 0));
}

/* Of keys that counted up, or came back after use, one would give the next. */
static void keys_follow_no_pattern(struct kunit *test)
{
	struct fixture *f = test->priv;
	u32 previous = f->region->key, close = 0;
	int i;

	for (i = 0; i < 256; i++) {
		struct sroce_region *region = sroce_region_create(
			&f->keys, &f->pd, SROCE_REGION_FIXED);

		KUNIT_ASSERT_NOT_ERR_OR_NULL(test, region);
		close += abs_diff(region->key, previous) < SZ_64K;
		previous = region->key;
		sroce_region_destroy(&f->keys, region);
	}
	KUNIT_EXPECT_LT(test, close, 5);
}

/* Chance would repeat about four of these. */
static void numbers_are_not_reused(struct kunit *test)
{
	unsigned long *seen = kunit_kzalloc(test, SZ_16M / 8, GFP_KERNEL);
	struct fixture *f = test->priv;
	struct sroce_id id;
	int i;

	KUNIT_ASSERT_NOT_NULL(test, seen);
	for (i = 0; i < 12000; i++) {
		KUNIT_ASSERT_EQ(test, sroce_id_add_random(&f->keys, &id), 0);
		sroce_id_remove(&f->keys, &id);
		KUNIT_ASSERT_FALSE(test, __test_and_set_bit(id.value, seen));
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(translates_every_offset),
	KUNIT_CASE(refuses_other_ranges),
	KUNIT_CASE(refuses_other_keys_rights_and_domains),
	KUNIT_CASE(refuses_after_revocation),
	KUNIT_CASE(keys_follow_no_pattern),
	KUNIT_CASE(numbers_are_not_reused),
	{},
};

static struct kunit_suite keys_suite = {
	.name = "sroce_keys",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(keys_suite);
