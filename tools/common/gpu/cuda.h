/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* CUDA's memory, through the libcuda that the program has already loaded. */
#ifndef SROCE_CUDA_H
#define SROCE_CUDA_H

#include <stdbool.h>
#include <stdint.h>

/* From CUDA's driver API, which need not be installed to build this. */
enum {
	SROCE_CU_POINTER_ATTRIBUTE_CONTEXT = 1,
	SROCE_CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
	SROCE_CU_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6,
	SROCE_CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
	SROCE_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
	SROCE_CU_MEMORYTYPE_DEVICE = 2,
	SROCE_CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1,
};

struct cuda_memory {
	void *context; /* NULL if the memory is not a GPU's */
	bool is_managed; /* it migrates, so only CUDA may touch it */
	bool retains_context;
	int device; /* whose primary context is retained */
};

/*
 * Each library that compiles this in defines it. It reports that CUDA could not
 * do @what, and returns the negative errno value for the calls below to return.
 */
int cuda_error(int result, const char *what);

int cuda_describe(struct cuda_memory *memory, uint64_t address);
void cuda_release(struct cuda_memory *memory);

/* Returns a dma-buf and the place of @address in it, or -1. */
int cuda_export(const struct cuda_memory *memory, uint64_t address,
		uint64_t length, uint64_t *offset);

/* Either address may be the host's. The bytes have arrived when it returns. */
int cuda_copy(const struct cuda_memory *memory, uint64_t to, uint64_t from,
	      uint64_t length);

#endif
