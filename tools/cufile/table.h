/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Pointers, sorted by a key. A zeroed table is empty. The caller locks. */
#ifndef CUFILE_TABLE_H
#define CUFILE_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct cufile_row {
	uintptr_t key;
	void *value;
};

struct cufile_table {
	struct cufile_row *rows;
	size_t count, capacity;
};

/* Returns 0, -EEXIST or -ENOMEM. */
int cufile_table_add(struct cufile_table *table, uintptr_t key, void *value);

/* These return NULL if there is no such row. */
void *cufile_table_find(const struct cufile_table *table, uintptr_t key);
void *cufile_table_at_or_below(const struct cufile_table *table, uintptr_t key);
void *cufile_table_remove(struct cufile_table *table, uintptr_t key);

/* Empties the table, and frees its values with free(). */
void cufile_table_clear(struct cufile_table *table);

#endif
