// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the caller's requests, and hands back how they ended. */

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "dio.h"

static int check_handle(const struct sroce_dio *dio)
{
	if (!dio)
		return dio_error(EINVAL, "the handle is NULL");
	if (!dio->conn)
		return dio_error(ENOTCONN, "not connected: %s", dio->failure);
	return 0;
}

static int check_range(const char *what, uint64_t size, uint64_t offset,
		       uint64_t length)
{
	if (offset <= size && length <= size - offset)
		return 0;
	return dio_error(ERANGE,
			 "%" PRIu64 " bytes at %" PRIu64
			 " pass the end of the %s, at %" PRIu64,
			 length, offset, what, size);
}

static int check_buffer(const struct sroce_dio *dio,
			const struct sroce_dio_buffer *buffer, uint64_t offset,
			uint64_t length, bool written)
{
	if (!buffer || buffer->dio != dio)
		return dio_error(
			EINVAL,
			"the buffer is not registered with this handle");
	if (written && buffer->source_only)
		return dio_error(EACCES, "the buffer is only a source");
	return check_range("buffer", buffer->length, offset, length);
}

static int check_request(const struct sroce_dio *dio,
			 const struct sroce_dio_request *asked)
{
	bool is_read = asked->operation == SROCE_DIO_READ;

	if (asked->flags)
		return dio_error(EINVAL, "unknown flags %#x", asked->flags);
	if (asked->operation == SROCE_DIO_FLUSH) {
		if (asked->buffer || asked->buffer_offset || asked->offset ||
		    asked->length)
			return dio_error(EINVAL, "a flush takes no range");
		return 0;
	}
	if (!is_read && asked->operation != SROCE_DIO_WRITE)
		return dio_error(EINVAL, "no operation %u", asked->operation);
	if (!is_read && dio->info.read_only)
		return dio_error(EROFS, "the namespace is write-protected");
	return check_buffer(dio, asked->buffer, asked->buffer_offset, asked->length, is_read) ?:
		       check_range("namespace", dio->info.size, asked->offset,
				   asked->length);
}

static int status_of(const struct sroce_dio *dio, const struct request *request)
{
	if (!request->status)
		return 0;
	return dio_error(-request->status, "%s", dio->failure);
}

static int run(struct sroce_dio *dio, struct request *request)
{
	request->waited_for = true;
	engine_add(dio, request);
	engine_start(dio);
	while (!request->finished)
		engine_advance(dio, NEVER);
	return status_of(dio, request);
}

static int run_io(struct sroce_dio *dio, uint32_t operation,
		  struct sroce_dio_buffer *buffer, uint64_t buffer_offset,
		  uint64_t offset, uint64_t length)
{
	struct request request = { .asked = { .operation = operation,
					      .buffer = buffer,
					      .buffer_offset = buffer_offset,
					      .offset = offset,
					      .length = length } };
	int err = check_handle(dio) ?: check_request(dio, &request.asked);

	return err ?: run(dio, &request);
}

int sroce_dio_read(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		   uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	return run_io(dio, SROCE_DIO_READ, buffer, buffer_offset, offset,
		      length);
}

int sroce_dio_write(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		    uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	return run_io(dio, SROCE_DIO_WRITE, buffer, buffer_offset, offset,
		      length);
}

int sroce_dio_flush(struct sroce_dio *dio)
{
	return run_io(dio, SROCE_DIO_FLUSH, NULL, 0, 0, 0);
}

int sroce_dio_copy(struct sroce_dio *dio, struct sroce_dio_buffer *to,
		   uint64_t to_offset, struct sroce_dio_buffer *from,
		   uint64_t from_offset, uint64_t length)
{
	struct request request = { .asked = { .operation = DIO_COPY,
					      .buffer = to,
					      .buffer_offset = to_offset,
					      .offset = from_offset,
					      .length = length },
				   .source = from };
	int err = check_handle(dio);

	err = err ?: check_buffer(dio, to, to_offset, length, true);
	err = err ?: check_buffer(dio, from, from_offset, length, false);
	if (!err && to == from && to_offset < from_offset + length &&
	    from_offset < to_offset + length)
		err = dio_error(EINVAL, "the ranges overlap");
	return err ?: run(dio, &request);
}

static int prepare(struct sroce_dio *dio, const void *given, size_t size,
		   struct requests *batch)
{
	struct request *request = calloc(1, sizeof(*request));

	if (!request)
		return dio_cannot(ENOMEM, "queue a request");
	TAILQ_INSERT_TAIL(batch, request, link);
	return struct_in(&request->asked, sizeof(request->asked), given, size) ?:
		       check_request(dio, &request->asked);
}

int sroce_dio_submit(struct sroce_dio *dio,
		     const struct sroce_dio_request *requests, size_t size,
		     unsigned int count)
{
	struct requests batch = TAILQ_HEAD_INITIALIZER(batch);
	struct request *request;
	int err = check_handle(dio);

	if (!err && count)
		err = check_size(requests, size,
				 SIZE_THROUGH(struct sroce_dio_request,
					      length));
	for (unsigned int i = 0; !err && i < count; i++)
		err = prepare(dio, (const char *)requests + i * size, size,
			      &batch);
	while ((request = TAILQ_FIRST(&batch))) {
		TAILQ_REMOVE(&batch, request, link);
		if (err)
			free(request);
		else
			engine_add(dio, request);
	}
	if (!err)
		engine_start(dio);
	return err;
}

static void collect(struct sroce_dio *dio, void *theirs, size_t size)
{
	struct request *request = TAILQ_FIRST(&dio->finished);
	struct sroce_dio_completion completion = {
		.tag = request->asked.tag,
		.status = status_of(dio, request),
	};

	struct_out(theirs, size, &completion, sizeof(completion));
	TAILQ_REMOVE(&dio->finished, request, link);
	free(request);
}

int sroce_dio_wait(struct sroce_dio *dio,
		   struct sroce_dio_completion *completions, size_t size,
		   unsigned int least, unsigned int most, int timeout_ms)
{
	int64_t deadline = timeout_ms < 0 ? NEVER : now_ms() + timeout_ms;
	unsigned int count = 0;
	int err;

	err = check_size(dio ? completions : NULL, size,
			 SIZE_THROUGH(struct sroce_dio_completion, reserved));
	if (err)
		return err;
	if (!most || least > most || most > INT_MAX)
		return dio_error(EINVAL, "cannot collect %u to %u completions",
				 least, most);
	while (count < most) {
		if (!TAILQ_EMPTY(&dio->finished))
			collect(dio, (char *)completions + count++ * size,
				size);
		else if (!engine_advance(dio, count < least ? deadline : 0))
			break;
	}
	return count;
}
