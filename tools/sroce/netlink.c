// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Netlink, with the kernel's own words for what it refuses. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "netlink.h"
#include "output.h"

struct nl_sock *netlink_open(int bus)
{
	struct nl_sock *sock = nl_socket_alloc();
	int err = sock ? nl_connect(sock, bus) : -NLE_NOMEM, on = 1;

	if (err == -NLE_PROTO_MISMATCH && bus == NETLINK_RDMA)
		fail("the kernel has no RDMA core: run \"sroce doctor\"");
	if (err)
		fail("cannot open a netlink socket: %s", nl_geterror(err));
	/* An error then has a message, and no copy of the request before it. */
	if (setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_EXT_ACK,
		       &on, sizeof(on)) ||
	    setsockopt(nl_socket_get_fd(sock), SOL_NETLINK, NETLINK_CAP_ACK,
		       &on, sizeof(on)))
		fail("cannot ask for error messages: %s", strerror(errno));
	return sock;
}

void request_put(struct nl_msg *request, int type, const void *data,
		 size_t size)
{
	if (nla_put(request, type, size, data))
		usage_error("too much for one request");
}

void request_put_string(struct nl_msg *request, int type, const char *text)
{
	request_put(request, type, text, strlen(text) + 1);
}

static void parse_and_call(struct nlattr *first, int length, reply_fn *each,
			   void *context)
{
	struct reply reply = { .first = first, .length = length };

	if (nla_parse(reply.attrs, MAX_ATTRIBUTE, first, length, NULL))
		fail("the kernel's answer is malformed");
	each(&reply, context);
}

/* Both kinds of last message start with an error number. */
static int outcome_of(struct nlmsghdr *header)
{
	int size = header->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) :
						       sizeof(int);
	int err = -*(int *)nlmsg_data(header);
	struct nlattr *message =
		err ? nlmsg_find_attr(header, size, NLMSGERR_ATTR_MSG) : NULL;

	if (message)
		fail("%s", nla_get_string(message));
	return err;
}

/* Returns a negative number until the last message has come. */
static int receive(struct nl_sock *sock, int header_size, reply_fn *each,
		   void *context)
{
	struct sockaddr_nl sender;
	unsigned char *buffer;
	int left = nl_recv(sock, &sender, &buffer, NULL), outcome = -1;
	struct nlmsghdr *header;

	if (left <= 0)
		fail("no answer from the kernel: %s", nl_geterror(left));
	for (header = (void *)buffer; !sender.nl_pid && nlmsg_ok(header, left);
	     header = nlmsg_next(header, &left)) {
		if (header->nlmsg_type == NLMSG_ERROR ||
		    header->nlmsg_type == NLMSG_DONE)
			outcome = outcome_of(header);
		else if (each)
			parse_and_call(nlmsg_attrdata(header, header_size),
				       nlmsg_attrlen(header, header_size), each,
				       context);
	}
	free(buffer);
	return outcome;
}

int netlink_ask(struct nl_sock *sock, struct nl_msg *request, int header_size,
		reply_fn *each, void *context)
{
	int outcome = nl_send_auto(sock, request);

	if (outcome < 0)
		fail("cannot reach the kernel: %s", nl_geterror(outcome));
	do
		outcome = receive(sock, header_size, each, context);
	while (outcome < 0);
	nlmsg_free(request);
	nl_socket_free(sock);
	return outcome;
}

void reply_each_nest(const struct reply *reply, int type, reply_fn *each,
		     void *context)
{
	struct nlattr *attr;
	int left;

	nla_for_each_attr(attr, reply->first, reply->length, left) {
		if (nla_type(attr) == type)
			parse_and_call(nla_data(attr), nla_len(attr), each,
				       context);
	}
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
