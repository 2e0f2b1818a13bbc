// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Counts, sizes, times and rates. The arithmetic is in integers, because a
 * double cannot hold every offset, and strtod() follows the locale.
 */

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "parse.h"

#define DIGITS "0123456789"
#define SPELLINGS 3

/* A list of these goes from small to large, and ends with a factor of 0. */
struct unit {
	uint64_t factor; /* in bytes, microseconds or bits per second */
	const char *any_case[SPELLINGS];
	const char *exact_case[SPELLINGS];
};

static const struct unit no_units[1];

/* To dd, "b" is a block of 512 bytes. */
static const struct unit size_units[] = {
	{ 1, .exact_case = { "B" } },
	{ 1ULL << 10, .any_case = { "KiB", "Ki", "K" } },
	{ 1ULL << 20, .any_case = { "MiB", "Mi", "M" } },
	{ 1ULL << 30, .any_case = { "GiB", "Gi", "G" } },
	{ 1ULL << 40, .any_case = { "TiB", "Ti", "T" } },
	{},
};

/* To systemd, "M" is a month. */
static const struct unit time_units[] = {
	{ 1, .exact_case = { "us" } },
	{ 1000, .exact_case = { "ms" } },
	{ 1000000, .exact_case = { "s", "sec" } },
	{ 60000000, .exact_case = { "min", "m" } },
	{ 3600000000, .exact_case = { "h" } },
	{},
};

/* "MB/s" would be bytes. */
static const struct unit rate_units[] = {
	{ 1000, { "kbit", "kbit/s" }, { "kb/s", "Kb/s" } },
	{ 1000000, { "mbit", "mbit/s" }, { "Mb/s" } },
	{ 1000000000, { "gbit", "gbit/s" }, { "Gb/s" } },
	{ 1000000000000, { "tbit", "tbit/s" }, { "Tb/s" } },
	{},
};

static const struct grammar {
	const char *noun;
	const struct unit *units;
	uint64_t result_factor;
	uint64_t bare_factor; /* 0 if a unit is required */
	bool rounds; /* else the result must come out whole */
	uint64_t example; /* in the result's unit; 0 for none */
} grammars[] = {
	[QUANTITY_COUNT] = { "a whole number", no_units, 1, 1, false, 0 },
	[QUANTITY_BYTES] = { "a size", size_units, 1, 1, false, 1 << 20 },
	[QUANTITY_MS] = { "a time", time_units, 1000, 1000000, true, 30000 },
	/* To tc a bare number is bits, and to ip it is megabits. */
	[QUANTITY_KBPS] = { "a rate", rate_units, 1000, 0, true, 200000 },
};

struct span {
	const char *start;
	size_t length;
};

struct number {
	struct span whole, fraction, unit;
};

/* Moves *@text past the characters in @set, and returns them. */
static struct span take_span(const char **text, const char *set)
{
	struct span span = { *text, strspn(*text, set) };

	*text += span.length;
	return span;
}

static bool split_number(const char *text, struct number *number)
{
	*number = (struct number){};
	take_span(&text, PARSE_BLANKS);
	text += *text == '+';
	number->whole = take_span(&text, DIGITS);
	if (*text == '.') {
		text++;
		number->fraction = take_span(&text, DIGITS);
	}
	take_span(&text, PARSE_BLANKS);
	number->unit = (struct span){ text, strcspn(text, PARSE_BLANKS) };
	text += number->unit.length;
	take_span(&text, PARSE_BLANKS);
	return !*text && (number->whole.length || number->fraction.length);
}

