// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the caller's requests, and hands back how they ended. */

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "file/files.h"
#include "nvme/target.h"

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

static int check_for_namespace(const struct sroce_dio_info *info,
			       const struct sroce_dio_request *asked)
{
	if (asked->operation == SROCE_DIO_WRITE && info->read_only)
		return dio_error(EROFS, "the namespace is write-protected");
	return check_range("namespace", info->size, asked->offset,
			   asked->length);
}

static int check_for_file(const struct sroce_dio_request *asked)
{
	if (asked->operation == SROCE_DIO_READ && !asked->file->readable)
		return dio_error(EBADF, "the file is not open for reading");
	if (asked->operation == SROCE_DIO_WRITE && !asked->file->writable)
		return dio_error(EBADF, "the file is not open for writing");
	return check_range("largest file", INT64_MAX, asked->offset,
			   asked->length);
}

static int check_flush(const struct sroce_dio_request *asked)
{
	if (asked->file)
		return dio_error(EINVAL, "flush a file with fdatasync()");
	if (asked->buffer || asked->buffer_offset || asked->offset ||
	    asked->length)
		return dio_error(EINVAL, "a flush takes no range");
	return 0;
}

static int check_request(const struct sroce_dio *dio,
			 const struct sroce_dio_request *asked)
{
	bool is_read = asked->operation == SROCE_DIO_READ;
	int err;

	if (asked->flags)
		return dio_error(EINVAL, "unknown flags %#x", asked->flags);
	if (asked->file ? asked->file->dio != dio : !dio->target)
		return dio_error(EINVAL, "the handle has no such %s",
				 asked->file ? "file" : "namespace");
	if (asked->operation == SROCE_DIO_FLUSH)
		return check_flush(asked);
	if (!is_read && asked->operation != SROCE_DIO_WRITE)
		return dio_error(EINVAL, "no operation %u", asked->operation);
	err = check_buffer(dio, asked->buffer, asked->buffer_offset,
			   asked->length, is_read);
	if (err)
		return err;
	return asked->file ? check_for_file(asked) :
			     check_for_namespace(&dio->target->info, asked);
}

static int check_copy(const struct sroce_dio *dio,
		      const struct request *request)
{
	const struct sroce_dio_request *asked = &request->asked;
	uint64_t to = asked->buffer_offset, from = asked->offset;
	int err = check_buffer(dio, asked->buffer, to, asked->length, true);

	err = err   ?:
		      check_buffer(dio, request->source, from, asked->length,
				   false);
	if (!err && asked->buffer == request->source &&
	    to < from + asked->length && from < to + asked->length)
		return dio_error(EINVAL, "the ranges overlap");
	return err;
}

static int check_connection(const struct sroce_dio *dio)
{
	if (!dio->target || dio->target->conn)
		return 0;
	return dio_error(ENOTCONN, "not connected: %s", dio->target->failure);
}

static void count_users(struct sroce_dio *dio, struct request *request,
			int change)
{
	if (request->asked.buffer)
		request->asked.buffer->users += change;
	if (request->source)
		request->source->users += change;
	if (request->asked.file)
		request->asked.file->users += change;
	if (!request->waited_for)
		dio->submitted += change;
}

static void begin(struct sroce_dio *dio, struct request *request)
{
	request->length = request->asked.length;
	count_users(dio, request, 1);
}

void request_fail(struct request *request, int err)
{
	if (request->status)
		return;
	request->status = err;
	snprintf(request->error, sizeof(request->error), "%s",
		 sroce_dio_last_error());
}

void request_finish(struct sroce_dio *dio, struct request *request)
{
	count_users(dio, request, -1);
	request->finished = true;
	if (!request->waited_for)
		TAILQ_INSERT_TAIL(&dio->finished, request, link);
	pthread_cond_broadcast(&dio->changed);
}

static int status_of(const struct request *request)
{
	if (!request->status)
		return 0;
	return dio_error(-request->status, "%s", request->error);
}

static int run_locked(struct sroce_dio *dio, struct request *request)
{
	int err = check_connection(dio);

	if (!err)
		err = request->asked.operation == DIO_COPY ?
			      check_copy(dio, request) :
			      check_request(dio, &request->asked);
	if (err)
		return err;
	request->waited_for = true;
	begin(dio, request);
	if (dio->target)
		engine_run(dio->target, request);
	else
		files_run(dio->files, request);
	return status_of(request);
}

/* Returns once the request is over. */
static int run(struct sroce_dio *dio, struct request *request)
{
	int err;

	if (!dio)
		return dio_error(EINVAL, "the handle is NULL");
	pthread_mutex_lock(&dio->lock);
	err = run_locked(dio, request);
	pthread_mutex_unlock(&dio->lock);
	return err;
}

static struct request make_request(uint32_t operation,
				   struct sroce_dio_buffer *buffer,
				   uint64_t buffer_offset, uint64_t offset,
				   uint64_t length)
{
	return (struct request){ .asked = { .operation = operation,
					    .buffer = buffer,
					    .buffer_offset = buffer_offset,
					    .offset = offset,
					    .length = length } };
}

int sroce_dio_read(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		   uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	struct request request = make_request(SROCE_DIO_READ, buffer,
					      buffer_offset, offset, length);

	return run(dio, &request);
}

