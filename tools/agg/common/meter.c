// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* As in BBR, a sample of the rate is what was delivered during a chunk's trip. */

#include <sys/param.h>

#include "meter.h"

/* A shaper's burst makes a few samples too high, and a late thread too low. */
#define SAMPLES 8

struct meter_mark meter_post(struct meter *meter, size_t chunk_bytes,
			     uint64_t now_us)
{
	struct meter_mark mark = { now_us, meter->delivered, chunk_bytes,
				   meter->sent == meter->delivered };

	meter->sent += chunk_bytes;
	return mark;
}

void meter_complete(struct meter *meter, const struct meter_mark *mark,
		    uint64_t now_us)
{
	uint64_t took = MAX(now_us - mark->at_us, 1);

	meter->delivered += mark->chunk_bytes;
	if (mark->chunk_bytes)
		meter->bytes_per_ms =
			(meter->bytes_per_ms * (SAMPLES - 1) +
			 (meter->delivered - mark->delivered) * 1000 / took) /
			SAMPLES;
	/* The latest and not the least, so that others' queues count. */
	else if (mark->alone)
		meter->rtt_us = took;
}

uint64_t meter_bytes_in(const struct meter *meter, uint64_t us)
{
	return meter->bytes_per_ms * us / 1000;
}
