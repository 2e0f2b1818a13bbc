// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The module's generic netlink family. */

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "request.h"

_Static_assert(SROCE_A_MAX <= MAX_ATTRIBUTE, "a reply has too little room");

/* Returns 0 if the module is not loaded. */
static int find_family(struct nl_sock *sock)
{
	int family = genl_ctrl_resolve(sock, SROCE_GENL_NAME);

	if (family == -NLE_OBJ_NOTFOUND)
		return 0;
	if (family < 0)
		fail("cannot look for the module: %s", nl_geterror(family));
	return family;
}

bool module_is_loaded(void)
{
	struct nl_sock *sock = netlink_open(NETLINK_GENERIC);
	int family = find_family(sock);

	nl_socket_free(sock);
	return family;
}

void check_link_name(const char *name)
{
	if (strlen(name) >= LINK_NAME_SIZE)
		usage_error("a link's name has at most %d bytes",
			    LINK_NAME_SIZE - 1);
}

struct nl_msg *new_request(enum sroce_command command, const char *link)
{
	struct nl_msg *request = allocated(nlmsg_alloc());

	allocated(genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, 0, 0, 0,
			      command, SROCE_GENL_VERSION));
	if (link) {
		check_link_name(link);
		request_put_string(request, SROCE_A_LINK, link);
	}
	return request;
}

void send_request(struct nl_msg *request, reply_fn *each, void *context)
{
	struct nl_sock *sock = netlink_open(NETLINK_GENERIC);
	int family = find_family(sock), err;

	if (!family)
		fail("the module is not loaded: run \"modprobe sroce\"");
	nlmsg_hdr(request)->nlmsg_type = family;
	nlmsg_hdr(request)->nlmsg_flags = each ? NLM_F_DUMP : NLM_F_ACK;
	err = netlink_ask(sock, request, GENL_HDRLEN, each, context);
	/* Linux 6.1 loses the message of a dump that fails. */
	if (err == ENODEV)
		fail("no such sroce link in this namespace");
	if (err)
		fail("%s", strerror(err));
}

static void print_record(const struct reply *reply, void *context)
{
	void (*print)(const struct reply *) = context;

	begin_record();
	print_string("link", reply_string(reply, SROCE_A_LINK));
	print(reply);
	end_record();
}

void show_records(enum sroce_command command, const char *link,
		  void (*print)(const struct reply *))
{
	begin_list();
	send_request(new_request(command, link), print_record, print);
	end_list();
}

static void append_link(const struct reply *reply, void *context)
{
	struct link **links = context, *link;
	size_t count = 0;

	while ((*links)[count].name[0])
		count++;
	*links = allocated(reallocarray(*links, count + 2, sizeof(*link)));
	link = *links + count;
	link[1] = link[0];
	snprintf(link->name, sizeof(link->name), "%s",
		 reply_string(reply, SROCE_A_LINK));
	snprintf(link->netdev, sizeof(link->netdev), "%s",
		 reply_string(reply, SROCE_A_NETDEV));
	link->here = !reply->attrs[SROCE_A_ELSEWHERE];
	link->active = reply_number(reply, SROCE_A_ACTIVE);
	link->mtu = reply_number(reply, SROCE_A_MTU);
}

struct link *get_links(const char *name)
{
	struct link *links = allocated(calloc(1, sizeof(*links)));

	send_request(new_request(SROCE_CMD_LINK_GET, name), append_link,
		     &links);
	return links;
}

struct link *get_local_links(const char *name)
{
	struct link *links = get_links(name), *kept = links;

	for (const struct link *link = links; link->name[0]; link++)
		if (link->here)
			*kept++ = *link;
	kept->name[0] = '\0';
	return links;
}
