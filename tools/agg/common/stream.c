// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves a large vector through a ring, under the credits of the ring's owner. */

#include "link.h"

/* So that credits are fewer than chunks. */
#define GRANT_STEP (RING_CHUNKS / 4)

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
	link->stream = (struct stream){};
}

void stream_begin(struct link *link, uint64_t bytes)
{
	link->stream = (struct stream){ .bytes = bytes,
					.ring = link->stream.ring,
					.source = link->stream.source };
}

void stream_grant(struct link *link, uint32_t taken)
{
	struct stream *stream = &link->stream;
	uint32_t all = chunks_in(stream->bytes), chunks = taken + RING_CHUNKS;
	struct message *message;

	if (chunks >= all)
		chunks = all;
	else if (chunks < stream->granted + GRANT_STEP)
		return;
	message = chunks > stream->granted && !link->fault ?
			  link_draft(link, MESSAGE_CREDIT) :
			  NULL;
	if (!message)
		return;
	message->credit = (struct credit){ (uintptr_t)stream->ring->addr,
					   stream->ring->rkey, chunks };
	stream->granted = chunks;
	link_send(link, 0);
}

void stream_write(struct link *link, uint32_t ready)
{
	struct stream *stream = &link->stream;

	while (stream->written < ready &&
	       stream->written < stream->credit.chunks && !link->fault &&
	       link_has_room(link)) {
		size_t place = chunk_place(stream->written);
		struct ibv_send_wr wr = {
			.opcode = IBV_WR_RDMA_WRITE_WITH_IMM,
			.wr.rdma = { stream->credit.address + place,
				     stream->credit.key },
		};

		link_post(link, &wr,
			  (struct ibv_sge){
				  (uintptr_t)stream->source->addr + place,
				  chunk_bytes(stream->bytes, stream->written++),
				  stream->source->lkey });
	}
}
