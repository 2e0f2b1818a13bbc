// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registered file descriptors. */

#include <fcntl.h>
#include <sys/stat.h>

#include "internal.h"

/* A descriptor can be registered only once, so it makes the handle. */
static uintptr_t handle_of(int fd)
{
	return (uintptr_t)fd + 1;
}

/* libsroce-dio checks these too, but cuFile has a code for each. */
static enum CUfileOpError
check_description(const struct CUfileDescr_t *description)
{
	struct stat status;
	int flags;

	if (description->type == CU_FILE_HANDLE_TYPE_USERSPACE_FS)
		return CU_FILE_IO_NOT_SUPPORTED;
	if (description->type != CU_FILE_HANDLE_TYPE_OPAQUE_FD ||
	    fstat(description->handle.fd, &status))
		return CU_FILE_INVALID_VALUE;
	if (!S_ISREG(status.st_mode) && !S_ISBLK(status.st_mode))
		return CU_FILE_INVALID_FILE_TYPE;
	flags = fcntl(description->handle.fd, F_GETFL);
	if (flags & O_APPEND && (flags & O_ACCMODE) != O_RDONLY)
		return CU_FILE_INVALID_FILE_OPEN_FLAG;
	return CU_FILE_SUCCESS;
}

static enum CUfileOpError open_and_list(struct cufile_file *file, int fd)
{
	const char *why;
	int err;

	if (sroce_dio_file_open(cufile.dio, fd, 0, &file->dio)) {
		cufile_log_failure();
		return CU_FILE_IO_NOT_SUPPORTED;
	}
	why = sroce_dio_file_why_staged(file->dio);
	if (why)
		cufile_log("descriptor %d is staged: %s", fd, why);

	cufile_lock();
	err = cufile_table_add(&cufile.files, handle_of(fd), file);
	cufile_unlock();
	if (!err)
		return CU_FILE_SUCCESS;
	sroce_dio_file_close(file->dio);
	return err == -EEXIST ? CU_FILE_HANDLE_ALREADY_REGISTERED :
				CU_FILE_INTERNAL_ERROR;
}

static enum CUfileOpError add_file(int fd)
{
	enum CUfileOpError err = cufile_driver_get();
	struct cufile_file *file;

	if (err)
		return err;
	file = calloc(1, sizeof(*file));
	err = file ? open_and_list(file, fd) : CU_FILE_INTERNAL_ERROR;
	if (err)
		free(file);
	cufile_driver_put();
	return err;
}

struct CUfileError cuFileHandleRegister(void **handle,
					struct CUfileDescr_t *description)
{
	enum CUfileOpError err;

	if (!handle || !description)
		return cufile_status(CU_FILE_INVALID_VALUE);
	err = check_description(description);
	if (!err)
		err = add_file(description->handle.fd);
	if (!err)
		*handle = (void *)handle_of(description->handle.fd);
	return cufile_status(err);
}

void cuFileHandleDeregister(void *handle)
{
	struct cufile_file *file;

	cufile_lock();
	file = cufile_table_remove(&cufile.files, (uintptr_t)handle);
	if (file) {
		cufile.users++;
		cufile_drain_locked(&file->users);
	}
	cufile_unlock();
	if (!file)
		return;
	sroce_dio_file_close(file->dio);
	free(file);
	cufile_driver_put();
}
