// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Plain loops with no branches, which the compiler turns into vector code. */

#include <stdbool.h>
#include <string.h>

#include "reduce.h"
#include "reduce_x86.h"
#include "sroce-agg.h"

/* The dynamic linker picks the widest that the CPU has. */
#ifdef __x86_64__
#define FOR_EACH_CPU            \
	__attribute__((flatten, \
		       target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define FOR_EACH_CPU
#endif

static float from_bits(uint32_t bits)
{
	float value;

	memcpy(&value, &bits, sizeof(value));
	return value;
}

static uint32_t to_bits(float value)
{
	uint32_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}

/*
 * Short floats are added as floats and then rounded to nearest even. A float has
 * more than twice their digits, so that gives the correctly rounded sum.
 */
static float from_bfloat(uint16_t bits)
{
	return from_bits((uint32_t)bits << 16);
}

/* A NaN that comes from adding two of them has no bits that could carry. */
static uint16_t to_bfloat(float value)
{
	uint32_t bits = to_bits(value);

	return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static uint32_t choose(bool first, uint32_t a, uint32_t b)
{
	return (a & -first) | (b & (first - 1));
}

/* Subnormals go by way of a normal float, since CPUs are slow with them. */
static float from_half(uint16_t bits)
{
	uint32_t size = bits & 0x7fff;
	uint32_t normal =
		(size << 13) + (size < 0x7c00 ? 112 : 224) * (1U << 23);
	uint32_t tiny = to_bits((int32_t)size * (1.0f / (1 << 24)));

	return from_bits((uint32_t)(bits & 0x8000) << 16 |
			 choose(size < 0x400, tiny, normal));
}

static uint16_t to_half(float value)
{
	uint32_t bits = to_bits(value), size = bits & 0x7fffffff;
	uint32_t normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >>
			  13;
	/* Beside a half, a float's last digit is worth a subnormal's. */
	uint32_t tiny = to_bits(from_bits(size) + 0.5f) - to_bits(0.5f);
	uint32_t huge = size > 0x7f800000 ? 0x7e00 : 0x7c00;

	return (bits >> 16 & 0x8000) |
	       choose(size < 113U << 23, tiny,
		      choose(size < 143U << 23, normal, huge));
}

/* The elements are *a and *b. */
#define EACH(type, statement)                                      \
	do {                                                       \
		typeof(type) *restrict a = result;                 \
		const typeof(type) *restrict b = other;            \
		for (size_t n = bytes / sizeof(*a); n--; a++, b++) \
			statement;                                 \
	} while (0)

#define AS_IS(value) (value)
#define NEVER(value) ((void)(value), false)
#define IS_NAN(value) ((bool)__builtin_isnan(value))

/* Whether @theirs displaces @ours. A NaN wins against any number. */
#define BEATS(theirs, better, ours, is_nan) \
	(((theirs)better(ours)) | (is_nan(theirs) > is_nan(ours)))

#define EXTREME(type, better, read, is_nan) \
	EACH(type, *a = BEATS(read(*b), better, read(*a), is_nan) ? *b : *a)

#define LOCATION(pair, better, read, is_nan)                                \
	EACH(pair, *a = BEATS(read(b->value), better, read(a->value),       \
			      is_nan) || (b->index < a->index &&            \
					  !BEATS(read(a->value), better,    \
						 read(b->value), is_nan)) ? \
				*b :                                        \
				*a)

#define DEFINE_ORDERED(name, type, read, is_nan)                  \
	static void order_##name(void *result, const void *other, \
				 size_t bytes, unsigned int op)   \
	{                                                         \
		struct pair {                                     \
			type value;                               \
			int32_t index;                            \
		};                                                \
		if (op == SROCE_AGG_MIN)                          \
			EXTREME(type, <, read, is_nan);           \
		else if (op == SROCE_AGG_MAX)                     \
			EXTREME(type, >, read, is_nan);           \
		else if (op == SROCE_AGG_MINLOC)                  \
			LOCATION(struct pair, <, read, is_nan);   \
		else                                              \
			LOCATION(struct pair, >, read, is_nan);   \
	}

/* These operations are the same with a sign and without. */
#define DEFINE_INTEGER(bits)                                              \
	DEFINE_ORDERED(int##bits, int##bits##_t, AS_IS, NEVER)            \
	DEFINE_ORDERED(uint##bits, uint##bits##_t, AS_IS, NEVER)          \
	FOR_EACH_CPU static void reduce_##bits(                           \
		void *result, const void *other, size_t bytes,            \
		unsigned int type, unsigned int op)                       \
	{                                                                 \
		if (op == SROCE_AGG_SUM)                                  \
			EACH(uint##bits##_t, *a += *b);                   \
		else if (op == SROCE_AGG_BAND)                            \
			EACH(uint##bits##_t, *a &= *b);                   \
		else if (op == SROCE_AGG_BOR)                             \
			EACH(uint##bits##_t, *a |= *b);                   \
		else if (op == SROCE_AGG_BXOR)                            \
			EACH(uint##bits##_t, *a ^= *b);                   \
		else if (op == SROCE_AGG_LAND)                            \
			EACH(uint##bits##_t, *a = (*a != 0) & (*b != 0)); \
		else if (op == SROCE_AGG_LOR)                             \
			EACH(uint##bits##_t, *a = (*a | *b) != 0);        \
		else if (op == SROCE_AGG_LXOR)                            \
			EACH(uint##bits##_t, *a = (*a != 0) ^ (*b != 0)); \
		else if (type == SROCE_AGG_INT##bits)                     \
			order_int##bits(result, other, bytes, op);        \
		else                                                      \
			order_uint##bits(result, other, bytes, op);       \
	}

#define DEFINE_FLOAT(name, type, read, write)                        \
	DEFINE_ORDERED(name, type, read, IS_NAN)                     \
	FOR_EACH_CPU static void reduce_##name(                      \
		void *result, const void *other, size_t bytes,       \
		unsigned int unused, unsigned int op)                \
	{                                                            \
		if (op == SROCE_AGG_SUM)                             \
			EACH(type, *a = write(read(*a) + read(*b))); \
		else                                                 \
			order_##name(result, other, bytes, op);      \
	}

DEFINE_INTEGER(8)
DEFINE_INTEGER(16)
DEFINE_INTEGER(32)
DEFINE_INTEGER(64)
DEFINE_FLOAT(half, uint16_t, from_half, to_half)
DEFINE_FLOAT(bfloat, uint16_t, from_bfloat, to_bfloat)
DEFINE_FLOAT(float, float, AS_IS, AS_IS)
DEFINE_FLOAT(double, double, AS_IS, AS_IS)

void reduce(void *result, const void *other, size_t bytes, unsigned int type,
	    unsigned int op)
{
	static typeof(reduce) *const loops[] = {
		reduce_8,    reduce_8,	    reduce_16,	  reduce_16,
		reduce_32,   reduce_32,	    reduce_64,	  reduce_64,
		reduce_half, reduce_bfloat, reduce_float, reduce_double,
	};
	size_t done = 0;

	if (op == SROCE_AGG_SUM)
		done = reduce_x86_sum(result, other, bytes, type);
	loops[type](result + done, other + done, bytes - done, type, op);
}
