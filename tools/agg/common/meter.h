/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Measures a connection's round trip and delivery rate, from when its sends are
 * posted and when they complete, in order. The caller supplies the time.
 */
#ifndef AGG_METER_H
#define AGG_METER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct meter {
	uint64_t rtt_us; /* with no chunk of ours in the way */
	uint64_t bytes_per_ms;
	uint64_t sent, delivered; /* the bytes of all chunks so far */
};

/* What was so when a send was posted. */
struct meter_mark {
	uint64_t at_us;
	uint64_t delivered;
	size_t chunk_bytes; /* 0 for a message */
	bool alone;
};

struct meter_mark meter_post(struct meter *meter, size_t chunk_bytes,
			     uint64_t now_us);
void meter_complete(struct meter *meter, const struct meter_mark *mark,
		    uint64_t now_us);
/* How much the connection delivers in that time. */
uint64_t meter_bytes_in(const struct meter *meter, uint64_t us);

#endif
