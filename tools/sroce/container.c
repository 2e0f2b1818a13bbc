// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce container: what a container needs from the host, as options. */

#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "devices.h"
#include "output.h"

/* Inside, libibverbs adds its own private ABI's number to the name. */
#define MOUNT_POINT "/opt/sroce"

static void print_option(const char *name, const char *value)
{
	if (!output_is_json()) {
		printf("--%s=%s\n", name, value);
		return;
	}
	begin_record();
	print_string("option", name);
	print_string("value", value);
	end_record();
}

static void print_options(char **words)
{
	struct link *links = get_links(optional_word(words)), *link;

	if (!links->name[0])
		fail("there is no link: run \"sroce link add netdev NETDEV\"");
	for (link = links; link->name[0]; link++)
		if (!find_device(link->name))
			fail("libibverbs does not see %s: run \"sroce doctor\"",
			     link->name);

	begin_list();
	for (link = links; link->name[0]; link++)
		print_option("device", device_node(find_device(link->name)));
	if (!access(CM_NODE, F_OK))
		print_option("device", CM_NODE);
	print_option("volume", PROVIDER_DIR ":" MOUNT_POINT ":ro");
	print_option("env", "RDMAV_DRIVERS=" MOUNT_POINT "/libsroce");
	print_option("ulimit", "memlock=-1:-1");
	end_list();
	free(links);
}

static const struct verb verbs[] = {
	{ "", "[LINK]", print_options },
	{},
};

const struct object container_object = {
	.name = "container",
	.help = "Prints the options that give a container the links and the provider:\n"
		"  podman run --network host $(sroce container) IMAGE ...",
	.verbs = verbs,
};
