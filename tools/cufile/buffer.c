// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registered memory, of the host or of a GPU. */

#include "internal.h"

/* Hints for NVIDIA's own RDMA path, which change nothing here. */
#define KNOWN_FLAGS (CU_FILE_RDMA_REGISTER | CU_FILE_RDMA_RELAXED_ORDERING)

/* The caller is a user of the driver. */
enum CUfileOpError cufile_register(uintptr_t start, size_t length,
				   unsigned int flags,
				   struct sroce_dio_buffer **buffer)
{
	int err = sroce_dio_register(cufile.dio, (void *)start, length, flags,
				     buffer);

	if (!err)
		return CU_FILE_SUCCESS;
	cufile_log_failure();
	return err == -EFAULT ? CU_FILE_CUDA_POINTER_INVALID :
				CU_FILE_INTERNAL_ERROR;
}

static enum CUfileOpError register_and_list(struct cufile_buffer *buffer,
					    uintptr_t start, size_t length)
{
	enum CUfileOpError refusal;
	int err;

	*buffer = (struct cufile_buffer){ .start = start, .length = length };
	refusal = cufile_register(start, length, 0, &buffer->dio);
	if (refusal)
		return refusal;

	cufile_lock();
	err = cufile_table_add(&cufile.buffers, start, buffer);
	cufile_unlock();
	if (!err)
		return CU_FILE_SUCCESS;
	sroce_dio_deregister(buffer->dio);
	return err == -EEXIST ? CU_FILE_MEMORY_ALREADY_REGISTERED :
				CU_FILE_INTERNAL_ERROR;
}

struct CUfileError cuFileBufRegister(const void *base, size_t length, int flags)
{
	uintptr_t start = (uintptr_t)base;
	struct cufile_buffer *buffer;
	enum CUfileOpError err;

	if (!start || !length || length > UINTPTR_MAX - start ||
	    flags & ~KNOWN_FLAGS)
		return cufile_status(CU_FILE_INVALID_VALUE);
	err = cufile_driver_get();
	if (err)
		return cufile_status(err);
	buffer = malloc(sizeof(*buffer));
	err = buffer ? register_and_list(buffer, start, length) :
		       CU_FILE_INTERNAL_ERROR;
	if (err)
		free(buffer);
	cufile_driver_put();
	return cufile_status(err);
}

struct CUfileError cuFileBufDeregister(const void *base)
{
	struct cufile_buffer *buffer;

	if (!base)
		return cufile_status(CU_FILE_INVALID_VALUE);
	cufile_lock();
	buffer = cufile_table_remove(&cufile.buffers, (uintptr_t)base);
	if (buffer) {
		cufile.users++;
		cufile_drain_locked(&buffer->users);
	}
	cufile_unlock();
	if (!buffer)
		return cufile_status(CU_FILE_MEMORY_NOT_REGISTERED);
	sroce_dio_deregister(buffer->dio);
	free(buffer);
	cufile_driver_put();
	return cufile_status(CU_FILE_SUCCESS);
}
