/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Objects by a 24-bit number that a stranger cannot guess: QP numbers, keys
 * and address handles. Lookups are lock-free, so an object must outlive its
 * removal by an RCU grace period.
 */
#ifndef SROCE_MEM_ID_TABLE_H
#define SROCE_MEM_ID_TABLE_H

#include <linux/rhashtable.h>
#include <linux/siphash.h>

/* Numbers outside this range have meanings of their own as QP numbers. */
#define SROCE_ID_MIN 2
#define SROCE_ID_MAX 0xfffffe

struct sroce_id {
	struct rhash_head node;
	u32 value;
};

struct sroce_id_table {
	struct rhashtable hash;
	siphash_key_t secret;
	atomic64_t draws;
};

int sroce_id_table_init(struct sroce_id_table *table);
void sroce_id_table_destroy(struct sroce_id_table *table);

int sroce_id_add_random(struct sroce_id_table *table, struct sroce_id *id);
int sroce_id_add(struct sroce_id_table *table, struct sroce_id *id, u32 value);
void sroce_id_remove(struct sroce_id_table *table, struct sroce_id *id);
struct sroce_id *sroce_id_find(struct sroce_id_table *table, u32 value);

#endif
