/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A libcuda.so.1 with one device, the mock GPU, and that device's primary
 * context. It is as strict as CUDA's documentation allows, and the CPU cannot
 * use its device pointers. MOCK_CUDA_NO_DMABUF makes every export fail.
 */
#ifndef MOCK_CUDA_H
#define MOCK_CUDA_H

#include <cuda.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "../../peer/ioctl.h"

struct allocation {
	struct allocation *next;
	CUdeviceptr start;
	size_t size;
	CUmemorytype type;
	CUcontext context; /* NULL for stream-ordered memory */
	bool is_managed;
	atomic_bool sync_memops;
	int gpu; /* this and the rest are for device memory */
	struct gpu_layout layout;
	void *reservation;
};

/* context.c */
CUresult mock_check_init(void);
CUresult mock_check_context(void);
char *mock_bar(void);

/* memory.c */
struct allocation *mock_find(CUdeviceptr address);

#endif
