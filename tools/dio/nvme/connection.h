/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that is lost in a failure: the admin and I/O queues, the loopback QPs,
 * and their one CQ. It carries out steps, each a command or a copy, in numbered
 * slots. After any error, it is only good for connection_destroy().
 */
#ifndef DIO_CONNECTION_H
#define DIO_CONNECTION_H

#include "lib/fabric.h"
#include "nvme.h"
#include "sroce-dio.h"

/* The admin queue has a slot of its own, so keep-alives never wait for one. */
#define IO_SLOTS SROCE_DIO_MAX_QUEUE_DEPTH
#define ADMIN_SLOT IO_SLOTS
#define SLOTS (IO_SLOTS + 1)

#define ADMIN_QUEUE 0
#define FIRST_IO_QUEUE 1
#define QUEUES (FIRST_IO_QUEUE + SROCE_DIO_MAX_QUEUES)

/* A step is over when its SEND has completed, and so has a receive. */
enum {
	AWAITS_SEND = 1,
	AWAITS_REPLY = 2,
	AWAITS_COPY = 4
};

struct step {
	unsigned int awaits;
	unsigned int queue;
	uint8_t generation; /* tells a slot's commands apart */
	int64_t deadline;
	unsigned int status; /* NVMe's */
	uint64_t result;
};

/* The target has no key to these. */
struct capsules {
	struct nvme_command commands[SLOTS];
	struct nvme_reply replies[QUEUES][IO_SLOTS];
};

struct connection {
	struct fabric fabric;
	struct rdma_cm_id *queues[QUEUES];
	struct loopback loopback;
	struct ibv_mr *capsule_mr;
	struct capsules capsules;
	struct step steps[SLOTS];
};

/* connection.c */
int connection_create(const struct route *route, uint32_t timeout_ms,
		      struct connection **created);
int connection_add_queue(struct connection *conn, unsigned int queue,
			 unsigned int depth, uint16_t controller_id);
/* Once the QPs are gone, nothing reaches the memory of their PD. */
void connection_destroy_qps(struct connection *conn);
void connection_destroy(struct connection *conn);

/* step.c. A command's @data has an rkey, and a copy's ranges have lkeys. */
int step_expect_reply(struct connection *conn, unsigned int queue,
		      unsigned int index);
int step_command(struct connection *conn, unsigned int slot, unsigned int queue,
		 const struct nvme_command *command, struct ibv_sge data);
int step_copy(struct connection *conn, unsigned int slot, struct ibv_sge to,
	      struct ibv_sge from);

/* Returns 1 with the slot of a step that is over, or 0 if the CQ is empty. */
int step_poll(struct connection *conn, unsigned int *slot);
/* Fails if the target failed the step, which does the connection no harm. */
int step_outcome(const struct connection *conn, unsigned int slot);
int64_t step_first_deadline(const struct connection *conn);
/* Takes what fabric_sleep() returned, and fails if a step is overdue. */
int step_wake(struct connection *conn, int wakeup);

#endif
