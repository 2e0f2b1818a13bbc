// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* CUDA's memory, through the libcuda that the program has already loaded. */

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "cuda.h"

static struct {
	int (*get_attributes)(unsigned int count, const int *attributes,
			      void **values, uint64_t address);
	int (*set_attribute)(const void *value, int attribute,
			     uint64_t address);
	int (*get_device)(int *device, int ordinal);
	int (*retain_context)(void **context, int device);
	int (*release_context)(int device);
	int (*push_context)(void *context);
	int (*pop_context)(void **context);
	int (*copy)(uint64_t to, uint64_t from, size_t length);
	int (*synchronize)(void *stream);
	/* Only from CUDA 11.7 on. */
	int (*export)(void *handle, uint64_t address, size_t length, int type,
		      unsigned long long flags);
} cuda;

static bool find_calls(void *library)
{
	cuda.get_attributes = dlsym(library, "cuPointerGetAttributes");
	cuda.set_attribute = dlsym(library, "cuPointerSetAttribute");
	cuda.get_device = dlsym(library, "cuDeviceGet");
	cuda.retain_context = dlsym(library, "cuDevicePrimaryCtxRetain");
	cuda.release_context = dlsym(library, "cuDevicePrimaryCtxRelease_v2");
	cuda.push_context = dlsym(library, "cuCtxPushCurrent_v2");
	cuda.pop_context = dlsym(library, "cuCtxPopCurrent_v2");
	cuda.copy = dlsym(library, "cuMemcpy");
	cuda.synchronize = dlsym(library, "cuStreamSynchronize");
	cuda.export = dlsym(library, "cuMemGetHandleForAddressRange");
	return cuda.get_attributes && cuda.set_attribute && cuda.get_device &&
	       cuda.retain_context && cuda.release_context &&
	       cuda.push_context && cuda.pop_context && cuda.copy &&
	       cuda.synchronize;
}

static int read_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
	(void)size;
	*(unsigned long long *)loads = object->dlpi_adds;
	return 1;
}

/* A dlopen() that fails searches the disk, which is too slow to repeat. */
static bool has_loaded_more(void)
{
	static unsigned long long loads;
	unsigned long long before = loads;

	dl_iterate_phdr(read_loads, &loads);
	return loads != before;
}

/* A program that has not loaded libcuda has no CUDA pointer, but may later. */
static bool is_loaded(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static void *library;
	static bool is_usable;
	bool result;

	pthread_mutex_lock(&lock);
	if (!library && has_loaded_more()) {
		library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
		is_usable = library && find_calls(library);
	}
	result = is_usable;
	pthread_mutex_unlock(&lock);
	return result;
}

/* Memory from a pool or from cuMemMap() belongs to no context. */
static int use_primary_context(struct cuda_memory *memory, int ordinal)
{
	int result = cuda.get_device(&memory->device, ordinal);

	result = result ?:
			  cuda.retain_context(&memory->context, memory->device);
	if (result)
		return cuda_error(result, "find the buffer's context");
	memory->retains_context = true;
	return 0;
}

int cuda_describe(struct cuda_memory *memory, uint64_t address)
{
	static const int attributes[] = {
		SROCE_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
		SROCE_CU_POINTER_ATTRIBUTE_IS_MANAGED,
		SROCE_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
		SROCE_CU_POINTER_ATTRIBUTE_CONTEXT,
	};
	int type = 0, is_managed = 0, ordinal = 0;
	void *context = NULL;
	void *values[] = { &type, &is_managed, &ordinal, &context };

	/* The call fails until the program has initialized CUDA. */
	if (!is_loaded() ||
	    cuda.get_attributes(sizeof(values) / sizeof(*values), attributes,
				values, address) ||
	    (type != SROCE_CU_MEMORYTYPE_DEVICE && !is_managed))
		return 0;
	memory->is_managed = is_managed;
	memory->context = context;
	return context ? 0 : use_primary_context(memory, ordinal);
}

void cuda_release(struct cuda_memory *memory)
{
	if (memory->retains_context)
		cuda.release_context(memory->device);
}

int cuda_export(const struct cuda_memory *memory, uint64_t address,
		uint64_t length, uint64_t *offset)
{
	const unsigned int yes = 1;
	uint64_t page = getpagesize();
	void *unused;
	int fd;

	if (memory->is_managed || cuda.push_context(memory->context))
		return -1;
	/*
	 * Otherwise a cudaMemcpy() may return before the device can read its
	 * bytes. Memory from cuMemMap() has no such setting, and refuses it.
	 */
	cuda.set_attribute(&yes, SROCE_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
			   address);
	*offset = address % page;
	if (!cuda.export ||
	    cuda.export(&fd, address - *offset, roundup(*offset + length, page),
			SROCE_CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD, 0))
		fd = -1;
	else
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	cuda.pop_context(&unused);
	return fd;
}

int cuda_copy(const struct cuda_memory *memory, uint64_t to, uint64_t from,
	      uint64_t length)
{
	int result = cuda.push_context(memory->context);
	void *unused;

	if (result)
		return cuda_error(result, "enter the buffer's context");
	/* A copy to the GPU may return while its last bytes are on their way. */
	result = cuda.copy(to, from, length) ?: cuda.synchronize(NULL);
	cuda.pop_context(&unused);
	return result ? cuda_error(result, "copy the buffer's bytes") : 0;
}
