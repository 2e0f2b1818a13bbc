// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Turns cuFile's arguments into a request, and serves the calls that wait. */

#include "internal.h"

static uintptr_t start_of(const struct CUfileIOParams *params)
{
	return (uintptr_t)params->u.batch.devPtr_base +
	       params->u.batch.devPtr_offset;
}

static bool is_valid(const struct CUfileIOParams *params)
{
	uintptr_t base = (uintptr_t)params->u.batch.devPtr_base;
	off_t file_offset = params->u.batch.file_offset;
	size_t size = params->u.batch.size;

	if (params->mode != CUFILE_BATCH ||
	    (params->opcode != CUFILE_READ && params->opcode != CUFILE_WRITE))
		return false;
	if (!base || params->u.batch.devPtr_offset < 0 ||
	    start_of(params) < base || size > UINTPTR_MAX - start_of(params))
		return false;
	return file_offset >= 0 && size <= (uint64_t)(INT64_MAX - file_offset);
}

/* NIXL passes pointers into the middle of what it has registered. */
static struct cufile_buffer *buffer_around(uintptr_t start, size_t size)
{
	struct cufile_buffer *buffer =
		cufile_table_at_or_below(&cufile.buffers, start);

	return buffer && start + size <= buffer->start + buffer->length ?
		       buffer :
		       NULL;
}

static enum CUfileOpError hold_locked(struct cufile_transfer *transfer,
				      const struct CUfileIOParams *params)
{
	uintptr_t base = (uintptr_t)params->u.batch.devPtr_base;
	uintptr_t start = start_of(params);
	size_t size = params->u.batch.size;
	struct cufile_buffer *buffer;

	transfer->file =
		cufile_table_find(&cufile.files, (uintptr_t)params->fh);
	if (!transfer->file)
		return CU_FILE_HANDLE_NOT_REGISTERED;
	buffer = cufile_table_find(&cufile.buffers, base);
	if (buffer && start + size > base + buffer->length)
		return CU_FILE_INVALID_MAPPING_RANGE;
	transfer->buffer = buffer ?: buffer_around(start, size);
	if (transfer->buffer)
		transfer->buffer->users++;
	transfer->file->users++;
	cufile.users++;
	return CU_FILE_SUCCESS;
}

/*
 * Other memory is registered for one transfer only. It may be freed and
 * allocated again at any time, so nothing about it can be remembered.
 */
static enum CUfileOpError choose_buffer(struct cufile_transfer *transfer,
					uintptr_t start)
{
	struct sroce_dio_request *request = &transfer->request;
	bool writes = request->operation == SROCE_DIO_WRITE;

	if (transfer->buffer) {
		request->buffer = transfer->buffer->dio;
		request->buffer_offset = start - transfer->buffer->start;
		return CU_FILE_SUCCESS;
	}
	if (!request->length)
		return CU_FILE_SUCCESS;
	return cufile_register(start, request->length,
			       writes ? SROCE_DIO_SOURCE_ONLY : 0,
			       &request->buffer);
}

/* A request for no bytes may have no buffer, and must not be submitted. */
enum CUfileOpError cufile_transfer_begin(struct cufile_transfer *transfer,
					 const struct CUfileIOParams *params)
{
	enum CUfileOpError err;

	if (!is_valid(params))
		return CU_FILE_INVALID_VALUE;
	cufile_lock();
	err = hold_locked(transfer, params);
	cufile_unlock();
	if (err)
		return err;
	transfer->request = (struct sroce_dio_request){
		.operation = params->opcode == CUFILE_READ ? SROCE_DIO_READ :
							     SROCE_DIO_WRITE,
		.file = transfer->file->dio,
		.offset = params->u.batch.file_offset,
		.length = params->u.batch.size,
	};
	err = choose_buffer(transfer, start_of(params));
	if (err)
		cufile_transfer_end(transfer);
	return err;
}

void cufile_transfer_end(struct cufile_transfer *transfer)
{
	if (!transfer->buffer && transfer->request.buffer)
		sroce_dio_deregister(transfer->request.buffer);
	cufile_lock();
	if (transfer->buffer)
		cufile_put_locked(&transfer->buffer->users);
	cufile_put_locked(&transfer->file->users);
	cufile.users--;
	cufile_unlock();
}

static int64_t perform(const struct sroce_dio_request *request)
{
	if (!request->length)
		return 0;
	if (request->operation == SROCE_DIO_READ)
		return sroce_dio_pread(request->file, request->buffer,
				       request->buffer_offset, request->offset,
				       request->length);
	return sroce_dio_pwrite(request->file, request->buffer,
				request->buffer_offset, request->offset,
				request->length);
}

/* A refusal is a negated code. A failure of the file is -1, with errno. */
static ssize_t transfer_now(const struct CUfileIOParams *params)
{
	struct cufile_transfer transfer;
	enum CUfileOpError err;
	int64_t done;

	err = cufile_transfer_begin(&transfer, params);
	if (err)
		return -(ssize_t)err;
	done = perform(&transfer.request);
	if (done < 0)
		cufile_log_failure();
	cufile_transfer_end(&transfer);
	if (done >= 0)
		return done;
	errno = -done;
	return -1;
}

ssize_t cuFileRead(void *handle, void *base, size_t size, off_t file_offset,
		   off_t buffer_offset)
{
	struct CUfileIOParams params = {
		.mode = CUFILE_BATCH,
		.opcode = CUFILE_READ,
		.fh = handle,
		.u.batch = { base, file_offset, buffer_offset, size },
	};

	return transfer_now(&params);
}

ssize_t cuFileWrite(void *handle, const void *base, size_t size,
		    off_t file_offset, off_t buffer_offset)
{
	struct CUfileIOParams params = {
		.mode = CUFILE_BATCH,
		.opcode = CUFILE_WRITE,
		.fh = handle,
		.u.batch = { (void *)base, file_offset, buffer_offset, size },
	};

	return transfer_now(&params);
}
