// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The RDMA core's netlink bus. */

#include <string.h>

#include "core.h"
#include "output.h"

struct search {
	const char *name;
	bool found;
	uint64_t value;
};

static void match_device(const struct reply *reply, void *context)
{
	struct search *search = context;

	if (strcmp(reply_string(reply, RDMA_NLDEV_ATTR_DEV_NAME), search->name))
		return;
	search->found = true;
	search->value = reply_number(reply, RDMA_NLDEV_ATTR_DEV_INDEX);
}

static uint32_t index_of(const char *link)
{
	struct search search = { .name = link };

	send_core_request(new_core_request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP,
					   NULL),
			  match_device, &search);
	if (!search.found)
		fail("%s is not in this namespace: see \"rdma system\"", link);
	return search.value;
}

struct nl_msg *new_core_request(int command, int flags, const char *link)
{
	struct nl_msg *request = allocated(nlmsg_alloc_simple(
		RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags));

	if (link) {
		uint32_t index = index_of(link);

		request_put(request, RDMA_NLDEV_ATTR_DEV_INDEX, &index,
			    sizeof(index));
	}
	return request;
}

int send_core_request(struct nl_msg *request, reply_fn *each, void *context)
{
	return netlink_ask(netlink_open(NETLINK_RDMA), request, 0, each,
			   context);
}

struct visit {
	void (*each)(const char *name, uint64_t value, void *context);
	void *context;
};

static void visit_counter(const struct reply *entry, void *context)
{
	const struct visit *visit = context;

	visit->each(
		reply_string(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME),
		reply_number(entry, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE),
		visit->context);
}

static void visit_table(const struct reply *table, void *visit)
{
	reply_each_nest(table, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY,
			visit_counter, visit);
}

static void visit_reply(const struct reply *reply, void *visit)
{
	reply_each_nest(reply, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS, visit_table,
			visit);
}

void each_counter(const char *link,
		  void (*each)(const char *name, uint64_t value, void *context),
		  void *context)
{
	struct nl_msg *request =
		new_core_request(RDMA_NLDEV_CMD_STAT_GET, NLM_F_ACK, link);
	struct visit visit = { each, context };
	uint32_t port = 1;
	int err;

	request_put(request, RDMA_NLDEV_ATTR_PORT_INDEX, &port, sizeof(port));
	err = send_core_request(request, visit_reply, &visit);
	if (err)
		fail("cannot read the counters of %s: %s", link, strerror(err));
}

static void match_counter(const char *name, uint64_t value, void *context)
{
	struct search *search = context;

	if (!strcmp(name, search->name))
		search->value = value;
}

uint64_t read_counter(const char *link, const char *name)
{
	struct search search = { .name = name };

	each_counter(link, match_counter, &search);
	return search.value;
}
