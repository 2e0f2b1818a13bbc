// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce stat */

#include <stdlib.h>

#include "command.h"
#include "core.h"
#include "output.h"

static void print_counter(const char *name, uint64_t value, void *context)
{
	fold_record();
	print_number(name, value);
}

static void show(char **words)
{
	struct link *links = get_links(optional_word(words));

	begin_list();
	for (const struct link *link = links; link->name[0]; link++) {
		begin_record();
		print_string("link", link->name);
		each_counter(link->name, print_counter, NULL);
		end_record();
	}
	end_list();
	free(links);
}

static const struct verb verbs[] = {
	{ "show", "[show [LINK]]", show },
	{},
};

const struct object stat_object = {
	.name = "stat",
	.help = "A link's counters. Every dropped packet is counted under its reason.",
	.verbs = verbs,
};
