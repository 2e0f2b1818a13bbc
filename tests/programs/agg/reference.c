// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Every value becomes a long double, which holds any of them exactly. */

#include <math.h>
#include <string.h>

#include "reference.h"

static const struct format {
	int bytes;
	bool has_sign;
	int fraction_bits; /* 0 for an integer */
} formats[TYPES] = {
	{ 1, true, 0 },	 { 1, false, 0 }, { 2, true, 0 },  { 2, false, 0 },
	{ 4, true, 0 },	 { 4, false, 0 }, { 8, true, 0 },  { 8, false, 0 },
	{ 2, true, 10 }, { 2, true, 7 },  { 4, true, 23 }, { 8, true, 52 },
};

static bool has_index(struct reduction kind)
{
	return kind.op == SROCE_AGG_MINLOC || kind.op == SROCE_AGG_MAXLOC;
}

static size_t index_place(struct reduction kind)
{
	return formats[kind.type].bytes == 8 ? 8 : 4;
}

size_t kind_bytes(struct reduction kind)
{
	return has_index(kind) ? 2 * index_place(kind) :
				 (size_t)formats[kind.type].bytes;
}

bool kind_next(struct reduction *kind)
{
	if (kind->op++ < (formats[kind->type].fraction_bits ? SROCE_AGG_MAXLOC :
							      SROCE_AGG_LXOR))
		return true;
	kind->op = 0;
	return ++kind->type < TYPES;
}

static uint64_t bits_of(const struct format *format, const void *element)
{
	uint64_t bits = 0;

	memcpy(&bits, element, format->bytes);
	return bits;
}

static int32_t index_of(struct reduction kind, const void *element)
{
	int32_t index = 0;

	if (has_index(kind))
		memcpy(&index, element + index_place(kind), sizeof(index));
	return index;
}

static int top_exponent(const struct format *format)
{
	return (1 << (8 * format->bytes - 1 - format->fraction_bits)) - 1;
}

static long double value_of(const struct format *format, const void *element)
{
	long double size;
	uint64_t bits = bits_of(format, element);
	uint64_t sign = 1ULL << (8 * format->bytes - 1);
	uint64_t one = 1ULL << format->fraction_bits, fraction = bits % one;
	int exponent, top;

	if (!format->fraction_bits)
		return bits -
		       (format->has_sign && bits & sign ? 2.0L * sign : 0);
	exponent = (bits & ~sign) / one;
	top = top_exponent(format);
	if (exponent == top)
		size = fraction ? NAN : INFINITY;
	else
		size = ldexpl(fraction + (exponent ? one : 0),
			      (exponent ?: 1) - top / 2 -
				      format->fraction_bits);
	return bits & sign ? -size : size;
}

static uint64_t rounded(const struct format *format, long double value)
{
	uint64_t sign = (uint64_t)!!signbit(value) << (8 * format->bytes - 1);
	uint64_t one = 1ULL << format->fraction_bits;
	int top = top_exponent(format), exponent;

	if (!isfinite(value) || !value)
		return sign | (value ? top * one + !!isnan(value) : 0);
	exponent = fmax(ilogbl(value) + top / 2, 1);
	if (exponent >= top)
		return sign | top * one;
	/* A carry out of the fraction raises the exponent, as it should. */
	return sign |
	       ((exponent - 1) * one +
		llrintl(ldexpl(fabsl(value),
			       format->fraction_bits + top / 2 - exponent)));
}

static uint64_t mix(uint64_t x)
{
	for (int round = 0; round < 3; round++)
		x = (x ^ x >> 29) * 0x9e3779b97f4a7c15 + 1;
	return x ^ x >> 32;
}

void element_make(struct reduction kind, uint64_t seed, void *element)
{
	const struct format *format = &formats[kind.type];
	uint64_t bits = mix(seed), choice = mix(bits);
	int32_t index = choice % 1000 - 500;

	/* Ties and zeroes; and floats whose sum has to be rounded. */
	if (choice >> 62 == 0)
		bits %= 3;
	else if (choice >> 63 && format->fraction_bits)
		bits = rounded(format, (int64_t)bits * ldexpl(1, -60));
	memset(element, 0, kind_bytes(kind));
	memcpy(element, &bits, format->bytes);
	if (has_index(kind))
		memcpy(element + index_place(kind), &index, sizeof(index));
}

static bool displaces(struct reduction kind, const void *ours,
		      const void *theirs)
{
	long double a = value_of(&formats[kind.type], ours);
	long double b = value_of(&formats[kind.type], theirs);

	if (a == b || (isnan(a) && isnan(b)))
		return index_of(kind, theirs) < index_of(kind, ours);
	if (isnan(a) || isnan(b))
		return isnan(b);
	return (kind.op == SROCE_AGG_MIN || kind.op == SROCE_AGG_MINLOC) ==
	       (b < a);
}

/* A long double is too short to round a sum of doubles only once. */
static uint64_t float_sum(const struct format *format, const void *ours,
			  const void *theirs)
{
	long double a = value_of(format, ours), b = value_of(format, theirs);

	return rounded(format,
		       format->bytes == 8 ? (double)a + (double)b : a + b);
}

void element_combine(struct reduction kind, void *result, const void *other)
{
	const struct format *format = &formats[kind.type];
	uint64_t a = bits_of(format, result), b = bits_of(format, other);
	uint64_t outcomes[] = {
		[SROCE_AGG_SUM] = a + b,     [SROCE_AGG_BAND] = a & b,
		[SROCE_AGG_BOR] = a | b,     [SROCE_AGG_BXOR] = a ^ b,
		[SROCE_AGG_LAND] = a && b,   [SROCE_AGG_LOR] = a || b,
		[SROCE_AGG_LXOR] = !a != !b,
	};

	if (kind.op == SROCE_AGG_SUM && format->fraction_bits)
		outcomes[kind.op] = float_sum(format, result, other);
	if (kind.op == SROCE_AGG_SUM || kind.op > SROCE_AGG_MAXLOC)
		memcpy(result, &outcomes[kind.op], format->bytes);
	else if (displaces(kind, result, other))
		memcpy(result, other, kind_bytes(kind));
}

bool elements_match(struct reduction kind, const void *a, const void *b)
{
	const struct format *format = &formats[kind.type];

	return index_of(kind, a) == index_of(kind, b) &&
	       (bits_of(format, a) == bits_of(format, b) ||
		(isnan(value_of(format, a)) && isnan(value_of(format, b))));
}
