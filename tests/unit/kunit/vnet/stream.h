/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A program that always has data to move, over one QP, and what it gets. */
#ifndef SROCE_VNET_STREAM_H
#define SROCE_VNET_STREAM_H

#include "endpoint.h"

#define STREAM_MAX_MESSAGE SZ_512K

struct stream {
	struct endpoint *requester;
	struct endpoint *responder;
	enum ib_wr_opcode opcode;
	u32 message;
	struct vnet_event poll;
	u32 posted;
	u32 to_post; /* in all */
	u32 completed;
	u32 completed_before; /* the measurement */
	struct list_head list;
};

/* Streams that are measured together. */
struct streams {
	struct endpoint_settings settings; /* of those that are added next */
	u32 message; /* the length of all their messages: at first 64 KiB */
	struct list_head list;
	u32 count;
	void *memory;
};

struct stream_figures {
	u32 goodput_kbps; /* of all together */
	u32 slowest_kbps;
	u32 jain; /* the fairness index, in thousandths */
	/* At the bottleneck: */
	u32 wire_kbps;
	u32 drops; /* in thousandths of its packets */
	u32 mean_queue; /* in bytes, over time */
	u32 p99_queue;
};

struct streams *streams_create(void);
/*
 * The data goes from @from to @to, so it is @to that posts a READ. The stream
 * starts after @delay_ns. Any completion with an error fails the test.
 */
struct stream *streams_add(struct streams *streams, struct vnet_host *from,
			   struct vnet_host *to, enum ib_wr_opcode opcode,
			   u64 delay_ns);
void stream_stop(struct stream *stream);

/*
 * Each stream sends so many more messages, and then pauses. Returns how long the
 * slowest takes.
 */
u64 streams_burst(struct streams *streams, u32 messages);
/* Runs the network for so long. */
struct stream_figures streams_measure(struct streams *streams,
				      const struct vnet_link *bottleneck,
				      u64 duration_ns);

/* Sorts them too. */
u32 percentile(u32 *samples, u32 count, u32 percent);

static inline u32 kbps(u64 bytes, u64 duration_ns)
{
	return div64_u64(bytes * BITS_PER_BYTE * USEC_PER_SEC, duration_ns);
}

#endif
