// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What is refused, and with which code. None of it may move a byte. */

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"

static const struct range first_page = { 0, 0, 4096 };

/* The last close forgets files and buffers. */
void test_driver(void)
{
	EXPECT_STATUS(cuFileDriverClose(), CU_FILE_DRIVER_NOT_INITIALIZED);
	MUST(register_fd(&handle, rig.fd));
	EXPECT(cuFileUseCount(), 1);
	MUST(cuFileDriverOpen());
	EXPECT(cuFileUseCount(), 2);
	MUST(cuFileBufRegister(rig.memory, MEMORY_SIZE, 0));
	MUST(cuFileDriverClose());
	EXPECT_STATUS(cuFileBufRegister(rig.memory, MEMORY_SIZE, 0),
		      CU_FILE_MEMORY_ALREADY_REGISTERED);
	MUST(cuFileDriverClose());
	EXPECT(cuFileUseCount(), 0);
	EXPECT(cuFileRead(handle, rig.memory, 1, 0, 0),
	       -CU_FILE_HANDLE_NOT_REGISTERED);
	EXPECT_STATUS(cuFileBufDeregister(rig.memory),
		      CU_FILE_MEMORY_NOT_REGISTERED);
}

static void expect_refused_file(const char *path, int flags,
				CUfileOpError wanted)
{
	int fd = open(path, flags);
	CUfileHandle_t other;

	EXPECT_STATUS(register_fd(&other, fd), wanted);
	close(fd);
}

