// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the verb that the user means, and gives it its words. */

#include <stdio.h>
#include <string.h>

#include "command.h"

static const struct verb {
	const char *name;
	const char *synopsis;
	int least, most; /* of the address and the file */
	int (*run)(const struct settings *settings);
} verbs[] = {
	{ "info", "ADDRESS|PATH", 1, 1, run_info },
	{ "read", "ADDRESS|PATH [FILE]", 1, 2, run_read },
	{ "write", "ADDRESS|PATH [FILE]", 1, 2, run_write },
	{ "verify", "ADDRESS|PATH FILE", 2, 2, run_verify },
	{ "bench", "ADDRESS|PATH", 1, 1, run_bench },
	{ "serve", "ADDRESS DRIVE", 2, 2, run_serve },
	{ "unserve", "", 0, 0, run_unserve },
	{},
};

static const struct verb *find_verb(const char *word)
{
	if (!word)
		die(EXIT_USAGE, "a command is missing");
	for (const struct verb *verb = verbs; verb->name; verb++)
		if (!strcmp(word, verb->name))
			return verb;
	die(EXIT_USAGE, "no command \"%s\"", word);
}

int main(int argc, char **argv)
{
	struct settings settings;
	int first = parse_options(argc, argv, &settings);
	const struct verb *verb = find_verb(first < argc ? argv[first] : NULL);
	int count = argc - first - 1;
	int status;

	if (count < verb->least || count > verb->most)
		die(EXIT_USAGE, "the form is \"%s%s%s\"", verb->name,
		    verb->most ? " " : "", verb->synopsis);
	if (verb->run == run_serve)
		take_address(&settings, argv[first + 1]);
	else if (count > 0)
		take_storage(&settings, argv[first + 1]);
	settings.file = count > 1 ? argv[first + 2] : NULL;
	status = verb->run(&settings);
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILED, "cannot write the output: %m");
	return status;
}
