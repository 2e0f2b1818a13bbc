// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The calls that always fail. They exist because kvikio, and any program that
 * binds its symbols at once, would not load a library that lacked them.
 */

#include "internal.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct CUfileError cuFileReadAsync(void *handle, void *base, size_t *size,
				   off_t *file_offset, off_t *buffer_offset,
				   ssize_t *done, struct CUstream_st *stream)
{
	return cufile_status(CU_FILE_ASYNC_NOT_SUPPORTED);
}

struct CUfileError cuFileWriteAsync(void *handle, void *base, size_t *size,
				    off_t *file_offset, off_t *buffer_offset,
				    ssize_t *done, struct CUstream_st *stream)
{
	return cufile_status(CU_FILE_ASYNC_NOT_SUPPORTED);
}

struct CUfileError cuFileStreamRegister(struct CUstream_st *stream,
					unsigned int flags)
{
	return cufile_status(CU_FILE_ASYNC_NOT_SUPPORTED);
}

struct CUfileError cuFileStreamDeregister(struct CUstream_st *stream)
{
	return cufile_status(CU_FILE_ASYNC_NOT_SUPPORTED);
}

struct CUfileError cuFileDriverSetMaxDirectIOSize(size_t kib)
{
	return cufile_status(CU_FILE_DRIVER_UNSUPPORTED_LIMIT);
}

struct CUfileError cuFileDriverSetMaxCacheSize(size_t kib)
{
	return cufile_status(CU_FILE_DRIVER_UNSUPPORTED_LIMIT);
}

struct CUfileError cuFileDriverSetMaxPinnedMemSize(size_t kib)
{
	return cufile_status(CU_FILE_DRIVER_UNSUPPORTED_LIMIT);
}

struct CUfileError cuFileGetParameterSizeT(unsigned int name, size_t *value)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetParameterBool(unsigned int name, bool *value)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetParameterString(unsigned int name, char *value,
					    int size)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetParameterMinMaxValue(unsigned int name,
						 size_t *least, size_t *most)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError
cuFileGetParameterPosixPoolSlabArray(size_t *sizes, size_t *counts, int length)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetParameterGpuBounceBufferSlabArray(size_t *sizes,
							      size_t *counts,
							      int length)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileSetParameterSizeT(unsigned int name, size_t value)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileSetParameterBool(unsigned int name, bool value)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileSetParameterString(unsigned int name,
					    const char *value)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileSetParameterPosixPoolSlabArray(const size_t *sizes,
							const size_t *counts,
							int length)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError
cuFileSetParameterGpuBounceBufferSlabArray(const size_t *sizes,
					   const size_t *counts, int length)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileSetStatsLevel(int level)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetStatsLevel(int *level)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileStatsStart(void)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileStatsStop(void)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileStatsReset(void)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetStatsL1(struct CUfileStatsLevel1 *stats)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetStatsL2(struct CUfileStatsLevel2 *stats)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetStatsL3(struct CUfileStatsLevel3 *stats)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileExportPCIeTopology(const char *path)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileGetBARSizeInKB(int gpu, size_t *kib)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileDriverGetP2PFlags(unsigned int storage,
					   unsigned int *flags)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}

struct CUfileError cuFileDriverSetP2PFlags(unsigned int storage,
					   unsigned int flags)
{
	return cufile_status(CU_FILE_PLATFORM_NOT_SUPPORTED);
}
