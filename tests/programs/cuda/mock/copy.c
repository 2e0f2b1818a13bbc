// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Copies, through the BAR. CUDA may return from a copy to the device before the
 * bytes are there. Here they wait until their thread copies or synchronizes.
 */

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "mock.h"

static __thread struct {
	CUdeviceptr to;
	char *bytes;
	size_t size;
} late;

static struct allocation *device_memory(CUdeviceptr address)
{
	struct allocation *memory = mock_find(address);

	return memory && memory->type == CU_MEMORYTYPE_DEVICE ? memory : NULL;
}

/* Where the CPU finds @address. It cuts @size to what is contiguous there. */
static char *locate(CUdeviceptr address, size_t *size)
{
	struct allocation *memory = device_memory(address);
	size_t offset;

	if (!memory)
		return (char *)address;
	offset = address - memory->start;
	*size = MIN(*size, GPU_CHUNK - offset % GPU_CHUNK);
	return mock_bar() +
	       memory->layout.chunk[offset / GPU_CHUNK] * GPU_CHUNK +
	       offset % GPU_CHUNK;
}

static void copy_now(CUdeviceptr to, CUdeviceptr from, size_t size)
{
	for (size_t done = 0, step; done < size; done += step) {
		char *source, *target;

		step = size - done;
		source = locate(from + done, &step);
		target = locate(to + done, &step);
		memcpy(target, source, step);
	}
}

static void finish_late_copy(void)
{
	copy_now(late.to, (uintptr_t)late.bytes, late.size);
	free(late.bytes);
	memset(&late, 0, sizeof(late));
}

static CUresult copy_late(CUdeviceptr to, CUdeviceptr from, size_t size)
{
	late.bytes = malloc(size);
	if (!late.bytes)
		return CUDA_ERROR_OUT_OF_MEMORY;
	late.to = to;
	late.size = size;
	copy_now((uintptr_t)late.bytes, from, size);
	return CUDA_SUCCESS;
}

static bool overruns(CUdeviceptr address, size_t size)
{
	struct allocation *memory = mock_find(address);

	return memory && size > memory->start + memory->size - address;
}

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
	struct allocation *target = device_memory(to);
	CUresult err = mock_check_context();

	if (err || overruns(to, size) || overruns(from, size))
		return err ?: CUDA_ERROR_INVALID_VALUE;
	finish_late_copy();
	if (size && target && !target->sync_memops)
		return copy_late(to, from, size);
	copy_now(to, from, size);
	return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
	CUresult err = mock_check_context();

	if (err || (stream && stream != CU_STREAM_LEGACY))
		return err ?: CUDA_ERROR_INVALID_HANDLE;
	finish_late_copy();
	return CUDA_SUCCESS;
}
