// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Reads the values of options, or exits. */

#include "load.h"

long parse_number(const char *text, long min, long max)
{
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || *end || value < min || value > max)
		errx(2, "%s is not a number from %ld to %ld", text, min, max);
	return value;
}

enum ibv_wr_opcode parse_opcode(const char *text)
{
	if (!strcmp(text, "write"))
		return IBV_WR_RDMA_WRITE;
	if (!strcmp(text, "read"))
		return IBV_WR_RDMA_READ;
	if (strcmp(text, "send"))
		errx(2, "--op takes send, write or read");
	return IBV_WR_SEND;
}
