// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A host's name or IP address, with or without a port. */

#include <arpa/inet.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "parse.h"

/* Room for the longest host, in brackets and with a port. */
#define MAX_TEXT (sizeof(struct address) + 16)

static __thread char complaint[320];

static const char *refuse_address(const char *text, const char *reason)
{
	snprintf(
		complaint, sizeof(complaint),
		"takes an address such as NAME, 192.0.2.1:4000, 2001:db8::1 or [2001:db8::1]:4000, not \"%.64s\"%s%s",
		text, *reason ? ": " : "", reason);
	return complaint;
}

static bool copy_trimmed(char copy[MAX_TEXT], const char *text)
{
	size_t length;

	text += strspn(text, PARSE_BLANKS);
	length = strlen(text);
	while (length && strchr(PARSE_BLANKS, text[length - 1]))
		length--;
	if (length >= MAX_TEXT)
		return false;
	memcpy(copy, text, length);
	copy[length] = '\0';
	return true;
}

/* Cuts @text in place. Returns the host, or NULL if the brackets are wrong. */
static char *split_address(char *text, char **port)
{
	char *end = strchr(text, ':');

	if (*text == '[') {
		end = strchr(++text, ']');
		if (!end || (end[1] && end[1] != ':'))
			return NULL;
		*end++ = '\0';
	} else if (end != strrchr(text, ':')) {
		/* The colons are an IPv6 address's own. */
		end = NULL;
	}
	*port = NULL;
	if (end && *end) {
		*end = '\0';
		*port = end + 1;
	}
	return text;
}

/* It may end in a zone, as in fe80::1%eth0. */
static bool is_ipv6(const char *host)
{
	size_t length = strcspn(host, "%");
	char digits[INET6_ADDRSTRLEN] = "";
	struct in6_addr unused;

	if (length >= sizeof(digits) || !strcmp(host + length, "%"))
		return false;
	memcpy(digits, host, length);
	return inet_pton(AF_INET6, digits, &unused) == 1;
}

/* The C library would read 192.0.2.010 as 192.0.2.8, which is another host. */
static bool is_misread_as_octal(const char *host)
{
	if (host[strspn(host, "0123456789.")])
		return false;
	for (const char *part = host; part; part = strchr(part, '.')) {
		part += *part == '.';
		if (*part == '0' && strtoul(part, NULL, 10) > 7)
			return true;
	}
	return false;
}

/* Returns NULL, or the reason for a refusal, which is "" if it is plain. */
static const char *read_address(const char *text, struct address *address)
{
	char copy[MAX_TEXT], *host, *port;
	uint64_t number = 0;

	if (!copy_trimmed(copy, text))
		return "it is too long";
	if (strpbrk(copy, "/,"))
		return "";
	host = split_address(copy, &port);
	if (!host || strpbrk(host, "[]" PARSE_BLANKS))
		return "";
	if (!*host)
		return "the host is missing";
	if (strlen(host) >= sizeof(address->host))
		return "it is too long";
	if (strchr(host, ':') && !is_ipv6(host))
		return "that is not an IPv6 address";
	if (is_misread_as_octal(host))
		return "leave out the leading zeros";
	if (port &&
	    parse_quantity(QUANTITY_COUNT, port, 1, UINT16_MAX, &number))
		return "a port is from 1 to 65535";
	memcpy(address->host, host, strlen(host) + 1);
	address->port = number;
	return NULL;
}

const char *parse_address(const char *text, uint16_t port,
			  struct address *address)
{
	const char *reason = read_address(text, address);

	if (reason)
		return refuse_address(text, reason);
	if (port && address->port && port != address->port) {
		snprintf(complaint, sizeof(complaint),
			 "has port %u, but port %u is given too: leave one out",
			 address->port, port);
		return complaint;
	}
	address->port = address->port ?: port;
	return NULL;
}

int resolve_address(const struct address *address, uint16_t default_port,
		    struct addrinfo **list)
{
	/* With no type, each address would come once for each type. */
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	char service[8];

	snprintf(service, sizeof(service), "%d", address->port ?: default_port);
	return getaddrinfo(address->host, service, &hints, list);
}
