/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue pair as the transport sees it. It is apart from the core's ib_qp,
 * because it must outlive that by an RCU grace period.
 */
#ifndef SROCE_QP_QP_H
#define SROCE_QP_QP_H

#include "../../cc/dcqcn.h"
#include "../../clock.h"
#include "../../mem/pager.h"
#include "backlog.h"
#include "batching.h"
#include "db_coalesce.h"
#include "port.h"
#include "queues.h"
#include "req.h"
#include "resp.h"
#include "schedule.h"

/* The attributes that the data path reads. */
struct sroce_qp_attr {
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	struct sroce_retry_attr retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
};

/* Written by congestion.c. */
struct sroce_congestion {
	struct sroce_dcqcn rp;
	u32 rate_limit; /* the program's, in kb/s; 0 for none */
	bool cnp_due;
	u64 cnp_at; /* when the last was sent */
	u64 due; /* when the next quantum may leave, if there is a limit */

	u64 cnps_sent;
	u64 cnps_received;
};

/* What is known of the peer. Written by hello.c. */
struct sroce_peer {
	bool extensions; /* this QP may use them */
	bool heard; /* its HELLO has come, so it takes our SACKs */
	bool sacks; /* it has heard ours, so it sends them */
	bool multipath; /* one of the two links has asked for it */
	bool takes_padding;
	bool hello_due;
	bool reply_due;
	u8 hellos_left;
};

struct sroce_qp {
	/* Constant. */
	struct sroce_id id;
	struct sroce_port *port;
	struct ib_qp *ibqp;
	const struct ib_xrcd *xrcd; /* of an XRC target */
	enum ib_qp_type type;
	u8 service; /* enum sroce_service */
	bool user;
	struct pid *owner;

	/* How work is left for the runner (engine/runner.c). */
	unsigned long events; /* see lock.h */
	struct sroce_backlog backlog;
	struct sroce_schedule schedule;

	u32 index; /* in the port's list */

	/* Whoever holds this is the runner. It guards all below. */
	spinlock_t lock;
	enum ib_qp_state state;
	bool dead;
	bool announce_drain; /* when the SQD state has done its work */
	u8 mtu_shift;
	u8 reviews_missed;
	struct {
		bool enabled; /* the peer is on this host, or may be */
		bool searching; /* for it, on other links: see cross_link.h */
		/* Until a packet has been sent, or a datagram QP's pass ends. */
		bool refused;
		u32 max_len; /* of a copy, in this WQE; 0 for no limit */
		u32 peer_port; /* its number; 0 if it is this QP's own */
	} loopback;
	/* By which key this pass last wrote to a device, and the last byte. */
	u32 posted_key;
	void __iomem *posted_byte;
	const struct ib_pd *pd; /* an XRC target borrows that of an SRQ */
	struct sroce_fault fault;
	u64 timer_expiry; /* 0 if the timer is not started */
	struct sroce_qp_attr attr;
	struct sroce_batching batching;
	struct sroce_peer peer;
	struct sroce_send_queue sq;
	struct sroce_recv_queue rq;
	struct sroce_receive receive;
	struct sroce_requester req;
	struct sroce_responder resp;
	struct sroce_congestion congestion;
	struct sroce_db_coalesce db_coalesce;
	struct sroce_flow flow;
	u64 rcvd_bytes;
	u64 retransmissions; /* of requests and responses */

	struct rcu_head rcu;
};

/* Under RCU. The QP may be dead. */
static inline struct sroce_qp *sroce_qp_find(struct sroce_port *port, u32 qpn)
{
	struct sroce_id *id = sroce_id_find(&port->qps, qpn);

	return id ? container_of(id, struct sroce_qp, id) : NULL;
}

#define sroce_qp_count(qp, name) sroce_count(&(qp)->port->link, name)

static inline void sroce_qp_count_retransmissions(struct sroce_qp *qp,
						  u32 packets)
{
	sroce_count_add(&qp->port->link, retransmitted_packets, packets);
	qp->retransmissions += packets;
}

/* A copy within the host is traffic too, as the packets that it saves would be. */
static inline void sroce_qp_count_copy(struct sroce_qp *from,
				       struct sroce_qp *to, u32 bytes)
{
	lockdep_assert_held(&from->lock);
	lockdep_assert_held(&to->lock);
	from->flow.sent_bytes += bytes;
	sroce_count_add(&from->port->link, sent_bytes, bytes);
	to->rcvd_bytes += bytes;
	sroce_count_add(&to->port->link, rcvd_bytes, bytes);
}

static inline bool sroce_qp_is_datagram(const struct sroce_qp *qp)
{
	return qp->service == SROCE_SERVICE_UD;
}

static inline bool sroce_qp_is_reliable(const struct sroce_qp *qp)
{
	return qp->service == SROCE_SERVICE_RC ||
	       qp->service == SROCE_SERVICE_XRC;
}

/*
 * Neither a rate limit nor a full local queue holds back the GSI QP, because a
 * device cannot be removed until its MADs have left.
 */
static inline bool sroce_qp_is_unthrottled(const struct sroce_qp *qp)
{
	return qp->type == IB_QPT_GSI;
}

/* In the SQD state, only WQEs that have been begun. */
static inline bool sroce_qp_can_send(const struct sroce_qp *qp)
{
	return qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD;
}

static inline bool sroce_qp_can_receive(const struct sroce_qp *qp)
{
	return qp->state >= IB_QPS_RTR && qp->state != IB_QPS_ERR;
}

/*
 * The QP needs memory that is absent, and stands still until it has come. The
 * packet or WQE that found this out is then handled again from its start. It
 * may already have taken a receive and placed some bytes, but it has moved no
 * PSN or offset, so the second try reuses that receive and those places.
 */
static inline bool sroce_qp_is_paging(const struct sroce_qp *qp)
{
	return unlikely(qp->fault.pending);
}

static inline u32 sroce_qp_mtu(const struct sroce_qp *qp)
{
	return 1U << qp->mtu_shift;
}

#endif
