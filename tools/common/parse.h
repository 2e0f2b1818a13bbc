/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reads the addresses and quantities that users type, alike for every tool and
 * in every locale. Documentation/command-lines.md lists the forms.
 *
 * A parser returns NULL if the text is good. Otherwise it returns a complaint
 * that shows a form that would work, and lasts until the thread's next call.
 * Print it after the name of the option, as in "--length takes a size from...".
 */
#ifndef SROCE_PARSE_H
#define SROCE_PARSE_H

#include <netdb.h>
#include <stdint.h>

#define PARSE_BLANKS " \t\r\n"

/* For --help. */
#define PARSE_ADDRESS_HELP                                                          \
	"An ADDRESS is a host name or an IP address, and may have a port: node1,\n" \
	"192.0.2.1:4000, 2001:db8::1 or [2001:db8::1]:4000.\n"
#define PARSE_HELP                                                                 \
	PARSE_ADDRESS_HELP                                                         \
	"A SIZE is in bytes, or ends in KiB, MiB, GiB or TiB (or K, M, G or T).\n" \
	"A TIME is in seconds, or ends in us, ms, s, min or h.\n"

/* Each is named for the unit of its result and of its limits. */
enum quantity {
	QUANTITY_COUNT,
	QUANTITY_BYTES,
	QUANTITY_MS, /* a bare number is seconds */
	QUANTITY_KBPS, /* a bare number is refused */
};

const char *parse_quantity(enum quantity quantity, const char *text,
			   uint64_t least, uint64_t most, uint64_t *value);

struct address {
	char host[256]; /* a name or an IP address, with no brackets */
	uint16_t port; /* 0 if none was given */
};

/* @port is one that was given apart, or 0. The text may not contradict it. */
const char *parse_address(const char *text, uint16_t port,
			  struct address *address);

/* Returns a getaddrinfo() error. The entries are for SOCK_STREAM. */
int resolve_address(const struct address *address, uint16_t default_port,
		    struct addrinfo **list);

#endif
