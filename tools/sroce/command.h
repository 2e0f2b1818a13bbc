/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A command line is "sroce OBJECT VERB WORD...". */
#ifndef SROCE_TOOL_COMMAND_H
#define SROCE_TOOL_COMMAND_H

#include <stdbool.h>
#include <stdint.h>

#include "parse.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

struct verb {
	const char *name;
	const char *synopsis;
	/* The words end with NULL. It returns only if it succeeds. */
	void (*run)(char **words);
};

struct object {
	const char *name;
	const char *help;
	/* The first is the default, and "" if it is alone. The last is NULL. */
	const struct verb *verbs;
	bool needs_verb; /* the first changes something, so it is no default */
};

extern const struct object link_object, qp_object, mr_object, cc_object,
	stat_object, top_object, doctor_object, container_object, env_object,
	provider_object;

/* These take words off the front, or exit with a usage error. */
const char *take_word(char ***words, const char *what);
uint32_t take_quantity(char ***words, const char *what, enum quantity quantity,
		       uint32_t least, uint32_t most);
/* The last word, or NULL if none is left. */
const char *optional_word(char **words);

#endif
