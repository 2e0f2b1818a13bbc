/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the handle holds, and what the library's upper files share. */
#ifndef DIO_DIO_H
#define DIO_DIO_H

#include <stdbool.h>
#include <sys/queue.h>

#include "connection.h"
#include "util.h"

/* One more operation, which only sroce_dio_copy() asks for. */
#define DIO_COPY 0

struct sroce_dio_buffer {
	LIST_ENTRY(sroce_dio_buffer) link;
	struct sroce_dio *dio;
	struct ibv_mr *mr;
	uint64_t iova;
	uint64_t length;
	bool source_only;
	size_t users;
};

struct request {
	TAILQ_ENTRY(request) link;
	struct sroce_dio_request asked;
	struct sroce_dio_buffer *source; /* of a copy, at asked.offset */
	uint64_t cut; /* bytes that have been given to pieces */
	unsigned int pieces; /* unfinished ones */
	bool waited_for; /* it is on its caller's stack, and has no completion */
	bool finished;
	int status;
};

TAILQ_HEAD(requests, request);

enum stage {
	STAGE_END,
	STAGE_DIRECT,
	STAGE_FETCH_EDGE,
	STAGE_BOUNCE,
	STAGE_STORE_EDGE,
	STAGE_FLUSH,
	STAGE_COPY,
};

/* The part of a request that has a slot: whole blocks, or part of one. */
struct piece {
	struct request *request; /* NULL if the slot is free */
	const enum stage *stage;
	uint64_t serial;
	uint64_t start; /* in the request */
	uint32_t length;
	uint64_t first_block, end_block;
	unsigned int blockers; /* earlier pieces that it must follow */
};

/* Memory of our own that the target may use. */
struct scratch {
	void *bytes;
	struct sroce_dio_buffer buffer;
};

/* Those that the target does not report are zero. */
struct identifiers {
	uint8_t nguid_and_eui64[24];
	uint8_t uuid[NVME_UUID_SIZE];
};

struct sroce_dio {
	struct nvme_connect_data names;
	uint32_t namespace_id;
	uint32_t wanted_depth;
	uint32_t timeout_ms;

	struct rdma_cm_id *route; /* keeps the device open */
	struct ibv_pd *pd;
	struct scratch admin_data;
	struct scratch bounce; /* a block for each slot */
	LIST_HEAD(, sroce_dio_buffer) buffers;

	struct connection *conn; /* NULL after a failure */
	char failure[ERROR_SIZE];
	struct sroce_dio_info info;
	struct identifiers identifiers;
	struct sroce_dio_stats stats;

	struct requests unfinished, finished;
	struct request *next_to_cut;
	uint64_t serials;
	struct piece pieces[SLOTS];
};

/* buffer.c */
int scratch_create(struct sroce_dio *dio, struct scratch *scratch, size_t size);
void scratch_destroy(struct scratch *scratch);

static inline struct ibv_sge local_range(const struct sroce_dio_buffer *buffer,
					 uint64_t offset, uint32_t length)
{
	return (struct ibv_sge){ buffer->iova + offset, length,
				 buffer->mr->lkey };
}

static inline struct ibv_sge remote_range(const struct sroce_dio_buffer *buffer,
					  uint64_t offset, uint32_t length)
{
	return (struct ibv_sge){ buffer->iova + offset, length,
				 buffer->mr->rkey };
}

/* controller.c. It fills in dio->info. */
int controller_start(struct sroce_dio *dio);

/* engine.c */
void engine_add(struct sroce_dio *dio, struct request *request);
void engine_start(struct sroce_dio *dio);
bool engine_advance(struct sroce_dio *dio, int64_t deadline);
void engine_fail(struct sroce_dio *dio, int err);

/* piece.c */
void piece_cut(struct sroce_dio *dio, struct piece *piece,
	       struct request *request);
int piece_begin_stage(struct sroce_dio *dio, struct piece *piece);
void piece_end_stage(struct sroce_dio *dio, struct piece *piece);

#endif
