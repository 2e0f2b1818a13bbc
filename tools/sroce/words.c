// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a command's arguments. */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "command.h"
#include "output.h"

const char *take_word(char ***words, const char *what)
{
	if (!**words)
		usage_error("%s is missing", what);
	return *(*words)++;
}

const char *optional_word(char **words)
{
	if (words[0] && words[1])
		usage_error("unexpected \"%s\"", words[1]);
	return words[0];
}

uint32_t take_number(char ***words, const char *what)
{
	unsigned long long value;
	const char *word = **words;
	char *end;

	if (!word)
		usage_error("%s needs a value", what);
	++*words;
	value = strtoull(word, &end, 10);
	if (!isdigit((unsigned char)*word) || *end || value > UINT32_MAX)
		usage_error("%s needs an unsigned 32-bit number, not \"%s\"",
			    what, word);
	return value;
}

uint32_t take_positive(char ***words, const char *what)
{
	uint32_t value = take_number(words, what);

	if (!value)
		usage_error("%s must be at least 1", what);
	return value;
}

/* A unit is required: to tc a bare number is bits, and to ip it is megabits. */
uint32_t take_rate(char ***words)
{
	static const char *const units[] = { "kbit", "mbit", "gbit", "tbit" };
	const char *word = take_word(words, "the rate");
	size_t digits = strspn(word, "0123456789.");
	char *unit;
	double rate = strtod(word, &unit);

	if (!strcmp(word, "none"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++, rate *= 1000) {
		if (!digits || unit != word + digits ||
		    strcasecmp(unit, units[i]))
			continue;
		if (rate < 1 || rate > 4e9)
			usage_error(
				"rate must be from 1kbit to 4tbit, or none");
		return rate + 0.5;
	}
	usage_error(
		"rate needs none, or kbit, mbit, gbit or tbit as in 200mbit, not \"%s\"",
		word);
}
