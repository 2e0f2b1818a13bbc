/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Talks to the module. Whatever fails here ends the program, with its cause. */
#ifndef SROCE_TOOL_REQUEST_H
#define SROCE_TOOL_REQUEST_H

#include <netlink/attr.h>
#include <netlink/msg.h>

#include "sroce-netlink.h"

/* One message of a dump, or one nest in it. */
struct reply {
	struct nlattr *attrs[SROCE_A_MAX + 1];
	/* All of them, for those that repeat. */
	struct nlattr *first;
	int length;
};

/* Needs no module yet, so that a wrong command line is reported first. */
struct nl_msg *new_request(enum sroce_command command, const char *link);
void request_put(struct nl_msg *request, int type, const void *data,
		 size_t size);
/* Sends and frees a request. @each gets its replies, if it is a dump. */
void send_request(struct nl_msg *request, void (*each)(const struct reply *));

/* Dumps one link or all, as a list; @print is called inside each record. */
void show_records(enum sroce_command command, const char *link,
		  void (*print)(const struct reply *));

void parse_reply(struct reply *reply, struct nlattr *first, int length);
/* An absent attribute reads as 0, or as "". */
uint64_t reply_number(const struct reply *reply, int type);
const char *reply_string(const struct reply *reply, int type);
/* The entry of @names that the attribute's value selects. */
const char *reply_name(const struct reply *reply, int type,
		       const char *const *names, size_t count);

#endif