/* In a Turkish locale, tolower('I') is not 'i'. */
static char fold_case(char letter)
{
	return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool span_spells(struct span span, const char *word, bool any_case)
{
	if (!word || strlen(word) != span.length)
		return false;
	for (size_t i = 0; i < span.length; i++)
		if (any_case ? fold_case(span.start[i]) != fold_case(word[i]) :
			       span.start[i] != word[i])
			return false;
	return true;
}

/* Returns 0 if there is no such unit. */
static uint64_t find_factor(const struct grammar *grammar, struct span name)
{
	if (!name.length)
		return grammar->bare_factor;
	for (const struct unit *unit = grammar->units; unit->factor; unit++)
		for (int i = 0; i < SPELLINGS; i++)
			if (span_spells(name, unit->any_case[i], true) ||
			    span_spells(name, unit->exact_case[i], false))
				return unit->factor;
	return 0;
}

/* Rounds down, and clears @exact if that loses anything. Fails on overflow. */
static bool multiply_number(const struct number *number, uint64_t factor,
			    uint64_t *product, bool *exact)
{
	uint64_t whole = 0, part = 0;

	for (size_t i = 0; i < number->whole.length; i++)
		if (__builtin_mul_overflow(whole, 10, &whole) ||
		    __builtin_add_overflow(whole, number->whole.start[i] - '0',
					   &whole))
			return false;
	*exact = true;
	for (size_t i = number->fraction.length; i--; part /= 10) {
		part += (number->fraction.start[i] - '0') * factor;
		*exact &= !(part % 10);
	}
	return !__builtin_mul_overflow(whole, factor, product) &&
	       !__builtin_add_overflow(*product, part, product);
}

struct amount {
	char text[32];
};

/* Spells @value in the largest unit that divides it. */
static struct amount spell_amount(const struct grammar *grammar, uint64_t value)
{
	uint64_t count = value;
	struct amount amount;
	const char *name = "";

	for (const struct unit *unit = grammar->units; unit->factor; unit++) {
		uint64_t step = unit->factor / grammar->result_factor;

		if (step == 1 || (step && value && !(value % step))) {
			count = value / step;
			name = unit->any_case[0] ?: unit->exact_case[0];
		}
	}
	snprintf(amount.text, sizeof(amount.text), "%" PRIu64 "%s", count,
		 name);
	return amount;
}

static const char *refuse_quantity(const struct grammar *grammar,
				   const char *text, uint64_t least,
				   uint64_t most, const char *reason)
{
	struct amount example =
		spell_amount(grammar, MIN(MAX(grammar->example, least), most));
	static __thread char complaint[320];

	snprintf(complaint, sizeof(complaint),
		 "takes %s from %s to %s%s%s, not \"%.64s\"%s%s", grammar->noun,
		 spell_amount(grammar, least).text,
		 spell_amount(grammar, most).text,
		 grammar->example ? ", such as " : "",
		 grammar->example ? example.text : "", text,
		 *reason ? ": " : "", reason);
	return complaint;
}

/* Some units are refused because other programs disagree on their meaning. */
static const char *explain_unit(const struct grammar *grammar, struct span name)
{
	struct span prefix = { name.start, 1 };

	if (!name.length)
		return "the unit is missing";
	if (*name.start == ',')
		return "write it with no comma";
	if (grammar->units == size_units && name.length == 2 &&
	    fold_case(name.start[1]) == 'b' && find_factor(grammar, prefix) > 1)
		return "that unit could be a power of 1000 or of 1024; KiB, MiB and GiB are clear";
	if (grammar->units == size_units)
		return "the units are B, KiB, MiB, GiB and TiB";
	if (grammar->units == time_units)
		return "the units are us, ms, s, min and h";
	if (grammar->units == rate_units)
		return "the units are kbit, mbit, gbit and tbit";
	return "";
}

/* Returns NULL, or the reason for a refusal, which is "" if it is plain. */
static const char *read_quantity(const struct grammar *grammar,
				 const char *text, uint64_t least,
				 uint64_t most, uint64_t *value)
{
	uint64_t factor, product, result, rest;
	struct number number;
	bool exact;

	if (!split_number(text, &number))
		return "";
	factor = find_factor(grammar, number.unit);
	if (!factor)
		return explain_unit(grammar, number.unit);
	/* Where the point groups digits, "4.000" is four thousand. */
	if (factor == 1 && number.fraction.length)
		return "write it with no point";
	if (!multiply_number(&number, factor, &product, &exact))
		return "";
	if (!exact && !grammar->rounds)
		return "that is not a whole number of bytes";

	result = product / grammar->result_factor;
	rest = product % grammar->result_factor;
	if (result < least || result > most || (result == most && rest))
		return "";
	*value = result + (2 * rest >= grammar->result_factor);
	return NULL;
}

const char *parse_quantity(enum quantity quantity, const char *text,
			   uint64_t least, uint64_t most, uint64_t *value)
{
	const struct grammar *grammar = &grammars[quantity];
	const char *reason = read_quantity(grammar, text, least, most, value);

	return reason ? refuse_quantity(grammar, text, least, most, reason) :
			NULL;
}
