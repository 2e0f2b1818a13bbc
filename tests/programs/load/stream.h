/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* sroce-stream: the same work for any RDMA device, and for TCP. */
#ifndef SROCE_STREAM_H
#define SROCE_STREAM_H

#include <netinet/in.h>

#include "load.h"

#define MAX_LIST 512

struct stream {
	enum ibv_wr_opcode opcode;
	long size; /* of a message */
	long list; /* messages that are posted together */
	long lists_in_flight;
	long slots; /* messages in each buffer; a multiple of @list */
	char *source, *sink;
	struct sockaddr_in address; /* the server's */
	const char *server_netns, *client_netns;
};

struct transport {
	void (*connect)(struct stream *stream);
	/* Starts at the first slot, and returns when all have arrived. */
	void (*move)(const struct stream *stream, long lists);
};

extern const struct transport over_rdma, over_tcp;

static inline long buffer_length(const struct stream *stream)
{
	return stream->slots * stream->size;
}

#endif
