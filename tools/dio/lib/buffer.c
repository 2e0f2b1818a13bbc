// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The caller's memory, and its registrations. */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "nvme/target.h"

static struct ibv_mr *pin(const struct sroce_dio_buffer *buffer,
			  struct ibv_pd *pd)
{
	int access = IBV_ACCESS_REMOTE_READ;
	struct ibv_mr *mr = NULL;

	if (!buffer->source_only)
		access |= IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_LOCAL_WRITE;
	errno = EOPNOTSUPP;
	if (buffer->dmabuf >= 0)
		mr = ibv_reg_dmabuf_mr(pd, buffer->dmabuf_offset,
				       buffer->length, buffer->iova,
				       buffer->dmabuf, access);
	/* For a CUDA pointer, this is the way through nvidia-peermem. */
	if (!mr && buffer->has_address && !buffer->cuda.is_managed)
		mr = ibv_reg_mr(pd, (void *)(uintptr_t)buffer->iova,
				buffer->length, access);
	return mr;
}

/* A refusal is kept too, since a try may pin gigabytes before it fails. */
static struct registration *find_or_register(struct sroce_dio_buffer *buffer,
					     struct ibv_pd *pd)
{
	struct registration *registration;

	SLIST_FOREACH(registration, &buffer->registrations, link)
		if (registration->pd == pd)
			return registration;
	registration = calloc(1, sizeof(*registration));
	if (!registration)
		return NULL;
	registration->pd = pd;
	registration->mr = pin(buffer, pd);
	registration->err = errno;
	SLIST_INSERT_HEAD(&buffer->registrations, registration, link);
	return registration;
}

int buffer_get_mr(struct sroce_dio_buffer *buffer, struct ibv_pd *pd,
		  struct ibv_mr **mr)
{
	struct registration *registration;

	pthread_mutex_lock(&buffer->lock);
	registration = find_or_register(buffer, pd);
	pthread_mutex_unlock(&buffer->lock);
	if (!registration)
		return dio_cannot(ENOMEM, "register the buffer");
	*mr = registration->mr;
	if (*mr)
		return 0;
	if (registration->err == ENOMEM)
		return dio_cannot(ENOMEM, "pin the buffer (see ulimit -l)");
	return dio_cannot(registration->err, "register the buffer");
}

int buffer_copy_by_cuda(const struct sroce_dio_buffer *to, uint64_t to_iova,
			const struct sroce_dio_buffer *from, uint64_t from_iova,
			uint64_t length)
{
	if (!to->has_address || !from->has_address)
		return dio_error(EOPNOTSUPP,
				 "CUDA cannot copy to or from a dma-buf");
	return cuda_copy(to->cuda.context ? &to->cuda : &from->cuda, to_iova,
			 from_iova, length);
}

static void close_dmabuf(struct sroce_dio_buffer *buffer)
{
	if (buffer->dmabuf >= 0)
		close(buffer->dmabuf);
	buffer->dmabuf = -1;
}

static void destroy(struct sroce_dio_buffer *buffer)
{
	struct registration *registration;

	while ((registration = SLIST_FIRST(&buffer->registrations))) {
		SLIST_REMOVE_HEAD(&buffer->registrations, link);
		/* With no windows, it fails only if the device has taken it. */
		if (registration->mr)
			ibv_dereg_mr(registration->mr);
		free(registration);
	}
	close_dmabuf(buffer);
	cuda_release(&buffer->cuda);
	pthread_mutex_destroy(&buffer->lock);
	free(buffer);
}

static int take_pointer(struct sroce_dio_buffer *buffer)
{
	int err = cuda_describe(&buffer->cuda, buffer->iova);

	buffer->has_address = true;
	if (!err && buffer->cuda.context)
		buffer->dmabuf = cuda_export(&buffer->cuda, buffer->iova,
					     buffer->length,
					     &buffer->dmabuf_offset);
	return err;
}

/* The IOVA must have the same place in its page as the offset, so it is that. */
static int take_dmabuf(struct sroce_dio_buffer *buffer, int fd)
{
	buffer->dmabuf_offset = buffer->iova;
	buffer->dmabuf = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return buffer->dmabuf < 0 ? dio_cannot(errno, "use the dma-buf") : 0;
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

/* @start is in the dma-buf, or is an address if @dmabuf is NULL. */
static int add(struct sroce_dio *dio, const int *dmabuf, uint64_t start,
	       size_t length, unsigned int flags,
	       struct sroce_dio_buffer **added)
{
	int err = check_arguments(dio, start, length, flags, added);
	struct sroce_dio_buffer *buffer;

	if (err)
		return err;
	buffer = malloc(sizeof(*buffer));
	if (!buffer)
		return dio_cannot(ENOMEM, "register the buffer");
	*buffer = (struct sroce_dio_buffer){
		.dio = dio,
		.iova = start,
		.length = length,
		.source_only = flags & SROCE_DIO_SOURCE_ONLY,
		.dmabuf = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	err = dmabuf ? take_dmabuf(buffer, *dmabuf) : take_pointer(buffer);
	if (!err && dio->target) {
		err = target_register(dio->target, buffer);
		/* No other PD will need it. */
		close_dmabuf(buffer);
	}
	if (err) {
		destroy(buffer);
		return err;
	}
	pthread_mutex_lock(&dio->lock);
	LIST_INSERT_HEAD(&dio->buffers, buffer, link);
	pthread_mutex_unlock(&dio->lock);
	*added = buffer;
	return 0;
}

int sroce_dio_register(struct sroce_dio *dio, void *address, size_t length,
		       unsigned int flags, struct sroce_dio_buffer **buffer)
{
	return add(dio, NULL, (uintptr_t)address, length, flags, buffer);
}

int sroce_dio_register_dmabuf(struct sroce_dio *dio, int fd, uint64_t offset,
			      size_t length, unsigned int flags,
			      struct sroce_dio_buffer **buffer)
{
	return add(dio, &fd, offset, length, flags, buffer);
}

int sroce_dio_deregister(struct sroce_dio_buffer *buffer)
{
	bool is_busy;

	if (!buffer)
		return 0;
	pthread_mutex_lock(&buffer->dio->lock);
	is_busy = buffer->users;
	if (!is_busy)
		LIST_REMOVE(buffer, link);
	pthread_mutex_unlock(&buffer->dio->lock);
	if (is_busy)
		return dio_error(EBUSY, "a request is using the buffer");
	destroy(buffer);
	return 0;
}