static void test_handles(void)
{
	CUfileDescr_t foreign = { .type = CU_FILE_HANDLE_TYPE_USERSPACE_FS };
	CUfileHandle_t other;

	EXPECT_STATUS(register_fd(NULL, rig.fd), CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(register_fd(&other, -1), CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(register_fd(&other, rig.fd),
		      CU_FILE_HANDLE_ALREADY_REGISTERED);
	EXPECT_STATUS(cuFileHandleRegister(&other, &foreign),
		      CU_FILE_IO_NOT_SUPPORTED);
	expect_refused_file("/", O_RDONLY, CU_FILE_INVALID_FILE_TYPE);
	expect_refused_file(rig.path, O_WRONLY | O_APPEND,
			    CU_FILE_INVALID_FILE_OPEN_FLAG);
}

static void test_buffers(void)
{
	EXPECT_STATUS(cuFileBufRegister(NULL, 1, 0), CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(cuFileBufRegister(rig.memory + 1, 0, 0),
		      CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(cuFileBufRegister(rig.memory + 1, 1, 0x100),
		      CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(cuFileBufDeregister(rig.memory + 1),
		      CU_FILE_MEMORY_NOT_REGISTERED);
}

static void test_arguments(void)
{
	EXPECT(cuFileRead(NULL, rig.memory, 1, 0, 0),
	       -CU_FILE_HANDLE_NOT_REGISTERED);
	EXPECT(cuFileRead(handle, NULL, 1, 0, 0), -CU_FILE_INVALID_VALUE);
	EXPECT(cuFileRead(handle, rig.memory, 1, -1, 0),
	       -CU_FILE_INVALID_VALUE);
	EXPECT(cuFileRead(handle, rig.memory, 1, 0, -1),
	       -CU_FILE_INVALID_VALUE);
	EXPECT(cuFileRead(handle, rig.memory, SIZE_MAX, 0, 0),
	       -CU_FILE_INVALID_VALUE);
	EXPECT(cuFileWrite(handle, rig.memory, 2, INT64_MAX, 0),
	       -CU_FILE_INVALID_VALUE);
	EXPECT(cuFileWrite(handle, rig.memory, 2, 0, MEMORY_SIZE - 1),
	       -CU_FILE_INVALID_MAPPING_RANGE);
}

static void test_inaccessible_memory(CUfileBatchHandle_t batch)
{
	void *page =
		mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CUfileIOParams_t entry = batch_entry(false, first_page);
	CUfileIOEvents_t event;
	unsigned int count = 1;

	EXPECT(cuFileRead(handle, page, 4096, 0, 0), -1);
	EXPECT(errno, EFAULT);
	entry.u.batch.devPtr_base = page;
	MUST(cuFileBatchIOSubmit(batch, 1, &entry, 0));
	MUST(cuFileBatchIOGetStatus(batch, 1, &count, &event, NULL));
	EXPECT(count, 1);
	EXPECT(event.status, CUFILE_FAILED);
	EXPECT((ssize_t)event.ret, -EFAULT);
	munmap(page, 4096);
}

static void test_read_only_file(CUfileBatchHandle_t batch)
{
	CUfileIOParams_t entry = batch_entry(true, first_page);
	int fd = open(rig.path, O_RDONLY);

	MUST(register_fd(&entry.fh, fd));
	EXPECT(cuFileWrite(entry.fh, rig.memory, 4096, 0, 0), -1);
	EXPECT(errno, EBADF);
	EXPECT_STATUS(cuFileBatchIOSubmit(batch, 1, &entry, 0),
		      CU_FILE_BATCH_SUBMIT_FAILED);
	cuFileHandleDeregister(entry.fh);
	EXPECT(cuFileRead(entry.fh, rig.memory, 1, 0, 0),
	       -CU_FILE_HANDLE_NOT_REGISTERED);
	close(fd);
}

/* The batch has room for one, so a refusal must give that back. */
static void test_failures(void)
{
	CUfileBatchHandle_t batch;

	MUST(cuFileBatchIOSetUp(&batch, 1));
	test_read_only_file(batch);
	test_inaccessible_memory(batch);
	cuFileBatchIODestroy(batch);
}

static void test_batch_arguments(void)
{
	CUfileIOParams_t entries[3];
	CUfileBatchHandle_t batch;
	CUfileDrvProps_t properties;
	CUfileIOEvents_t event;
	unsigned int count = 1;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i] = batch_entry(true, first_page);
	entries[1].fh = NULL;
	MUST(cuFileDriverGetProperties(&properties));
	EXPECT_STATUS(cuFileBatchIOSetUp(&batch, 0), CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(cuFileBatchIOSetUp(&batch,
					 properties.max_batch_io_size + 1),
		      CU_FILE_INVALID_VALUE);
	MUST(cuFileBatchIOSetUp(&batch, 2));
	EXPECT_STATUS(cuFileBatchIOSubmit(batch, 3, entries, 0),
		      CU_FILE_BATCH_FULL);
	EXPECT_STATUS(cuFileBatchIOSubmit(batch, 1, entries, 1),
		      CU_FILE_INVALID_VALUE);
	EXPECT_STATUS(cuFileBatchIOSubmit(batch, 2, entries, 0),
		      CU_FILE_HANDLE_NOT_REGISTERED);
	EXPECT_STATUS(cuFileBatchIOGetStatus(batch, 2, &count, &event, NULL),
		      CU_FILE_INVALID_VALUE);
	MUST(cuFileBatchIOGetStatus(batch, 1, &count, &event, NULL));
	EXPECT(count, 0);
	cuFileBatchIODestroy(batch);
	EXPECT_STATUS(cuFileBatchIOCancel(batch), CU_FILE_INVALID_VALUE);
}

static void test_unsupported(void)
{
	size_t size = 4096;
	off_t offset = 0;
	ssize_t done;

	EXPECT_STATUS(cuFileStreamRegister(NULL, 0),
		      CU_FILE_ASYNC_NOT_SUPPORTED);
	EXPECT_STATUS(cuFileReadAsync(handle, rig.memory, &size, &offset,
				      &offset, &done, NULL),
		      CU_FILE_ASYNC_NOT_SUPPORTED);
	EXPECT_STATUS(cuFileDriverSetMaxCacheSize(1024),
		      CU_FILE_DRIVER_UNSUPPORTED_LIMIT);
	EXPECT_STATUS(cuFileDriverSetPollMode(true, 4),
		      CU_FILE_DRIVER_UNSUPPORTED_LIMIT);
	MUST(cuFileDriverSetPollMode(false, 4));
	EXPECT_STATUS(cuFileStatsStart(), CU_FILE_PLATFORM_NOT_SUPPORTED);
}

/* The memory is registered. */
void test_errors(void)
{
	rig_scramble_memory(&rig);
	test_handles();
	test_buffers();
	test_arguments();
	test_failures();
	test_batch_arguments();
	test_unsupported();
	rig_check(&rig);
}
