// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads a command's arguments. */

#include <string.h>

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

uint32_t take_quantity(char ***words, const char *what, enum quantity quantity,
		       uint32_t least, uint32_t most)
{
	const char *complaint;
	uint64_t value;

	if (!**words)
		usage_error("%s needs a value", what);
	complaint = parse_quantity(quantity, *(*words)++, least, most, &value);
	if (complaint)
		usage_error("%s %s", what, complaint);
	return value;
}
