/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * cuFile's calls on one libsroce-dio handle for files.
 *
 * One lock guards all the state of this library. It is never held during a
 * transfer or a registration. Instead, a call counts itself among the users of
 * the driver, file, buffer or batch, and whoever removes one waits for those.
 */
#ifndef CUFILE_INTERNAL_H
#define CUFILE_INTERNAL_H

#include <errno.h>
#include <pthread.h>
#include <sroce-dio.h>
#include <stdlib.h>

#include "table.h"
#include "types.h"
#include "calls.h"

/* The most that NVIDIA's library can be configured for. */
#define CUFILE_MAX_BATCH 256

struct cufile_driver {
	pthread_mutex_t lock;
	pthread_cond_t unused; /* some count of users has fallen to zero */
	struct sroce_dio *dio; /* its users may read this without the lock */
	long opens;
	unsigned int users;
	struct cufile_table files; /* by handle */
	struct cufile_table buffers; /* by address */
};

struct cufile_file {
	struct sroce_dio_file *dio;
	unsigned int users;
};

struct cufile_buffer {
	struct sroce_dio_buffer *dio;
	uintptr_t start;
	size_t length;
	unsigned int users;
};

/* A read or write, and what it holds until it ends. */
struct cufile_transfer {
	struct sroce_dio_request request;
	struct cufile_file *file;
	struct cufile_buffer *buffer; /* NULL: the request's is its own */
};

struct cufile_batch;

extern struct cufile_driver cufile;

static inline struct CUfileError cufile_status(enum CUfileOpError err)
{
	return (struct CUfileError){ .err = err };
}

static inline void cufile_lock(void)
{
	pthread_mutex_lock(&cufile.lock);
}

static inline void cufile_unlock(void)
{
	pthread_mutex_unlock(&cufile.lock);
}

/* driver.c */
enum CUfileOpError cufile_driver_get(void);
void cufile_driver_put(void);
void cufile_put_locked(unsigned int *users);
void cufile_drain_locked(const unsigned int *users);

/* log.c */
void cufile_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
void cufile_log_failure(void);

/* buffer.c */
enum CUfileOpError cufile_register(uintptr_t start, size_t length,
				   unsigned int flags,
				   struct sroce_dio_buffer **buffer);

/* transfer.c */
enum CUfileOpError cufile_transfer_begin(struct cufile_transfer *transfer,
					 const struct CUfileIOParams *params);
void cufile_transfer_end(struct cufile_transfer *transfer);

/* entries.c */
enum CUfileOpError cufile_entries_submit(struct cufile_batch *batch,
					 const struct CUfileIOParams *params,
					 unsigned int count);

/* batch.c */
void cufile_batch_report(struct cufile_batch *batch,
			 const struct CUfileIOEvents *event);

#endif
