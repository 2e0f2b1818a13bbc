/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * All that is lost in a failure: the admin and I/O queues, the loopback QPs,
 * and their one CQ. It carries out steps, each a command or a copy, in numbered
 * slots. After any error, it is only good for connection_destroy().
 */
#ifndef DIO_CONNECTION_H
#define DIO_CONNECTION_H

#include <rdma/rdma_cma.h>

#include "nvme.h"
#include "sroce-dio.h"

#define SLOTS SROCE_DIO_MAX_QUEUE_DEPTH

enum {
	ADMIN_QUEUE,
	IO_QUEUE,
	QUEUES
};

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
	uint64_t result;
};

/* The target has no key to these. */
struct capsules {
	struct nvme_command commands[SLOTS];
	struct nvme_reply replies[QUEUES][SLOTS];
};

struct connection {
	struct rdma_cm_id *route;
	struct ibv_pd *pd;
	uint32_t timeout_ms;
	struct rdma_event_channel *events;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct rdma_cm_id *queues[QUEUES];
	struct ibv_qp *copy_from, *copy_to;
	struct ibv_mr *capsule_mr;
	struct capsules capsules;
	struct step steps[SLOTS];
};

/* connection.c. @route has the two addresses, and must outlive it. */
int connection_create(struct rdma_cm_id *route, struct ibv_pd *pd,
		      uint32_t timeout_ms, struct connection **created);
int connection_add_queue(struct connection *conn, unsigned int queue,
			 unsigned int depth, uint16_t controller_id);
int connection_check_events(struct connection *conn);
void connection_destroy(struct connection *conn);

/* loopback.c. It needs the admin queue. */
int connection_add_loopback(struct connection *conn);

/* step.c. A command's @data has an rkey, and a copy's ranges have lkeys. */
int step_expect_reply(struct connection *conn, unsigned int queue,
		      unsigned int index);
int step_command(struct connection *conn, unsigned int slot, unsigned int queue,
		 const struct nvme_command *command, struct ibv_sge data);
int step_copy(struct connection *conn, unsigned int slot, struct ibv_sge to,
	      struct ibv_sge from);

/* Returns 1 with the slot of a step that succeeded, or 0 at the deadline. */
int step_wait(struct connection *conn, int64_t deadline, unsigned int *slot);

static inline struct ibv_qp_init_attr qp_attributes(struct connection *conn,
						    unsigned int depth)
{
	return (struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC,
		.send_cq = conn->cq,
		.recv_cq = conn->cq,
		.sq_sig_all = 1,
		.cap = { .max_send_wr = depth,
			 .max_recv_wr = depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};
}

#endif
