// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Random numbers are sparse, so they live in a hash table, not an xarray. */

#include <linux/delay.h>
#include <linux/random.h>

#include "id_table.h"

/* The device's limits keep a table under an eighth full. */
#define MAX_DRAWS 32

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct sroce_id, node),
	.key_offset = offsetof(struct sroce_id, value),
	.key_len = sizeof_field(struct sroce_id, value),
	.automatic_shrinking = true,
};

int sroce_id_table_init(struct sroce_id_table *table)
{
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

int sroce_id_add_random(struct sroce_id_table *table, struct sroce_id *id)
{
	int draws, err;

	might_sleep();
	for (draws = 0; draws < MAX_DRAWS; draws++) {
		err = sroce_id_add(table, id,
				   get_random_u32_inclusive(SROCE_ID_MIN,
							    SROCE_ID_MAX));
		if (!err)
			return 0;
		/* The table is outgrowing its worker: let that catch up. */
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
	lockdep_assert_in_rcu_read_lock();
	return rhashtable_lookup(&table->hash, &value, params);
}
