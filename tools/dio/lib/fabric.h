/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RDMA plumbing under both NVMe and NFS. */
#ifndef DIO_FABRIC_H
#define DIO_FABRIC_H

#include <rdma/rdma_cma.h>

/* The device that leads to a peer. It outlives connections, as MRs must. */
struct route {
	const char *peer; /* what errors call it */
	struct rdma_cm_id *id; /* has the addresses, and keeps the device open */
	struct ibv_pd *pd;
};

/* Memory of our own that a peer may use. */
struct scratch {
	char *bytes;
	size_t size;
	struct ibv_mr *mr;
};

/* The events and completions of some QPs on one route. */
struct fabric {
	const struct route *route;
	uint32_t timeout_ms; /* for each step of connecting */
	struct rdma_event_channel *events;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
};

struct loopback {
	struct ibv_qp *sender, *receiver;
};

/*
 * Each structure starts as zeros. The call that releases it also suits one
 * that failed to be set up, and leaves it ready for another try.
 */

/* route.c */
int route_open(struct route *route, struct sockaddr *address,
	       uint32_t timeout_ms);
/* To this host itself, over any RDMA link. */
int route_open_local(struct route *route, uint32_t timeout_ms);
void route_close(struct route *route);
int scratch_create(struct scratch *scratch, size_t size);
int scratch_register(struct scratch *scratch, const struct route *route);
void scratch_destroy(struct scratch *scratch);

/* fabric.c */
int fabric_open(struct fabric *fabric, const struct route *route,
		uint32_t timeout_ms, int cq_entries);
void fabric_close(struct fabric *fabric);
int fabric_create_qp(struct fabric *fabric, unsigned int depth,
		     struct rdma_cm_id **id);
int fabric_connect(struct fabric *fabric, struct rdma_cm_id *id,
		   const void *private_data, uint8_t size);
/* After this, the peer can reach no memory through the QP. */
void fabric_destroy_qp(struct rdma_cm_id **id);
int post_send(struct ibv_qp *qp, uint64_t work_id, struct ibv_sge sge);
int post_receive(struct ibv_qp *qp, uint64_t work_id, struct ibv_sge sge);

enum fabric_wakeup {
	FABRIC_DEADLINE,
	FABRIC_COMPLETION,
	FABRIC_CM_EVENT,
	FABRIC_OTHER_FILE,
};

/* Returns an enum fabric_wakeup. It changes nothing, and so needs no lock. */
int fabric_sleep(const struct fabric *fabric, int other_file, int64_t deadline);
/* Consumes what woke it, and fails if that was the end of a connection. */
int fabric_wake(struct fabric *fabric, enum fabric_wakeup wakeup);
/* Waits for the next completion, and fails unless that is a success. */
int fabric_next(struct fabric *fabric, int64_t deadline, struct ibv_wc *wc);

/* loopback.c. A copy has two completions. */
int loopback_open(struct loopback *loopback, const struct fabric *fabric,
		  unsigned int depth);
void loopback_close(struct loopback *loopback);

static inline struct ibv_qp_init_attr qp_attributes(const struct fabric *fabric,
						    unsigned int depth)
{
	return (struct ibv_qp_init_attr){
		.qp_type = IBV_QPT_RC,
		.send_cq = fabric->cq,
		.recv_cq = fabric->cq,
		.sq_sig_all = 1,
		.cap = { .max_send_wr = depth,
			 .max_recv_wr = depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};
}

static inline struct ibv_sge local_range(const struct ibv_mr *mr, uint64_t iova,
					 uint32_t length)
{
	return (struct ibv_sge){ iova, length, mr->lkey };
}

static inline struct ibv_sge remote_range(const struct ibv_mr *mr,
					  uint64_t iova, uint32_t length)
{
	return (struct ibv_sge){ iova, length, mr->rkey };
}

#endif
