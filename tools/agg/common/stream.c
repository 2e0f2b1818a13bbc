// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves a large vector through a ring, under the credits of the ring's owner. */

#include "link.h"

/* So that credits are fewer than chunks. */
#define GRANT_STEP (RING_BYTES / 4)
/* A generous guess at a node's work for one more chunk from each child. */
#define CHUNK_COST_US 100
/* ACKs wait behind two chunks, and for much longer the peer's cwnd runs out. */
#define MAX_CHUNK_US 4000
/* On a long path, more of them than this would fill the send queue. */
#define CHUNKS_PER_RTT 8
/* A lost chunk holds up later completions for two more round trips. */
#define WINDOW_RTTS 3
/* For a thread that wakes up late. A fast link's window is then the whole ring. */
#define WINDOW_SLACK_US 1000

void stream_open(struct link *link, void *ring, void *source)
{
	struct stream *stream = &link->stream;

	stream->ring =
		ibv_reg_mr(link->pd, ring, RING_BYTES,
			   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	stream->source = ibv_reg_mr(link->pd, source, RING_BYTES, 0);
	if (!stream->ring || !stream->source)
		link_fail(link, FAULT_MEMORY);
}

void stream_close(struct link *link)
{
	if (link->stream.ring)
		ibv_dereg_mr(link->stream.ring);
	if (link->stream.source)
		ibv_dereg_mr(link->stream.source);
	/* The counts stay: a node may have asked its parent for a stream. */
	link->stream.ring = NULL;
	link->stream.source = NULL;
}

void stream_begin(struct link *link, uint64_t bytes)
{
	link->stream = (struct stream){ .bytes = bytes,
					.ring = link->stream.ring,
					.source = link->stream.source };
}

void stream_arrive(struct link *link, size_t bytes)
{
	struct stream *stream = &link->stream;
	size_t most = span_bytes(stream->arrived, stream->granted, BLOCK_BYTES);

	if (bytes && bytes <= most &&
	    (bytes == most || !(bytes % MIN_CHUNK_BYTES)))
		stream->arrived += bytes;
	else
		link_fail(link, FAULT_PROTOCOL);
}

void stream_grant(struct link *link, uint64_t taken)
{
	struct stream *stream = &link->stream;
	uint64_t end = taken - taken % BLOCK_BYTES + RING_BYTES;
	struct message *message;

	if (end >= stream->bytes)
		end = stream->bytes;
	else if (end < stream->granted + GRANT_STEP)
		return;
	message = end > stream->granted && !link->fault ?
			  link_draft(link, MESSAGE_CREDIT) :
			  NULL;
	if (!message)
		return;
	message->credit = (struct credit){ (uintptr_t)stream->ring->addr,
					   stream->ring->rkey,
					   howmany(end, BLOCK_BYTES) };
	stream->granted = end;
	link_send(link, 0);
}

/*
 * A node passes a chunk on only once it is whole, which adds one chunk's time to
 * the vector's. Shorter chunks cut that delay but cost more work, and the total
 * is least where the two are equal: size / rate = cost * (vector / size).
 */
static size_t chunk_size(const struct link *link)
{
	const struct meter *meter = &link->meter;
	uint64_t cost_in_bytes = meter_bytes_in(meter, CHUNK_COST_US);
	uint64_t most = meter_bytes_in(meter, MAX_CHUNK_US);
	uint64_t least = meter_bytes_in(meter, meter->rtt_us) / CHUNKS_PER_RTT;
	size_t size = BLOCK_BYTES;

	if (link->theirs.features & FEATURE_SHORT_CHUNKS)
		while (size > MAX(least, MIN_CHUNK_BYTES) &&
		       size > MIN(most,
				  cost_in_bytes * (link->stream.bytes / size)))
			size /= 2;
	return size;
}

/*
 * While the peer sends too, its ACKs and credits leave by the same queue as our
 * chunks. So we post only what keeps the link busy, and that queue stays short.
 */
static bool window_is_open(const struct link *link, size_t chunk_bytes)
{
	const struct stream *stream = &link->stream;
	uint64_t us = WINDOW_RTTS * link->meter.rtt_us + WINDOW_SLACK_US;

	return stream->arrived == stream->granted ||
	       stream->written - stream->confirmed <=
		       MAX(chunk_bytes, meter_bytes_in(&link->meter, us));
}

uint64_t stream_writable(const struct link *link, uint64_t ready)
{
	const struct stream *stream = &link->stream;
	uint64_t end =
		MIN(ready, (uint64_t)stream->credit.blocks * BLOCK_BYTES);

	return end - MIN(end, stream->written);
}

void stream_write(struct link *link, uint64_t ready)
{
	struct stream *stream = &link->stream;
	size_t size = chunk_size(link);

	while (!link->fault && link_has_room(link) &&
	       window_is_open(link, size)) {
		size_t bytes = span_bytes(stream->written, stream->bytes, size);
		size_t place = ring_place(stream->written);
		struct ibv_send_wr wr = {
			.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
			.wr.rdma = { stream->credit.address + place,
				     stream->credit.key },
		};

		if (!bytes || bytes > stream_writable(link, ready))
			return;
		stream->written += bytes;
		link_post(link, &wr,
			  (struct ibv_sge){ (uintptr_t)stream->source->addr +
						    place,
					    bytes, stream->source->lkey });
	}
}
