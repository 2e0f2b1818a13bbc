/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A handle's files. One thread carries a request from start to end: the caller
 * if it waits, and otherwise a worker.
 */
#ifndef DIO_FILES_H
#define DIO_FILES_H

#include "lib/dio.h"
#include "nfs/nfs.h"

struct sroce_dio_file {
	LIST_ENTRY(sroce_dio_file) link;
	struct sroce_dio *dio;
	size_t users; /* under the handle's lock */

	int fd; /* the caller's */
	dev_t device;
	uint64_t inode;
	atomic_int writeback_error;
	bool readable, writable, has_o_direct;
	char *why_staged; /* NULL if @nfs is valid */
	struct nfs_file nfs;

	pthread_mutex_t lock;
	int buffered_fd; /* for what O_DIRECT refuses; -1 until it is needed */
};

/* A direct write or a staged request, at the gate or beyond it. */
struct file_access {
	TAILQ_ENTRY(file_access) link;
	const struct sroce_dio_file *file;
	bool is_staged;
};

/* RAM on the way to a buffer that the kernel's file systems cannot reach. */
struct staging_area {
	SLIST_ENTRY(staging_area) link;
	struct scratch scratch;
	/* Only once the device has had to copy */
	struct fabric fabric;
	struct loopback loopback;
};

struct files {
	struct sroce_dio *dio;
	unsigned int queues;

	/* Under the handle's lock */
	TAILQ_HEAD(, file_access) accesses;
	SLIST_HEAD(, nfs_server) servers;
	SLIST_HEAD(, staging_area) idle_areas;
	LIST_HEAD(, sroce_dio_file) open;
	pthread_cond_t access_ended;
	struct requests waiting; /* for a worker */
	pthread_cond_t has_work;
	unsigned int worker_count;
	pthread_t workers[SROCE_DIO_MAX_QUEUES];

	pthread_mutex_t route_lock;
	struct route local_route; /* it stays, once it has been found */
};

/* files.c */
int files_open(struct sroce_dio *dio, const struct sroce_dio_options *options);
void files_destroy(struct files *files);

/* run.c. It is called with the handle's lock, and releases it meanwhile. */
void files_run(struct files *files, struct request *request);

/* gate.c */
void gate_enter(struct files *files, struct file_access *access);
void gate_leave(struct files *files, struct file_access *access);

/* cache.c */
int cache_write_back(struct sroce_dio_file *file);
int cache_check(const struct sroce_dio_file *file);
void cache_drop(int fd);
/* It is false if the kernel cannot tell. */
bool cache_holds(int fd, uint64_t offset, uint64_t length);
int cache_refresh_attributes(int fd);

/* workers.c. The first two need the handle's lock. */
int workers_start(struct files *files, size_t wanted);
void workers_add(struct files *files, struct request *request);
void workers_stop(struct files *files);

/* kernel_io.c. It returns a count, which is short only at the end of a file. */
int64_t kernel_io(const struct sroce_dio_request *asked, uint64_t start,
		  void *bytes, uint64_t length);

/* staging.c. The first returns a count, as kernel_io() does. */
int64_t staging_transfer(struct files *files,
			 const struct sroce_dio_request *asked);
int staging_copy(struct files *files, const struct request *request);
void staging_destroy(struct files *files);

#endif
