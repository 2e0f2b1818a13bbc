/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* sroce doctor's checks. They change nothing, and each reports a finding. */
#ifndef SROCE_TOOL_DOCTOR_H
#define SROCE_TOOL_DOCTOR_H

#include <netdb.h>

#include "../request.h"

/* How long a peer may take to answer. */
#define PATIENCE_MS 2000

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING, /* it may or may not be in the way */
	VERDICT_PROBLEM,
};

/* A finding's text may end with FIX and what to do about it. */
#define FIX "\1"

void report(enum verdict verdict, const char *check, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define report_ok(...) report(VERDICT_OK, __VA_ARGS__)
#define report_warning(...) report(VERDICT_WARNING, __VA_ARGS__)
#define report_problem(...) report(VERDICT_PROBLEM, __VA_ARGS__)

/* module.c. Returns whether it is loaded. */
bool check_module(void);

/* host.c */
void check_port(void);
void check_locked_memory(void);
void check_loopback(void);
void check_cm_node(void);
/* Returns whether programs can open the link. */
bool check_provider(const struct link *link);

/* library.c */
void check_library(const char *library, const struct link *link);

/* link.c */
void check_netdev(const struct link *link);
void check_gids(const struct link *link);

/* gpu.c. It says nothing on a host that has none. */
void check_gpu(const struct link *links);

/* offloads.c */
void check_offloads(const struct link *link);
/* The index of the VRF that a netdev is in, or 0. */
unsigned int vrf_of(const char *netdev);

/* rules.c */
void check_rules(void);

/* subnet.c */
void check_subnets(const struct link *links);

/*
 * echo.c. Pings with an IP packet of @size bytes. Returns the length of the
 * answer's longest fragment, @size if it came whole, or -1 with errno set.
 */
int measure_echo(const struct addrinfo *peer, int size);

/* peer.c */
void check_peer(const struct link *links, const char *name,
		const struct addrinfo *peer);

#endif
