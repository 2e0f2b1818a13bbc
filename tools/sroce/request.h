/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Talks to the module. Whatever fails here ends the program, with its cause. */
#ifndef SROCE_TOOL_REQUEST_H
#define SROCE_TOOL_REQUEST_H

#include <net/if.h>
#include <stdbool.h>

#include "netlink.h"
#include "sroce-netlink.h"

#define LINK_NAME_SIZE 64

struct link {
	char name[LINK_NAME_SIZE];
	char netdev[IF_NAMESIZE];
	bool here; /* the netdev is in our namespace */
	bool active;
	unsigned int mtu;
};

bool module_is_loaded(void);
void check_link_name(const char *name);

/* Needs no module yet, so that a wrong command line is reported first. */
struct nl_msg *new_request(enum sroce_command command, const char *link);
/* Sends and frees a request. @each gets its replies, if it is a dump. */
void send_request(struct nl_msg *request, reply_fn *each, void *context);

/* Dumps one link or all, as a list; @print is called inside each record. */
void show_records(enum sroce_command command, const char *link,
		  void (*print)(const struct reply *));

/* The link with that name or, for NULL, all. The last entry has no name. */
struct link *get_links(const char *name);
/* The same without those of other namespaces, whose netdevs we cannot see. */
struct link *get_local_links(const char *name);

#endif
