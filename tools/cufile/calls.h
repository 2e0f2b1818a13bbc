/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Every call of cuFile 1.17. Include types.h first, or NVIDIA's cufile.h to
 * have the compiler compare the prototypes.
 */
#ifndef CUFILE_CALLS_H
#define CUFILE_CALLS_H

#include <stdbool.h>
#include <time.h>

struct CUfileStatsLevel1;
struct CUfileStatsLevel2;
struct CUfileStatsLevel3;
struct CUstream_st;

/* driver.c */
struct CUfileError cuFileDriverOpen(void);
struct CUfileError cuFileDriverClose(void);
struct CUfileError cuFileDriverClose_v2(void);
long cuFileUseCount(void);

/* properties.c */
struct CUfileError cuFileGetVersion(int *version);
struct CUfileError cuFileDriverGetProperties(struct CUfileDrvProps *properties);
struct CUfileError cuFileDriverSetPollMode(bool poll, size_t threshold_kib);

/* file.c */
struct CUfileError cuFileHandleRegister(void **handle,
					struct CUfileDescr_t *description);
void cuFileHandleDeregister(void *handle);

/* buffer.c */
struct CUfileError cuFileBufRegister(const void *base, size_t length,
				     int flags);
struct CUfileError cuFileBufDeregister(const void *base);

/* transfer.c */
ssize_t cuFileRead(void *handle, void *base, size_t size, off_t file_offset,
		   off_t buffer_offset);
ssize_t cuFileWrite(void *handle, const void *base, size_t size,
		    off_t file_offset, off_t buffer_offset);

/* batch.c */
struct CUfileError cuFileBatchIOSetUp(void **handle, unsigned int capacity);
struct CUfileError cuFileBatchIOSubmit(void *handle, unsigned int count,
				       struct CUfileIOParams *params,
				       unsigned int flags);
struct CUfileError cuFileBatchIOGetStatus(void *handle, unsigned int least,
					  unsigned int *count,
					  struct CUfileIOEvents *events,
					  struct timespec *timeout);
struct CUfileError cuFileBatchIOCancel(void *handle);
void cuFileBatchIODestroy(void *handle);

/* unsupported.c: streams */
struct CUfileError cuFileReadAsync(void *handle, void *base, size_t *size,
				   off_t *file_offset, off_t *buffer_offset,
				   ssize_t *done, struct CUstream_st *stream);
struct CUfileError cuFileWriteAsync(void *handle, void *base, size_t *size,
				    off_t *file_offset, off_t *buffer_offset,
				    ssize_t *done, struct CUstream_st *stream);
struct CUfileError cuFileStreamRegister(struct CUstream_st *stream,
					unsigned int flags);
struct CUfileError cuFileStreamDeregister(struct CUstream_st *stream);

/* unsupported.c: the limits of nvidia-fs */
struct CUfileError cuFileDriverSetMaxDirectIOSize(size_t kib);
struct CUfileError cuFileDriverSetMaxCacheSize(size_t kib);
struct CUfileError cuFileDriverSetMaxPinnedMemSize(size_t kib);

/* unsupported.c: parameters */
struct CUfileError cuFileGetParameterSizeT(unsigned int name, size_t *value);
struct CUfileError cuFileGetParameterBool(unsigned int name, bool *value);
struct CUfileError cuFileGetParameterString(unsigned int name, char *value,
					    int size);
struct CUfileError cuFileGetParameterMinMaxValue(unsigned int name,
						 size_t *least, size_t *most);
struct CUfileError
cuFileGetParameterPosixPoolSlabArray(size_t *sizes, size_t *counts, int length);
struct CUfileError cuFileGetParameterGpuBounceBufferSlabArray(size_t *sizes,
							      size_t *counts,
							      int length);
struct CUfileError cuFileSetParameterSizeT(unsigned int name, size_t value);
struct CUfileError cuFileSetParameterBool(unsigned int name, bool value);
struct CUfileError cuFileSetParameterString(unsigned int name,
					    const char *value);
struct CUfileError cuFileSetParameterPosixPoolSlabArray(const size_t *sizes,
							const size_t *counts,
							int length);
struct CUfileError
cuFileSetParameterGpuBounceBufferSlabArray(const size_t *sizes,
					   const size_t *counts, int length);

/* unsupported.c: statistics */
struct CUfileError cuFileSetStatsLevel(int level);
struct CUfileError cuFileGetStatsLevel(int *level);
struct CUfileError cuFileStatsStart(void);
struct CUfileError cuFileStatsStop(void);
struct CUfileError cuFileStatsReset(void);
struct CUfileError cuFileGetStatsL1(struct CUfileStatsLevel1 *stats);
struct CUfileError cuFileGetStatsL2(struct CUfileStatsLevel2 *stats);
struct CUfileError cuFileGetStatsL3(struct CUfileStatsLevel3 *stats);

/* unsupported.c: PCIe */
struct CUfileError cuFileExportPCIeTopology(const char *path);
struct CUfileError cuFileGetBARSizeInKB(int gpu, size_t *kib);
struct CUfileError cuFileDriverGetP2PFlags(unsigned int storage,
					   unsigned int *flags);
struct CUfileError cuFileDriverSetP2PFlags(unsigned int storage,
					   unsigned int flags);

#endif
