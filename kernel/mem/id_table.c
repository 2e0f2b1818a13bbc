// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Random numbers are sparse, so they live in a hash table, not an xarray. */

#include <linux/delay.h>
#include <linux/random.h>

#include "id_table.h"

/* The device's limits keep a table under an eighth full. */
#define MAX_DRAWS 32

#define HALF_BITS 12
#define HALF_MASK GENMASK(HALF_BITS - 1, 0)
#define ROUNDS 10
/* Only half of each permutation is drawn, or its last numbers could be guessed. */
#define DRAWS_PER_ORDER_BITS (2 * HALF_BITS - 1)

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct sroce_id, node),
	.key_offset = offsetof(struct sroce_id, value),
	.key_len = sizeof_field(struct sroce_id, value),
	.automatic_shrinking = true,
};

int sroce_id_table_init(struct sroce_id_table *table)
{
	get_random_bytes(&table->secret, sizeof(table->secret));
	atomic64_set(&table->draws, 0);
	return rhashtable_init(&table->hash, &params);
}

void sroce_id_table_destroy(struct sroce_id_table *table)
{
	WARN_ON(atomic_read(&table->hash.nelems));
	rhashtable_destroy(&table->hash);
}

int sroce_id_add(struct sroce_id_table *table, struct sroce_id *id, u32 value)
{
	id->value = value;
	return rhashtable_lookup_insert_fast(&table->hash, &id->node, params);
}

/*
 * Numbers come in a secret order, from a Feistel network over a counter. Plain
 * chance would soon repeat one: the peer's CM then refuses the new QP as stale,
 * and late packets reach it.
 */
static u32 permute_id(const struct sroce_id_table *table, u64 count)
{
	u64 order = count >> DRAWS_PER_ORDER_BITS;
	u32 place = count & GENMASK(DRAWS_PER_ORDER_BITS - 1, 0);
	u32 left = place >> HALF_BITS, right = place & HALF_MASK, round;

	for (round = 0; round < ROUNDS; round++) {
		left ^= siphash_2u64(order, round << HALF_BITS | right,
				     &table->secret) &
			HALF_MASK;
		swap(left, right);
	}
	return left << HALF_BITS | right;
}

static u32 draw_id(struct sroce_id_table *table)
{
	u32 value;

	do {
		value = permute_id(table, atomic64_inc_return(&table->draws));
	} while (value < SROCE_ID_MIN || value > SROCE_ID_MAX);
	return value;
}

int sroce_id_add_random(struct sroce_id_table *table, struct sroce_id *id)
{
	int draws, err;

	might_sleep();
	for (draws = 0; draws < MAX_DRAWS; draws++) {
		err = sroce_id_add(table, id, draw_id(table));
		if (!err)
			return 0;
		/* The table is full until rhashtable's worker has enlarged it. */
		if (err != -EEXIST)
			msleep(20);
	}
	return -ENOMEM;
}

void sroce_id_remove(struct sroce_id_table *table, struct sroce_id *id)
{
	WARN_ON(rhashtable_remove_fast(&table->hash, &id->node, params));
}

struct sroce_id *sroce_id_find(struct sroce_id_table *table, u32 value)
{
	lockdep_assert(rcu_read_lock_held());
	return rhashtable_lookup(&table->hash, &value, params);
}
