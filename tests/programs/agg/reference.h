/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a reduction should give, worked out in other ways than the node's. */
#ifndef AGG_TEST_REFERENCE_H
#define AGG_TEST_REFERENCE_H

#include <err.h>
#include <sroce-agg.h>
#include <stdbool.h>

#define TYPES (SROCE_AGG_FLOAT64 + 1)
#define LARGEST_ELEMENT 16

#define check(condition, ...)                 \
	do {                                  \
		if (!(condition))             \
			errx(1, __VA_ARGS__); \
	} while (0)

struct reduction {
	enum sroce_agg_type type;
	enum sroce_agg_op op;
};

/* From all zero, to each type with each of its operations. */
bool kind_next(struct reduction *kind);
size_t kind_bytes(struct reduction kind);

/* Any value, with the awkward ones likely. The same seed gives the same one. */
void element_make(struct reduction kind, uint64_t seed, void *element);
void element_combine(struct reduction kind, void *result, const void *other);
/* Any two NaNs are the same. */
bool elements_match(struct reduction kind, const void *a, const void *b);

#endif
