/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Messages over the TCP connection, each within a time limit. */
#ifndef SROCE_INTEROP_CHANNEL_H
#define SROCE_INTEROP_CHANNEL_H

#include "protocol.h"
#include "util.h"

struct channel {
	int sock;
	uint32_t patience_ms;
	char error[TEXT_BYTES]; /* once it is set, every exchange fails */
};

/* Returns false. The first error stays. */
bool break_channel(struct channel *channel, const char *format, ...) PRINTF(2);

/* Sends one message and receives one. The caller must check all of @theirs. */
bool exchange(struct channel *channel, enum message_type type, const void *mine,
	      void *theirs, size_t size);

#endif
