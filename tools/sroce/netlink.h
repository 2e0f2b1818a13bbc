/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One request and its replies, on any netlink bus. */
#ifndef SROCE_TOOL_NETLINK_H
#define SROCE_TOOL_NETLINK_H

#include <netlink/attr.h>
#include <netlink/msg.h>

/* Room for the attributes of our family and of the RDMA core's. */
#define MAX_ATTRIBUTE 127

/* One message of a dump, or one nest in it. */
struct reply {
	struct nlattr *attrs[MAX_ATTRIBUTE + 1];
	/* All of them, for those that repeat. */
	struct nlattr *first;
	int length;
};

typedef void reply_fn(const struct reply *reply, void *context);

/* Whatever fails below ends the program, but for a refusal by the kernel. */
struct nl_sock *netlink_open(int bus);
void request_put(struct nl_msg *request, int type, const void *data,
		 size_t size);
void request_put_string(struct nl_msg *request, int type, const char *text);
/*
 * Sends a request, and frees it and the socket. @each gets the replies, whose
 * attributes follow a header of @header_size. Returns 0 or an errno value,
 * unless the kernel explains its refusal: that ends the program.
 */
int netlink_ask(struct nl_sock *sock, struct nl_msg *request, int header_size,
		reply_fn *each, void *context);

/* Calls @each for the nests of one type among a reply's attributes. */
void reply_each_nest(const struct reply *reply, int type, reply_fn *each,
		     void *context);
/* An absent attribute reads as 0, or as "". */
uint64_t reply_number(const struct reply *reply, int type);
const char *reply_string(const struct reply *reply, int type);
/* The entry of @names that the attribute's value selects. */
const char *reply_name(const struct reply *reply, int type,
		       const char *const *names, size_t count);

#endif
