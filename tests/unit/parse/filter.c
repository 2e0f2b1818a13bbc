// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Parses each text on standard input, and prints its value or the complaint.
 * Texts and answers end with a zero byte.
 *
 *	sroce-parse count|bytes|ms|kbps LEAST MOST
 *	sroce-parse address PORT
 */

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

static const char *const quantities[] = {
	[QUANTITY_COUNT] = "count",
	[QUANTITY_BYTES] = "bytes",
	[QUANTITY_MS] = "ms",
	[QUANTITY_KBPS] = "kbps",
};

static const char *print_address(char **words, const char *text)
{
	struct address address;
	const char *complaint = parse_address(text, atoi(words[1]), &address);

	if (!complaint)
		printf("%s %u", address.host, address.port);
	return complaint;
}

static const char *print_quantity(char **words, const char *text)
{
	enum quantity quantity = 0;
	const char *complaint;
	uint64_t value;

	while (strcmp(words[0], quantities[quantity]))
		quantity++;
	complaint = parse_quantity(quantity, text, strtoull(words[1], NULL, 10),
				   strtoull(words[2], NULL, 10), &value);
	if (!complaint)
		printf("%" PRIu64, value);
	return complaint;
}

int main(int argc, char **argv)
{
	char *line = NULL;
	size_t room;

	setlocale(LC_ALL, "");
	while (getdelim(&line, &room, '\0', stdin) > 0) {
		/* The copy has no slack, so reading past its end is caught. */
		char *text = strdup(line);
		const char *complaint = argc == 3 ?
						print_address(argv + 1, text) :
						print_quantity(argv + 1, text);

		printf("%s%c", complaint ?: "", '\0');
		free(text);
	}
	free(line);
	return EXIT_SUCCESS;
}
