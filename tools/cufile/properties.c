// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What the library says of itself. */

#include "internal.h"

/* cuFile 1.6 has batches and no streams, and kvikio up to 25.12 goes by that. */
#define VERSION 1060

struct CUfileError cuFileGetVersion(int *version)
{
	if (!version)
		return cufile_status(CU_FILE_INVALID_VALUE);
	*version = VERSION;
	return cufile_status(CU_FILE_SUCCESS);
}

/* There is no nvidia-fs, so its version, caches and limits are all zero. */
struct CUfileError cuFileDriverGetProperties(struct CUfileDrvProps *properties)
{
	if (!properties)
		return cufile_status(CU_FILE_INVALID_VALUE);
	*properties = (struct CUfileDrvProps){
		.nvfs.dstatusflags = 1U << CU_FILE_NFS_SUPPORTED,
		.nvfs.dcontrolflags = 1U << CU_FILE_ALLOW_COMPAT_MODE,
		.fflags = 1U << CU_FILE_BATCH_IO_SUPPORTED,
		.max_batch_io_size = CUFILE_MAX_BATCH,
	};
	return cufile_status(CU_FILE_SUCCESS);
}

struct CUfileError cuFileDriverSetPollMode(bool poll, size_t threshold_kib)
{
	(void)threshold_kib;
	return cufile_status(poll ? CU_FILE_DRIVER_UNSUPPORTED_LIMIT :
				    CU_FILE_SUCCESS);
}
