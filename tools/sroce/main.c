// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the command that the user means. */

#include <stdlib.h>
#include <string.h>

#include <sroce-version.h>

#include "command.h"
#include "output.h"

/* An abbreviation means the first that it fits. */
static const struct object *const objects[] = {
	&link_object, &qp_object,	&mr_object,	&cc_object,
	&stat_object, &top_object,	&doctor_object, &container_object,
	&env_object,  &provider_object,
};

static void print_help(const struct object *only)
{
	puts("Usage:");
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		if (only && only != objects[i])
			continue;
		for (const struct verb *v = objects[i]->verbs; v->name; v++)
			printf("  sroce %s %s\n", objects[i]->name,
			       v->synopsis);
	}
	printf("\n%s\n\n",
	       only ? only->help : "\"sroce OBJECT help\" says more.");
	puts("Options:\n"
	     "  -j, --json     print JSON\n"
	     "  -V, --version  print the version\n"
	     "  -h, --help     print this\n\n"
	     "Exit status: 0 if done, 1 if refused, 2 for a wrong command line.");
}

static _Noreturn void exit_with_version(void)
{
	puts("sroce " SROCE_VERSION);
	flush_output();
	exit(EXIT_SUCCESS);
}

static bool is_option(const char *word, char letter, const char *name)
{
	/* iproute2 takes -j, -json and --json. */
	return word[0] == '-' && ((word[1] == letter && !word[2]) ||
				  !strcmp(word + 1 + (word[1] == '-'), name));
}

/* Removes the options, wherever they stand. Returns whether help is wanted. */
static bool take_options(char **words)
{
	char **kept = words;
	bool help = false;

	for (; *words; words++) {
		if (is_option(*words, 'j', "json"))
			output_use_json();
		else if (is_option(*words, 'h', "help"))
			help = true;
		else if (is_option(*words, 'V', "version"))
			exit_with_version();
		else if (!strncmp(*words, "--", 2))
			usage_error("no option \"%s\"", *words);
		else
			*kept++ = *words;
	}
	*kept = NULL;
	return help;
}

static bool abbreviates(const char *word, const char *name)
{
	return word && *word && !strncmp(word, name, strlen(word));
}

static const struct object *find_object(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++)
		if (abbreviates(word, objects[i]->name))
			return objects[i];
	usage_error("no object \"%s\"", word);
}

static const struct verb *find_verb(const struct object *object,
				    const char *word)
{
	for (const struct verb *verb = object->verbs; verb->name; verb++)
		if (abbreviates(word, verb->name))
			return verb;
	usage_error("no command \"%s %s\"", object->name, word);
}

static void run(char **words)
{
	bool help = take_options(words);
	const struct object *object;

	if (abbreviates(words[0], "help") || (help && !words[0])) {
		print_help(NULL);
		return;
	}
	object = find_object(take_word(&words, "an object"));
	if (help || (words[0] && !strcmp(words[0], "help")) ||
	    (object->verbs->name[0] && abbreviates(words[0], "help")))
		print_help(object);
	else if (!words[0] && object->needs_verb)
		usage_error("\"%s\" needs a command, such as \"%s\"",
			    object->name, object->verbs->name);
	else if (!words[0] || !object->verbs->name[0])
		object->verbs->run(words);
	else
		find_verb(object, words[0])->run(words + 1);
}

int main(int argc, char **argv)
{
	run(argv + !!argc);
	flush_output();
	return EXIT_SUCCESS;
}
