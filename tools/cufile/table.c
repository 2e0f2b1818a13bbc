// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A sorted array: rows are looked up for every transfer, and seldom change. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "table.h"

static size_t count_at_or_below(const struct cufile_table *table, uintptr_t key)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->rows[middle].key <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct cufile_row *find_row(const struct cufile_table *table,
				   uintptr_t key)
{
	size_t n = count_at_or_below(table, key);

	return n && table->rows[n - 1].key == key ? &table->rows[n - 1] : NULL;
}

static int grow(struct cufile_table *table)
{
	size_t capacity = 2 * table->capacity ?: 16;
	struct cufile_row *rows;

	rows = reallocarray(table->rows, capacity, sizeof(*rows));
	if (!rows)
		return -ENOMEM;
	table->rows = rows;
	table->capacity = capacity;
	return 0;
}

int cufile_table_add(struct cufile_table *table, uintptr_t key, void *value)
{
	size_t n = count_at_or_below(table, key);

	if (find_row(table, key))
		return -EEXIST;
	if (table->count == table->capacity && grow(table))
		return -ENOMEM;
	memmove(&table->rows[n + 1], &table->rows[n],
		(table->count - n) * sizeof(*table->rows));
	table->rows[n] = (struct cufile_row){ key, value };
	table->count++;
	return 0;
}

void *cufile_table_find(const struct cufile_table *table, uintptr_t key)
{
	struct cufile_row *row = find_row(table, key);

	return row ? row->value : NULL;
}

void *cufile_table_at_or_below(const struct cufile_table *table, uintptr_t key)
{
	size_t n = count_at_or_below(table, key);

	return n ? table->rows[n - 1].value : NULL;
}

void *cufile_table_remove(struct cufile_table *table, uintptr_t key)
{
	struct cufile_row *row = find_row(table, key);
	void *value;

	if (!row)
		return NULL;
	value = row->value;
	table->count--;
	memmove(row, row + 1,
		(table->rows + table->count - row) * sizeof(*row));
	return value;
}

void cufile_table_clear(struct cufile_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		free(table->rows[i].value);
	free(table->rows);
	*table = (struct cufile_table){};
}
