// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Generic netlink, with the kernel's own words for what it refuses. */

#include <errno.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "request.h"

#define MAX_LINK_NAME 63

struct nl_msg *new_request(enum sroce_command command, const char *link)
{
	struct nl_msg *request = nlmsg_alloc();

	if (!request || !genlmsg_put(request, NL_AUTO_PORT, NL_AUTO_SEQ, 0, 0,
				     0, command, SROCE_GENL_VERSION))
		fail("out of memory");
	if (link && strlen(link) > MAX_LINK_NAME)
		usage_error("a link's name has at most %d bytes",
			    MAX_LINK_NAME);
	if (link)
		request_put(request, SROCE_A_LINK, link, strlen(link) + 1);
	return request;
}

void request_put(struct nl_msg *request, int type, const void *data,
		 size_t size)
{
	if (nla_put(request, type, size, data))
		usage_error("too much for one request");
}

static struct nl_sock *connect_to_module(int *family)
{
	struct nl_sock *sock = nl_socket_alloc();
	int err = sock ? genl_connect(sock) : -NLE_NOMEM, on = 1;

	if (err)
		fail("cannot open a netlink socket: %s", nl_geterror(err));
	*family = genl_ctrl_resolve(sock, SROCE_GENL_NAME);
	if (*family == -NLE_OBJ_NOTFOUND)
		fail("the module is not loaded: run \"modprobe sroce\"");
	if (*family < 0)
		fail("cannot look for the module: %s", nl_geterror(*family));
	/* An error then has a message, and no copy of the request before it. */
	if (setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK,
		       &on, sizeof(on)) ||
	    setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK,
		       &on, sizeof(on)))
		fail("cannot ask for error messages: %s", strerror(errno));
	return sock;
}

/* Both kinds of last message start with an error number. */
static void check_outcome(struct nlmsghdr *header)
{
	int size = header->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) :
						       sizeof(int);
	int err = *(int *)nlmsg_data(header);
	struct nlattr *message;

	if (!err)
		return;
	message = nlmsg_find_attr(header, size, NLMSGERR_ATTR_MSG);
	fail("%s", message ? nla_get_string(message) : strerror(-err));
}

/* Returns false after the last message. */
static bool receive(struct nl_sock *sock, void (*each)(const struct reply *))
{
	struct sockaddr_nl sender;
	unsigned char *buffer;
	int left = nl_recv(sock, &sender, &buffer, NULL);
	struct nlmsghdr *header;
	bool more = true;

	if (left <= 0)
		fail("no answer from the module: %s", nl_geterror(left));
	for (header = (void *)buffer; !sender.nl_pid && nlmsg_ok(header, left);
	     header = nlmsg_next(header, &left)) {
		struct reply reply;

		if (header->nlmsg_type == NLMSG_ERROR ||
		    header->nlmsg_type == NLMSG_DONE) {
			check_outcome(header);
			more = false;
		} else if (each) {
			parse_reply(&reply, nlmsg_attrdata(header, GENL_HDRLEN),
				    nlmsg_attrlen(header, GENL_HDRLEN));
			each(&reply);
		}
	}
	free(buffer);
	return more;
}

void send_request(struct nl_msg *request, void (*each)(const struct reply *))
{
	int family, err;
	struct nl_sock *sock = connect_to_module(&family);

	nlmsg_hdr(request)->nlmsg_type = family;
	nlmsg_hdr(request)->nlmsg_flags = each ? NLM_F_DUMP : NLM_F_ACK;
	err = nl_send_auto(sock, request);
	if (err < 0)
		fail("cannot reach the module: %s", nl_geterror(err));
	while (receive(sock, each))
		;
	nlmsg_free(request);
	nl_socket_free(sock);
}

static void (*print_fields)(const struct reply *);

static void print_record(const struct reply *reply)
{
	begin_record();
	print_string("link", reply_string(reply, SROCE_A_LINK));
	print_fields(reply);
	end_record();
}

void show_records(enum sroce_command command, const char *link,
		  void (*print)(const struct reply *))
{
	print_fields = print;
	begin_list();
	send_request(new_request(command, link), print_record);
	end_list();
}

void parse_reply(struct reply *reply, struct nlattr *first, int length)
{
	reply->first = first;
	reply->length = length;
	if (nla_parse(reply->attrs, SROCE_A_MAX, first, length, NULL))
		fail("the module's answer is malformed");
}

uint64_t reply_number(const struct reply *reply, int type)
{
	struct nlattr *attr = reply->attrs[type];

	switch (attr ? nla_len(attr) : 0) {
	case sizeof(uint8_t):
		return nla_get_u8(attr);
	case sizeof(uint32_t):
		return nla_get_u32(attr);
	case sizeof(uint64_t):
		return nla_get_u64(attr);
	}
	return 0;
}

const char *reply_string(const struct reply *reply, int type)
{
	return reply->attrs[type] ? nla_get_string(reply->attrs[type]) : "";
}

const char *reply_name(const struct reply *reply, int type,
		       const char *const *names, size_t count)
{
	uint64_t value = reply_number(reply, type);

	return value < count && names[value] ? names[value] : "unknown";
}
