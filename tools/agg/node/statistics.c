// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A node's statistics travel as lines of "name value". */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

#include "node.h"

#define STATISTIC(name) { #name, &node.statistics.name }

static const struct {
	const char *name;
	const uint64_t *value;
} shown[] = {
	STATISTIC(connections),
	STATISTIC(groups),
	STATISTIC(groups_formed),
	STATISTIC(groups_failed),
	STATISTIC(refused_connections),
	STATISTIC(protocol_errors),
	STATISTIC(small_operations),
	STATISTIC(streamed_operations),
	STATISTIC(bytes),
	STATISTIC(locks),
	STATISTIC(lock_waits),
	STATISTIC(ring_bytes),
	STATISTIC(refused_keys),
};

void statistics_send(struct link *link)
{
	struct message *message = link_draft(link, MESSAGE_STATISTICS);
	size_t length = 0;

	if (!message)
		return;
	for (size_t i = 0; i < sizeof(shown) / sizeof(*shown); i++)
		length += sprintf((char *)message->payload + length,
				  "%s %" PRIu64 "\n", shown[i].name,
				  *shown[i].value);
	link_send(link, length);
}

static void keep_answer(struct link *link, const struct message *message,
			size_t payload)
{
	if (message->kind == MESSAGE_STATISTICS && !link->owner)
		link->owner = strndup((const char *)message->payload, payload);
	else
		link_fail(link, FAULT_PROTOCOL);
}

static void print_answer(const char *text, bool json)
{
	const char *separator = "";
	char name[64];
	uint64_t value;
	int length;

	fputs(json ? "{" : "", stdout);
	for (; sscanf(text, " %63[a-z_] %" SCNu64 "%n", name, &value,
		      &length) == 2;
	     text += length, separator = ",")
		if (json)
			printf("%s\"%s\":%" PRIu64, separator, name, value);
		else
			printf("%-20s %" PRIu64 "\n", name, value);
	fputs(json ? "}\n" : "", stdout);
}

/* Returns the program's exit status. */
int statistics_show(const struct addrinfo *address, bool json)
{
	struct link link = { .receive = keep_answer,
			     .key = &node.key,
			     .epoll = node.epoll };
	struct epoll_event event;
	bool asked = false;

	link_connect(&link, address);
	while (!link.owner && !link.fault) {
		epoll_wait(node.epoll, &event, 1, PING_MS / 2);
		link_poll(&link);
		if (!asked && link_draft(&link, MESSAGE_STATISTICS)) {
			link_send(&link, 0);
			asked = true;
		}
	}
	link_close(&link);
	if (!link.owner) {
		fprintf(stderr, "sroce-aggd: %s\n",
			sroce_agg_strerror(fault_error(link.fault)));
		return EXIT_FAILURE;
	}
	print_answer(link.owner, json);
	free(link.owner);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
