// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Allocations, what can be asked about them, and their dma-bufs. */

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "mock.h"

/* Enough for the largest buffer, wherever its alignment puts it. */
#define RESERVED ((GPU_MAX_CHUNKS + 1) * GPU_CHUNK)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *allocations;

static struct allocation **link_to(CUdeviceptr address)
{
	struct allocation **link = &allocations;

	while (*link && address - (*link)->start >= (*link)->size)
		link = &(*link)->next;
	return link;
}

struct allocation *mock_find(CUdeviceptr address)
{
	struct allocation *found;

	pthread_mutex_lock(&lock);
	found = *link_to(address);
	pthread_mutex_unlock(&lock);
	return found;
}

static bool take_from_gpu(struct allocation *memory)
{
	struct gpu_allocation wanted = {
		.address = memory->start,
		.chunks = howmany(memory->size, GPU_CHUNK),
		.flags = GPU_STATIC,
	};

	memory->gpu = open("/dev/" GPU_NAME, O_RDWR | O_CLOEXEC);
	return memory->gpu >= 0 && !ioctl(memory->gpu, GPU_ALLOCATE, &wanted) &&
	       !ioctl(memory->gpu, GPU_LAYOUT, &memory->layout);
}

static bool back(struct allocation *memory)
{
	bool on_host = memory->type == CU_MEMORYTYPE_HOST;

	memory->reservation = mmap(NULL, RESERVED,
				   on_host ? PROT_READ | PROT_WRITE : PROT_NONE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory->reservation == MAP_FAILED)
		return false;
	memory->start = roundup((uintptr_t)memory->reservation, GPU_CHUNK);
	return on_host || take_from_gpu(memory);
}

static void destroy(struct allocation *memory)
{
	if (memory->gpu >= 0)
		close(memory->gpu);
	if (memory->reservation != MAP_FAILED)
		munmap(memory->reservation, RESERVED);
	free(memory);
}

static CUresult allocate(CUdeviceptr *address, size_t size, CUmemorytype type,
			 bool in_context)
{
	CUresult err = mock_check_context();
	struct allocation *memory;

	if (err || !size)
		return err ?: CUDA_ERROR_INVALID_VALUE;
	memory = size <= GPU_MAX_CHUNKS * GPU_CHUNK ? malloc(sizeof(*memory)) :
						      NULL;
	if (!memory)
		return CUDA_ERROR_OUT_OF_MEMORY;
	*memory = (struct allocation){ .size = size, .type = type, .gpu = -1 };
	if (in_context)
		cuCtxGetCurrent(&memory->context);
	if (!back(memory)) {
		destroy(memory);
		return CUDA_ERROR_OUT_OF_MEMORY;
	}
	pthread_mutex_lock(&lock);
	memory->next = allocations;
	allocations = memory;
	pthread_mutex_unlock(&lock);
	*address = memory->start;
	return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
	return allocate(address, size, CU_MEMORYTYPE_DEVICE, true);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
	if (stream)
		return CUDA_ERROR_INVALID_HANDLE;
	return allocate(address, size, CU_MEMORYTYPE_DEVICE, false);
}

/* Nothing migrates: it is device memory that cannot be exported. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size,
			   unsigned int flags)
{
	CUresult err = flags == CU_MEM_ATTACH_GLOBAL ?
			       cuMemAlloc(address, size) :
			       CUDA_ERROR_INVALID_VALUE;

	if (!err)
		mock_find(*address)->is_managed = true;
	return err;
}

CUresult cuMemAllocHost(void **pointer, size_t size)
{
	CUdeviceptr address = 0;
	CUresult err = allocate(&address, size, CU_MEMORYTYPE_HOST, true);

	*pointer = (void *)address;
	return err;
}

static CUresult release(CUdeviceptr address, CUmemorytype type)
{
	CUresult err = mock_check_context();
	struct allocation *memory = mock_find(address);

	if (err || !memory || memory->start != address || memory->type != type)
		return err ?: CUDA_ERROR_INVALID_VALUE;
	pthread_mutex_lock(&lock);
	*link_to(address) = memory->next;
	pthread_mutex_unlock(&lock);
	destroy(memory);
	return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address)
{
	return release(address, CU_MEMORYTYPE_DEVICE);
}

CUresult cuMemFreeHost(void *pointer)
{
	return release((uintptr_t)pointer, CU_MEMORYTYPE_HOST);
}

static CUresult get_attribute(const struct allocation *memory,
			      CUpointer_attribute attribute, void *value)
{
	switch (attribute) {
	case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
		*(unsigned int *)value = memory->type;
		break;
	case CU_POINTER_ATTRIBUTE_CONTEXT:
		*(CUcontext *)value = memory->context;
		break;
	case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
		*(int *)value = 0;
		break;
	case CU_POINTER_ATTRIBUTE_IS_MANAGED:
		*(unsigned int *)value = memory->is_managed;
		break;
	case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
		*(unsigned int *)value = memory->sync_memops;
		break;
	default:
		return CUDA_ERROR_INVALID_VALUE;
	}
	return CUDA_SUCCESS;
}

/* It alone needs no current context: that is how a caller finds the context. */
CUresult cuPointerGetAttributes(unsigned int count,
				CUpointer_attribute *attributes, void **values,
				CUdeviceptr address)
{
	static const struct allocation unknown;
	const struct allocation *memory = mock_find(address) ?: &unknown;
	CUresult err = mock_check_init();

	for (unsigned int i = 0; i < count && !err; i++)
		err = get_attribute(memory, attributes[i], values[i]);
	return err;
}

/* CUDA's virtual memory has no such attribute, so a caller must do without. */
CUresult cuPointerSetAttribute(const void *value, CUpointer_attribute attribute,
			       CUdeviceptr address)
{
	struct allocation *memory = mock_find(address);
	CUresult err = mock_check_context();

	if (err || !memory || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
		return err ?: CUDA_ERROR_INVALID_VALUE;
	if (!memory->context)
		return CUDA_ERROR_NOT_SUPPORTED;
	memory->sync_memops = *(const unsigned int *)value;
	return CUDA_SUCCESS;
}

CUresult cuMemGetHandleForAddressRange(void *handle, CUdeviceptr address,
				       size_t size, CUmemRangeHandleType type,
				       unsigned long long flags)
{
	struct allocation *memory = mock_find(address);
	CUresult err = mock_check_context();
	size_t page = getpagesize();
	struct gpu_range range;
	int fd;

	if (err || !memory || flags ||
	    type != CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD)
		return err ?: CUDA_ERROR_INVALID_VALUE;
	if (getenv("MOCK_CUDA_NO_DMABUF") || memory->is_managed ||
	    memory->type != CU_MEMORYTYPE_DEVICE)
		return CUDA_ERROR_NOT_SUPPORTED;
	range = (struct gpu_range){ address - memory->start, size };
	if (size > roundup(memory->size, page) - range.offset)
		return CUDA_ERROR_INVALID_VALUE;
	/* This refuses what is not aligned. */
	fd = ioctl(memory->gpu, GPU_EXPORT_RANGE, &range);
	if (fd < 0)
		return CUDA_ERROR_INVALID_VALUE;
	*(int *)handle = fd;
	return CUDA_SUCCESS;
}
