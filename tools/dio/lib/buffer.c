// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers the caller's memory, and our own. */

#include <stdlib.h>
#include <sys/mman.h>

#include "dio.h"

static int access_for(unsigned int flags)
{
	if (flags & SROCE_DIO_SOURCE_ONLY)
		return IBV_ACCESS_REMOTE_READ;
	return IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
	       IBV_ACCESS_LOCAL_WRITE;
}

static int check_arguments(struct sroce_dio *dio, uint64_t start, size_t length,
			   unsigned int flags, struct sroce_dio_buffer **buffer)
{
	if (!dio || !buffer)
		return dio_error(EINVAL, "an argument is NULL");
	if (flags & ~SROCE_DIO_SOURCE_ONLY)
		return dio_error(EINVAL, "unknown flags %#x", flags);
	if (!length || start + length < start)
		return dio_error(EINVAL,
				 "the buffer is empty, or wraps around");
	return 0;
}

/* Takes over the result of a registration. */
static int adopt(struct sroce_dio *dio, struct ibv_mr *mr, uint64_t iova,
		 unsigned int flags, struct sroce_dio_buffer **adopted)
{
	struct sroce_dio_buffer *buffer;

	if (!mr && errno == ENOMEM)
		return dio_cannot(ENOMEM, "pin the buffer (see ulimit -l)");
	if (!mr)
		return dio_cannot(errno, "register the buffer");
	buffer = calloc(1, sizeof(*buffer));
	if (!buffer) {
		ibv_dereg_mr(mr);
		return dio_cannot(ENOMEM, "register the buffer");
	}
	buffer->dio = dio;
	buffer->mr = mr;
	buffer->iova = iova;
	buffer->length = mr->length;
	buffer->source_only = flags & SROCE_DIO_SOURCE_ONLY;
	LIST_INSERT_HEAD(&dio->buffers, buffer, link);
	*adopted = buffer;
	return 0;
}

int sroce_dio_register(struct sroce_dio *dio, void *address, size_t length,
		       unsigned int flags, struct sroce_dio_buffer **buffer)
{
	uintptr_t iova = (uintptr_t)address;
	int err = check_arguments(dio, iova, length, flags, buffer);
	struct ibv_mr *mr;

	if (err)
		return err;
	mr = ibv_reg_mr(dio->pd, address, length, access_for(flags));
	return adopt(dio, mr, iova, flags, buffer);
}

int sroce_dio_register_dmabuf(struct sroce_dio *dio, int fd, uint64_t offset,
			      size_t length, unsigned int flags,
			      struct sroce_dio_buffer **buffer)
{
	int err = check_arguments(dio, offset, length, flags, buffer);
	struct ibv_mr *mr;

	if (err)
		return err;
	/* The IOVA must have the same place in its page as the offset. */
	mr = ibv_reg_dmabuf_mr(dio->pd, offset, length, offset, fd,
			       access_for(flags));
	return adopt(dio, mr, offset, flags, buffer);
}

int sroce_dio_deregister(struct sroce_dio_buffer *buffer)
{
	if (!buffer)
		return 0;
	if (buffer->users)
		return dio_error(EBUSY, "a request is using the buffer");
	/* With no windows, it fails only if the device took the MR with it. */
	ibv_dereg_mr(buffer->mr);
	LIST_REMOVE(buffer, link);
	free(buffer);
	return 0;
}

/* Fresh pages, so that the target sees nothing that the heap once held. */
int scratch_create(struct sroce_dio *dio, struct scratch *scratch, size_t size)
{
	void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (bytes == MAP_FAILED)
		return dio_cannot(errno, "allocate memory");
	scratch->bytes = bytes;
	scratch->buffer.iova = (uintptr_t)bytes;
	scratch->buffer.length = size;
	scratch->buffer.mr = ibv_reg_mr(dio->pd, bytes, size, access_for(0));
	return scratch->buffer.mr ? 0 : dio_cannot(errno, "register memory");
}

void scratch_destroy(struct scratch *scratch)
{
	if (scratch->buffer.mr)
		ibv_dereg_mr(scratch->buffer.mr);
	if (scratch->bytes)
		munmap(scratch->bytes, scratch->buffer.length);
}
