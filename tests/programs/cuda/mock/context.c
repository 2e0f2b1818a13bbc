// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The device, its context, and each thread's stack of current contexts. */

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mock.h"

struct CUctx_st {
	atomic_int retains;
};

static struct CUctx_st primary;
static __thread unsigned int depth;
static char *bar;

char *mock_bar(void)
{
	return bar;
}

CUresult mock_check_init(void)
{
	return bar ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult mock_check_context(void)
{
	if (!depth)
		return mock_check_init() ?: CUDA_ERROR_INVALID_CONTEXT;
	return primary.retains ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

static CUresult check_device(CUdevice device)
{
	return device ? CUDA_ERROR_INVALID_DEVICE : mock_check_init();
}

CUresult cuInit(unsigned int flags)
{
	void *bytes = MAP_FAILED;
	struct stat status;
	int fd;

	if (flags)
		return CUDA_ERROR_INVALID_VALUE;
	if (bar)
		return CUDA_SUCCESS;
	fd = open(GPU_BAR_FILE, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return CUDA_ERROR_NO_DEVICE;
	if (!fstat(fd, &status))
		bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
			     MAP_SHARED, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return CUDA_ERROR_NO_DEVICE;
	bar = bytes;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	*device = ordinal;
	return check_device(ordinal);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
	CUresult err = check_device(device);

	if (err)
		return err;
	primary.retains++;
	*context = &primary;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
	CUresult err = check_device(device);

	if (err || !primary.retains)
		return err ?: CUDA_ERROR_INVALID_CONTEXT;
	primary.retains--;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned int *flags,
				    int *active)
{
	*flags = 0;
	*active = primary.retains > 0;
	return check_device(device);
}

CUresult cuCtxPushCurrent(CUcontext context)
{
	if (context != &primary || !primary.retains)
		return CUDA_ERROR_INVALID_CONTEXT;
	depth++;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
	if (!depth)
		return CUDA_ERROR_INVALID_CONTEXT;
	depth--;
	if (context)
		*context = &primary;
	return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
	*context = depth ? &primary : NULL;
	return mock_check_init();
}
