/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Handles, buffers and requests: what namespaces and files have in common. */
#ifndef DIO_DIO_H
#define DIO_DIO_H

#include <stdbool.h>
#include <sys/queue.h>

#include "fabric.h"
#include "gpu/cuda.h"
#include "sroce-dio.h"
#include "util.h"

/* One more operation, which only sroce_dio_copy() asks for. */
#define DIO_COPY 0

/* A buffer's MR in one PD, or why it has none. */
struct registration {
	SLIST_ENTRY(registration) link;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	int err;
};

struct sroce_dio_buffer {
	LIST_ENTRY(sroce_dio_buffer) link;
	struct sroce_dio *dio;
	size_t users; /* under the handle's lock */

	uint64_t iova;
	uint64_t length;
	bool source_only;
	bool has_address; /* the IOVA is a pointer of the caller's */
	int dmabuf; /* or -1 */
	uint64_t dmabuf_offset;
	struct cuda_memory cuda;

	SLIST_HEAD(, registration) registrations;
	pthread_mutex_t
		lock; /* for those; pinning is too slow for the handle's */
};

struct request {
	TAILQ_ENTRY(request) link;
	struct sroce_dio_request asked;
	struct sroce_dio_buffer *source; /* of a copy, at asked.offset */
	uint64_t length; /* as asked, until a read meets the end of its file */
	bool waited_for; /* it is on its caller's stack, and has no completion */
	bool finished;
	int status;
	char error[ERROR_SIZE];

	/* nvme/engine.c */
	uint64_t cut; /* bytes that have been given to pieces */
	unsigned int pieces; /* unfinished ones */
};

TAILQ_HEAD(requests, request);

struct sroce_dio {
	struct target *target; /* it has one of these two */
	struct files *files;
	uint32_t timeout_ms;
	atomic_bool closing;

	pthread_mutex_t lock; /* for the rest, and for all of the target */
	pthread_cond_t changed; /* a request ended, or the CQ needs a watcher */
	LIST_HEAD(, sroce_dio_buffer) buffers;
	struct sroce_dio_stats stats;
	size_t submitted; /* unfinished requests that will have a completion */
	struct requests finished;
};

/* buffer.c. The first call for a PD registers the buffer in it. */
int buffer_get_mr(struct sroce_dio_buffer *buffer, struct ibv_pd *pd,
		  struct ibv_mr **mr);
/* At least one of the two must be CUDA's. */
int buffer_copy_by_cuda(const struct sroce_dio_buffer *to, uint64_t to_iova,
			const struct sroce_dio_buffer *from, uint64_t from_iova,
			uint64_t length);

/* request.c. The first keeps this thread's last error, unless it has one. */
void request_fail(struct request *request, int err);
/* This needs the handle's lock. */
void request_finish(struct sroce_dio *dio, struct request *request);

#endif
