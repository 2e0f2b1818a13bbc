/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A handle's NVMe namespace. The handle's lock protects all that can change
 * here, and the calls expect it to be held unless they say otherwise.
 */
#ifndef DIO_TARGET_H
#define DIO_TARGET_H

#include "connection.h"
#include "lib/dio.h"

/* Each slot's part of the staging area. No block is larger. */
#define STAGING_SLOT_SIZE (128 * 1024)

enum stage {
	STAGE_END,
	STAGE_DIRECT,
	STAGE_FETCH, /* from the target to the slot's own memory */
	STAGE_BOUNCE, /* between that and the buffer */
	STAGE_STORE,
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

/* Those that the target does not report are zero. */
struct identifiers {
	uint8_t nguid_and_eui64[24];
	uint8_t uuid[NVME_UUID_SIZE];
};

struct target {
	struct sroce_dio *dio;
	struct nvme_connect_data names;
	uint32_t namespace_id;
	uint32_t wanted_depth, wanted_queues;

	struct route route;
	struct scratch admin_data;
	struct scratch bounce; /* a block for each slot */
	struct scratch staging; /* once there is a buffer with no MR */

	struct connection *conn; /* NULL after a failure */
	char failure[ERROR_SIZE];
	bool request_failed; /* on this connection */
	struct sroce_dio_info info;
	struct identifiers identifiers;

	/* engine.c */
	struct requests unfinished;
	struct request *next_to_cut;
	uint64_t serials;
	struct piece pieces[IO_SLOTS];
	struct connection *watched; /* a thread sleeps on its CQ */
	int wake_watcher; /* an eventfd */

	/* keep_alive.c */
	uint32_t keep_alive_ms;
	bool has_prober;
	pthread_t prober;
	pthread_cond_t stop_probing;
};

/* target.c. Only target_connect() expects the lock. */
int target_open(struct sroce_dio *dio, const struct sroce_dio_options *options);
int target_connect(struct target *target);
int target_register(struct target *target, struct sroce_dio_buffer *buffer);
void target_stop(struct target *target);
void target_destroy(struct target *target);

/* controller.c. The first fills in target->info. */
int controller_start(struct target *target);
int controller_send_probe(struct connection *conn);
int controller_check_probe(const struct connection *conn);

/* keep_alive.c. A thread, which takes the lock itself. */
void *keep_alive(void *target);

/* engine.c. The last two release the lock while they sleep. */
void engine_add(struct target *target, struct request *request);
void engine_start(struct target *target);
void engine_fail(struct target *target, int err);
/* Returns false if nothing happened by the deadline. */
bool engine_advance(struct target *target, int64_t deadline);
void engine_run(struct target *target, struct request *request);

/* piece.c */
void piece_cut(struct target *target, struct piece *piece,
	       struct request *request);
bool piece_needs_cuda(const struct piece *piece);
int piece_copy_by_cuda(struct target *target, const struct piece *piece);
int piece_post_stage(struct target *target, const struct piece *piece);
void piece_end_stage(struct target *target, struct piece *piece);

#endif
