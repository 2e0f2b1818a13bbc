// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* sroce mr */

#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "core.h"
#include "output.h"
#include "system.h"

/* The module's own attributes are names and values in turn. */
static void print_details(const struct reply *details, void *context)
{
	const char *name = NULL;
	struct nlattr *attr;
	int left;

	nla_for_each_attr(attr, details->first, details->length, left) {
		if (nla_type(attr) != RDMA_NLDEV_ATTR_DRIVER_STRING) {
			name = NULL;
		} else if (name) {
			print_string(name, nla_get_string(attr));
			name = NULL;
		} else {
			name = nla_get_string(attr);
		}
	}
}

static void print_mr(const struct reply *mr, void *link)
{
	pid_t pid = reply_number(mr, RDMA_NLDEV_ATTR_RES_PID);

	begin_record();
	print_string("link", link);
	print_number("mrn", reply_number(mr, RDMA_NLDEV_ATTR_RES_MRN));
	print_number("length", reply_number(mr, RDMA_NLDEV_ATTR_RES_MRLEN));
	reply_each_nest(mr, RDMA_NLDEV_ATTR_DRIVER, print_details, NULL);
	/* The core shows it only to those with CAP_NET_ADMIN. */
	if (mr->attrs[RDMA_NLDEV_ATTR_RES_RKEY])
		print_number("key", reply_number(mr, RDMA_NLDEV_ATTR_RES_RKEY));
	print_string("owner",
		     mr->attrs[RDMA_NLDEV_ATTR_RES_PID] ? "user" : "kernel");
	if (pid)
		print_number("pid", pid);
	print_string("command",
		     pid ? command_of(pid) :
			   reply_string(mr, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	end_record();
}

static void print_table(const struct reply *table, void *link)
{
	reply_each_nest(table, RDMA_NLDEV_ATTR_RES_MR_ENTRY, print_mr, link);
}

static void print_reply(const struct reply *reply, void *link)
{
	reply_each_nest(reply, RDMA_NLDEV_ATTR_RES_MR, print_table, link);
}

static void show(char **words)
{
	struct link *links = get_links(optional_word(words));

	begin_list();
	for (struct link *link = links; link->name[0]; link++) {
		int err = send_core_request(
			new_core_request(RDMA_NLDEV_CMD_RES_MR_GET, NLM_F_DUMP,
					 link->name),
			print_reply, link->name);

		if (err)
			fail("cannot list the regions of %s: %s", link->name,
			     strerror(err));
	}
	end_list();
	free(links);
}

static const struct verb verbs[] = {
	{ "show", "[show [LINK]]", show },
	{},
};

const struct object mr_object = {
	.name = "mr",
	.help = "memory  pinned, on-demand, dma-buf, peer, bar or kernel\n"
		"remote  what peers may do: r(ead), w(rite), a(tomics)",
	.verbs = verbs,
};