int sroce_dio_write(struct sroce_dio *dio, struct sroce_dio_buffer *buffer,
		    uint64_t buffer_offset, uint64_t offset, uint64_t length)
{
	struct request request = make_request(SROCE_DIO_WRITE, buffer,
					      buffer_offset, offset, length);

	return run(dio, &request);
}

int sroce_dio_flush(struct sroce_dio *dio)
{
	struct request request = { .asked.operation = SROCE_DIO_FLUSH };

	return run(dio, &request);
}

int sroce_dio_copy(struct sroce_dio *dio, struct sroce_dio_buffer *to,
		   uint64_t to_offset, struct sroce_dio_buffer *from,
		   uint64_t from_offset, uint64_t length)
{
	struct request request =
		make_request(DIO_COPY, to, to_offset, from_offset, length);

	request.source = from;
	return run(dio, &request);
}

static int64_t run_on_file(struct sroce_dio_file *file, struct request request)
{
	if (!file)
		return dio_error(EINVAL, "the file is NULL");
	request.asked.file = file;
	return run(file->dio, &request) ?: (int64_t)request.length;
}

int64_t sroce_dio_pread(struct sroce_dio_file *file,
			struct sroce_dio_buffer *buffer, uint64_t buffer_offset,
			uint64_t offset, uint64_t length)
{
	return run_on_file(file, make_request(SROCE_DIO_READ, buffer,
					      buffer_offset, offset, length));
}

int64_t sroce_dio_pwrite(struct sroce_dio_file *file,
			 struct sroce_dio_buffer *buffer,
			 uint64_t buffer_offset, uint64_t offset,
			 uint64_t length)
{
	return run_on_file(file, make_request(SROCE_DIO_WRITE, buffer,
					      buffer_offset, offset, length));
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

static void enqueue(struct sroce_dio *dio, struct request *request)
{
	begin(dio, request);
	if (dio->target)
		engine_add(dio->target, request);
	else
		workers_add(dio->files, request);
}

static int submit_locked(struct sroce_dio *dio, const char *requests,
			 size_t size, unsigned int count)
{
	struct requests batch = TAILQ_HEAD_INITIALIZER(batch);
	int err = check_connection(dio);
	struct request *request;

	if (!err && count)
		err = check_size(requests, size,
				 SIZE_THROUGH(struct sroce_dio_request,
					      length));
	for (unsigned int i = 0; !err && i < count; i++)
		err = prepare(dio, requests + i * size, size, &batch);
	if (!err && dio->files)
		err = workers_start(dio->files, dio->submitted + count);
	while ((request = TAILQ_FIRST(&batch))) {
		TAILQ_REMOVE(&batch, request, link);
		if (err)
			free(request);
		else
			enqueue(dio, request);
	}
	if (!err && dio->target)
		engine_start(dio->target);
	return err;
}

int sroce_dio_submit(struct sroce_dio *dio,
		     const struct sroce_dio_request *requests, size_t size,
		     unsigned int count)
{
	int err;

	if (!dio)
		return dio_error(EINVAL, "the handle is NULL");
	pthread_mutex_lock(&dio->lock);
	err = submit_locked(dio, (const char *)requests, size, count);
	pthread_mutex_unlock(&dio->lock);
	return err;
}

static void collect(struct sroce_dio *dio, void *theirs, size_t size)
{
	struct request *request = TAILQ_FIRST(&dio->finished);
	struct sroce_dio_completion completion = {
		.tag = request->asked.tag,
		.status = status_of(request),
		.length = request->status ? 0 : request->length,
	};

	struct_out(theirs, size, &completion, sizeof(completion));
	TAILQ_REMOVE(&dio->finished, request, link);
	free(request);
}

/* Returns false if nothing happened by the deadline, or nothing can. */
static bool advance(struct sroce_dio *dio, int64_t deadline)
{
	if (!dio->submitted)
		return false;
	if (dio->target)
		return engine_advance(dio->target, deadline);
	return wait_until(&dio->changed, &dio->lock, deadline);
}

int sroce_dio_wait(struct sroce_dio *dio,
		   struct sroce_dio_completion *completions, size_t size,
		   unsigned int least, unsigned int most, int timeout_ms)
{
	int64_t deadline = timeout_ms < 0 ? NEVER : now_ms() + timeout_ms;
	/* Past the deadline, enough for what has come in, but not for a stream. */
	unsigned int late_steps = SLOTS;
	unsigned int count = 0;
	int err;

	err = check_size(dio ? completions : NULL, size,
			 SIZE_THROUGH(struct sroce_dio_completion, reserved));
	if (err)
		return err;
	if (!most || least > most || most > INT_MAX)
		return dio_error(EINVAL, "cannot collect %u to %u completions",
				 least, most);
	pthread_mutex_lock(&dio->lock);
	while (count < most) {
		int64_t until = count < least ? deadline : 0;

		if (!TAILQ_EMPTY(&dio->finished))
			collect(dio, (char *)completions + count++ * size,
				size);
		else if (!late_steps)
			break;
		else if (!advance(dio, until))
			late_steps = 0;
		else if (now_ms() >= until)
			late_steps--;
	}
	pthread_mutex_unlock(&dio->lock);
	return count;
}
