/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line. */
#ifndef SROCE_INTEROP_OPTIONS_H
#define SROCE_INTEROP_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "../common/parse.h"

/* The peer's wishes are held to these too. */
#define MAX_READ_DEPTH 255
#define MIN_TIMEOUT_MS 100
#define MAX_TIMEOUT_MS 60000
#define MIN_SPEED_MS 10
#define MAX_SPEED_MS 60000

struct options {
	bool has_peer; /* false on the far end */
	/* The peer's, or where to listen. There, no host means every address. */
	struct address address;
	const char *device; /* NULL for any */
	uint32_t ib_port; /* 0 for any */
	int gid_index; /* -1 for that of the TCP connection's address */
	uint32_t mtu;
	uint32_t read_depth;
	uint32_t timeout_ms;
	uint32_t speed_ms;
	bool json;
};

bool is_path_mtu(uint32_t bytes);
/* Exits for a wrong command line, and after --help or --version. */
void parse_options(struct options *options, int argc, char **argv);

#endif
