/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The part of cuFile's binary interface that this library needs. The names are
 * NVIDIA's, so that tests/guest/test_cufile.py can compare each with cufile.h.
 */
#ifndef CUFILE_TYPES_H
#define CUFILE_TYPES_H

#include <sys/types.h>

enum CUfileOpError {
	CU_FILE_SUCCESS = 0,
	CU_FILE_DRIVER_NOT_INITIALIZED = 5001,
	CU_FILE_DRIVER_UNSUPPORTED_LIMIT = 5003,
	CU_FILE_DRIVER_CLOSING = 5006,
	CU_FILE_PLATFORM_NOT_SUPPORTED = 5007,
	CU_FILE_IO_NOT_SUPPORTED = 5008,
	CU_FILE_CUDA_POINTER_INVALID = 5012,
	CU_FILE_INVALID_MAPPING_RANGE = 5017,
	CU_FILE_INVALID_FILE_TYPE = 5018,
	CU_FILE_INVALID_FILE_OPEN_FLAG = 5019,
	CU_FILE_INVALID_VALUE = 5022,
	CU_FILE_MEMORY_ALREADY_REGISTERED = 5023,
	CU_FILE_MEMORY_NOT_REGISTERED = 5024,
	CU_FILE_HANDLE_NOT_REGISTERED = 5027,
	CU_FILE_HANDLE_ALREADY_REGISTERED = 5028,
	CU_FILE_INTERNAL_ERROR = 5030,
	CU_FILE_BATCH_SUBMIT_FAILED = 5035,
	CU_FILE_BATCH_FULL = 5037,
	CU_FILE_ASYNC_NOT_SUPPORTED = 5038,
};

struct CUfileError {
	enum CUfileOpError err;
	unsigned int cu_err;
};

/* The numbers of bits in dstatusflags, dcontrolflags and fflags. */
enum {
	CU_FILE_NFS_SUPPORTED = 2,
	CU_FILE_ALLOW_COMPAT_MODE = 1,
	CU_FILE_BATCH_IO_SUPPORTED = 1,
};

struct CUfileDrvProps {
	struct {
		unsigned int major_version;
		unsigned int minor_version;
		size_t poll_thresh_size;
		size_t max_direct_io_size;
		unsigned int dstatusflags;
		unsigned int dcontrolflags;
	} nvfs;
	unsigned int fflags;
	unsigned int max_device_cache_size;
	unsigned int per_buffer_cache_size;
	unsigned int max_device_pinned_mem_size;
	unsigned int max_batch_io_size;
	unsigned int max_batch_io_timeout_msecs;
};

/* The flags of cuFileBufRegister(). */
enum {
	CU_FILE_RDMA_REGISTER = 1,
	CU_FILE_RDMA_RELAXED_ORDERING = 2,
};

enum CUfileFileHandleType {
	CU_FILE_HANDLE_TYPE_OPAQUE_FD = 1,
	CU_FILE_HANDLE_TYPE_USERSPACE_FS = 3,
};

struct CUfileDescr_t {
	enum CUfileFileHandleType type;
	union {
		int fd;
		void *handle;
	} handle;
	const void *fs_ops;
};

enum cufileBatchMode {
	CUFILE_BATCH = 1,
};

enum CUfileOpcode {
	CUFILE_READ = 0,
	CUFILE_WRITE = 1,
};

struct CUfileIOParams {
	enum cufileBatchMode mode;
	union {
		struct {
			void *devPtr_base;
			off_t file_offset;
			off_t devPtr_offset;
			size_t size;
		} batch;
	} u;
	void *fh;
	enum CUfileOpcode opcode;
	void *cookie;
};

enum CUFILEStatus_enum {
	CUFILE_COMPLETE = 0x10,
	CUFILE_TIMEOUT = 0x20,
	CUFILE_FAILED = 0x40,
};

struct CUfileIOEvents {
	void *cookie;
	enum CUFILEStatus_enum status;
	size_t ret;
};

#endif
