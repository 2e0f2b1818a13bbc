// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Moves a range as a stream of requests, which it retires in order. */

#include "command.h"

struct chunk {
	uint64_t position; /* in the range */
	uint64_t length;
	bool done;
};

struct stream {
	struct transfer *transfer;
	bool staged;
	struct sroce_dio_file *file;
	uint64_t issued, retired; /* chunks */
	uint64_t position;
	struct chunk chunks[SROCE_DIO_MAX_QUEUE_DEPTH];
	struct outcome outcome;
};

/* Room for the chunks in flight, of which there may be fewer than the depth. */
static uint64_t ring_size(const struct transfer *t)
{
	const struct settings *s = t->settings;
	uint64_t chunks = 2 * howmany(t->length, s->request_size) + 1;

	return MIN(chunks, s->depth) * MIN(s->request_size, MAX(t->length, 1));
}

/* Refuses a range before any of it has moved. NOT_GIVEN means the rest. */
void transfer_prepare(struct transfer *t, uint64_t length)
{
	uint64_t size = t->storage.can_grow ? INT64_MAX : t->storage.info.size;
	uint64_t offset = t->settings->offset;

	if (offset > size || (length != NOT_GIVEN && length > size - offset))
		die(EXIT_FAILED,
		    "the range passes the end of the %s, at %" PRIu64,
		    t->storage.file ? "file" : "namespace", size);
	t->length = MIN(length, size - offset);
	t->memory = memory_as_chosen(t->storage.dio, t->settings,
				     t->reuses_memory ? ring_size(t) :
							MAX(t->length, 1));
}

static uint64_t ring_offset(const struct transfer *t, unsigned int slot)
{
	return slot * MIN(t->settings->request_size, t->length);
}

static uint64_t memory_offset(const struct stream *stream, unsigned int slot)
{
	const struct transfer *t = stream->transfer;

	return t->reuses_memory ? ring_offset(t, slot) :
				  stream->chunks[slot].position;
}

/* Chunks end at a block's end if they can, so only the range's edges bounce. */
static uint64_t chunk_length(const struct transfer *t, uint64_t position)
{
	uint64_t length = t->settings->request_size;
	uint64_t end = t->settings->offset + position + length;

	if (length >= t->storage.info.block_size)
		length -= end % t->storage.info.block_size;
	return MIN(length, t->length - position);
}

static void stage(struct stream *stream, unsigned int slot)
{
	uint64_t length = stream->chunks[slot].length;
	uint64_t there = memory_offset(stream, slot);
	struct transfer *t = stream->transfer;
	uint64_t here = ring_offset(t, slot);

	if (!stream->staged)
		return;
	if (t->operation == SROCE_DIO_READ)
		memory_copy(t->storage.dio, &t->memory, there, &t->staging,
			    here, length);
	else
		memory_copy(t->storage.dio, &t->staging, here, &t->memory,
			    there, length);
	stream->outcome.staged_bytes += length;
}

static void visit(struct stream *stream, unsigned int slot)
{
	const struct chunk *chunk = &stream->chunks[slot];
	struct transfer *t = stream->transfer;

	if (t->visit)
		t->visit(t, memory_offset(stream, slot), chunk->length);
}

static void issue(struct stream *stream)
{
	struct transfer *t = stream->transfer;
	unsigned int slot = stream->issued++ % t->settings->depth;
	struct sroce_dio_request request = {
		.tag = slot,
		.operation = t->operation,
		.buffer = (stream->staged ? t->staging : t->memory).buffer,
		.offset = t->settings->offset + stream->position,
		.length = chunk_length(t, stream->position),
		.file = stream->file,
	};

	stream->chunks[slot] = (struct chunk){ .position = stream->position,
					       .length = request.length };
	stream->position += request.length;
	request.buffer_offset = stream->staged ? ring_offset(t, slot) :
						 memory_offset(stream, slot);
	if (t->operation == SROCE_DIO_WRITE) {
		visit(stream, slot);
		stage(stream, slot);
	}
	check_dio(
		sroce_dio_submit(t->storage.dio, &request, sizeof(request), 1));
}

static void retire(struct stream *stream)
{
	struct transfer *t = stream->transfer;
	unsigned int slot = stream->retired++ % t->settings->depth;

	while (!stream->chunks[slot].done) {
		struct sroce_dio_completion done;

		check_dio(sroce_dio_wait(t->storage.dio, &done, sizeof(done), 1,
					 1, -1));
		check_dio(done.status);
		if (done.length < stream->chunks[done.tag].length)
			die(EXIT_FAILED, "%s shrank while it was being read",
			    t->settings->path);
		stream->chunks[done.tag].done = true;
	}
	if (t->operation == SROCE_DIO_READ) {
		stage(stream, slot);
		visit(stream, slot);
	}
	stream->outcome.bytes += stream->chunks[slot].length;
}

static struct sroce_dio_stats stats_since(struct sroce_dio *dio,
					  struct sroce_dio_stats before)
{
	struct sroce_dio_stats stats;

	check_dio(sroce_dio_get_stats(dio, &stats, sizeof(stats)));
	stats.commands -= before.commands;
	stats.direct_bytes -= before.direct_bytes;
	stats.bounced_bytes -= before.bounced_bytes;
	stats.edge_bytes -= before.edge_bytes;
	stats.staged_bytes -= before.staged_bytes;
	return stats;
}

static void record_way(struct outcome *outcome, struct sroce_dio_file *file)
{
	outcome->is_of_file = true;
	outcome->why_staged = sroce_dio_file_why_staged(file);
	if (!outcome->why_staged && outcome->stats.staged_bytes)
		outcome->why_staged =
			"its pages are in use, or memory cannot be pinned (see ulimit -l)";
}

struct outcome transfer_run(struct transfer *t, const char *label, bool staged)
{
	struct stream stream = { .transfer = t, .staged = staged };
	struct sroce_dio_stats before = {};
	double start;

	stream.file = staged ? t->storage.staged_file : t->storage.file;
	if (staged && !t->staging.buffer)
		t->staging = memory_in_ram(t->storage.dio, ring_size(t));
	before = stats_since(t->storage.dio, before);
	start = seconds_now();
	while (stream.outcome.bytes < t->length) {
		while (stream.position < t->length &&
		       stream.issued - stream.retired < t->settings->depth)
			issue(&stream);
		retire(&stream);
		progress_show(label, stream.outcome.bytes, t->length, start);
	}
	if (t->operation == SROCE_DIO_WRITE)
		storage_flush(&t->storage);
	stream.outcome.seconds = seconds_now() - start;
	stream.outcome.stats = stats_since(t->storage.dio, before);
	if (stream.file)
		record_way(&stream.outcome, stream.file);
	progress_clear();
	return stream.outcome;
}
