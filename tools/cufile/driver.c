// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Opens and closes the libsroce-dio handle, and counts who uses it. */

#include <inttypes.h>

#include "internal.h"

struct cufile_driver cufile = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.unused = PTHREAD_COND_INITIALIZER,
};

void cufile_put_locked(unsigned int *users)
{
	if (!--*users)
		pthread_cond_broadcast(&cufile.unused);
}

void cufile_drain_locked(const unsigned int *users)
{
	while (*users)
		pthread_cond_wait(&cufile.unused, &cufile.lock);
}

static enum CUfileOpError open_locked(void)
{
	struct sroce_dio_options options = {};

	if (!cufile.opens &&
	    sroce_dio_open_files(&options, sizeof(options), &cufile.dio)) {
		cufile_log_failure();
		return CU_FILE_DRIVER_NOT_INITIALIZED;
	}
	cufile.opens++;
	return CU_FILE_SUCCESS;
}

static void log_totals(void)
{
	struct sroce_dio_stats stats;

	if (!sroce_dio_get_stats(cufile.dio, &stats, sizeof(stats)))
		cufile_log("%" PRIu64 " bytes were direct, and %" PRIu64
			   " staged",
			   stats.direct_bytes, stats.staged_bytes);
}

static enum CUfileOpError close_locked(void)
{
	if (!cufile.opens)
		return CU_FILE_DRIVER_NOT_INITIALIZED;
	if (cufile.opens == 1 && cufile.users)
		return CU_FILE_DRIVER_CLOSING;
	if (--cufile.opens)
		return CU_FILE_SUCCESS;
	log_totals();
	sroce_dio_close(cufile.dio);
	cufile.dio = NULL;
	cufile_table_clear(&cufile.files);
	cufile_table_clear(&cufile.buffers);
	return CU_FILE_SUCCESS;
}

/* Keeps the driver open. Programs need not have opened it: kvikio does not. */
enum CUfileOpError cufile_driver_get(void)
{
	enum CUfileOpError err;

	cufile_lock();
	err = cufile.opens ? CU_FILE_SUCCESS : open_locked();
	if (!err)
		cufile.users++;
	cufile_unlock();
	return err;
}

void cufile_driver_put(void)
{
	cufile_lock();
	cufile.users--;
	cufile_unlock();
}

struct CUfileError cuFileDriverOpen(void)
{
	enum CUfileOpError err;

	cufile_lock();
	err = open_locked();
	cufile_unlock();
	return cufile_status(err);
}

struct CUfileError cuFileDriverClose_v2(void)
{
	enum CUfileOpError err;

	cufile_lock();
	err = close_locked();
	cufile_unlock();
	return cufile_status(err);
}

/* For programs that were built before cufile.h renamed it. */
struct CUfileError cuFileDriverClose(void)
{
	return cuFileDriverClose_v2();
}

long cuFileUseCount(void)
{
	long opens;

	cufile_lock();
	opens = cufile.opens;
	cufile_unlock();
	return opens;
}
