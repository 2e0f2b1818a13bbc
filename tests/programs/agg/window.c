// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Streams a vector over model links in virtual time, in place of messages.c. */

#include <stdio.h>

#include "common/link.h"
#include "reference.h"

#define VECTOR_BYTES (16 << 20)

struct path {
	const char *name;
	double megabits, rtt_us;
	uint8_t features;
	size_t chunk_bytes; /* that it must settle on */
	double queue_us; /* the longest that an ACK may wait */
};

static const struct path *path;
static double now, busy_until, longest_queue, completes_at[LINK_DEPTH];
static size_t last_chunk;

static double time_on_link(size_t bytes)
{
	return bytes * 8 / path->megabits;
}

bool link_has_room(const struct link *link)
{
	return link->posted - link->completed < LINK_DEPTH;
}

void link_post(struct link *link, struct ibv_send_wr *wr, struct ibv_sge sge)
{
	uint32_t slot = link->posted++ % LINK_DEPTH;

	busy_until = MAX(busy_until, now) + time_on_link(sge.length);
	longest_queue = MAX(longest_queue, busy_until - now);
	completes_at[slot] = busy_until + path->rtt_us;
	link->marks[slot] = meter_post(&link->meter, sge.length, now);
	last_chunk = sge.length;
}

static void complete_oldest(struct link *link)
{
	uint32_t slot = link->completed++ % LINK_DEPTH;

	now = completes_at[slot];
	meter_complete(&link->meter, &link->marks[slot], now);
	link->stream.confirmed += link->marks[slot].chunk_bytes;
}

/* Returns the time that it takes. */
static double stream_vector(struct link *link)
{
	static struct ibv_mr source;
	struct stream *stream = &link->stream;
	double began = now;

	/* The request, which gives the round trip. */
	link_post(link, NULL, (struct ibv_sge){});
	complete_oldest(link);
	*stream = (struct stream){ .bytes = VECTOR_BYTES,
				   .granted = RING_BYTES,
				   .source = &source,
				   .credit.blocks = UINT32_MAX };
	while (stream->confirmed < VECTOR_BYTES) {
		stream_write(link,
			     MIN(VECTOR_BYTES, stream->confirmed + RING_BYTES));
		check(link->posted != link->completed, "%s: it is stuck",
		      path->name);
		complete_oldest(link);
	}
	return now - began;
}

static void check_path(void)
{
	struct link link = { .theirs.features = path->features };
	double ideal = time_on_link(VECTOR_BYTES) + 2 * path->rtt_us;
	double first, second;

	longest_queue = 0;
	first = stream_vector(&link);
	second = stream_vector(&link);
	/* The first has to open the window. */
	check(first < 1.01 * ideal + 10 * path->rtt_us && second < 1.01 * ideal,
	      "%s: %.0f and %.0f us, not %.0f", path->name, first, second,
	      ideal);
	check(longest_queue <= path->queue_us, "%s: a queue of %.0f us",
	      path->name, longest_queue);
	check(last_chunk == path->chunk_bytes, "%s: chunks of %zu bytes",
	      path->name, last_chunk);
}

int main(void)
{
	static const struct path paths[] = {
		{ "slow", 10, 2000, FEATURE_SHORT_CHUNKS, 4096, 10000 },
		{ "old peer", 10, 2000, 0, BLOCK_BYTES, 53000 },
		{ "long", 100, 20000, FEATURE_SHORT_CHUNKS, BLOCK_BYTES,
		  42000 },
		{ "far", 30, 100000, FEATURE_SHORT_CHUNKS, BLOCK_BYTES,
		  200000 },
		{ "gigabit", 1000, 200, FEATURE_SHORT_CHUNKS, BLOCK_BYTES,
		  2000 },
		{ "fast", 25000, 50, FEATURE_SHORT_CHUNKS, BLOCK_BYTES, 200 },
	};

	for (path = paths; path < paths + sizeof(paths) / sizeof(*paths);
	     path++)
		check_path();
	puts("the window fits each link");
	return 0;
}
