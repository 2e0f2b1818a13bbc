/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A queue pair as the transport sees it. It is apart from the core's ib_qp,
 * because it must outlive that by an RCU grace period.
 */
#ifndef SROCE_TRANSPORT_QP_H
#define SROCE_TRANSPORT_QP_H

#include "../mem/pager.h"
#include "batching.h"
#include "burst.h"
#include "congestion.h"
#include "inbox.h"
#include "port.h"
#include "recovery.h"
#include "recv_queue.h"
#include "requester.h"
#include "responder.h"
#include "schedule.h"
#include "send_queue.h"

/* The attributes that the data path reads. */
struct sroce_qp_attr {
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_reads_out;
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

	/* How work is left for the runner (runner.c). */
	unsigned long events;
	struct sroce_inbox inbox;
	struct sroce_schedule schedule;

	/* Whoever holds this is the runner. It guards all below. */
	spinlock_t lock;
	enum ib_qp_state state;
	bool dead;
	bool announce_drain; /* when the SQD state has done its work */
	bool same_host; /* its peer is on this device */
	u8 mtu_shift;
	u8 reviews_missed;
	const struct ib_pd *pd; /* an XRC target borrows that of an SRQ */
	struct sroce_fault fault;
	/* The last byte that this pass wrote to a device, and by which key. */
	struct {
		void __iomem *last;
		u32 key;
	} posted;
	u64 timer_expiry; /* 0 if the timer is not started */
	struct sroce_qp_attr attr;
	struct sroce_send_queue sq;
	struct sroce_recv_queue rq;
	struct sroce_receive receive;
	struct sroce_requester req;
	struct sroce_recovery recovery;
	struct sroce_responder resp;
	struct sroce_congestion congestion;
	struct sroce_batching batching;
	struct sroce_burst burst;
	struct sroce_flow flow;

	u32 index; /* in the port's list */
	struct rcu_head rcu;
};

#define sroce_qp_count(qp, name) sroce_count(&(qp)->port->link, name)

static inline bool sroce_qp_is_datagram(const struct sroce_qp *qp)
{
	return qp->service == SROCE_SERVICE_UD;
}

static inline bool sroce_qp_is_reliable(const struct sroce_qp *qp)
{
	return qp->service == SROCE_SERVICE_RC ||
	       qp->service == SROCE_SERVICE_XRC;
}

/* For its rate or for room. A device cannot go until its MADs have left. */
static inline bool sroce_qp_never_waits(const struct sroce_qp *qp)
{
	return qp->type == IB_QPT_GSI;
}

/* In the SQD state, only work that has been begun. */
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
 * step that found this out has changed nothing, and is then repeated.
 */
static inline bool sroce_qp_is_paging(const struct sroce_qp *qp)
{
	return unlikely(qp->fault.pending);
}

static inline u32 sroce_qp_mtu(const struct sroce_qp *qp)
{
	return 1U << qp->mtu_shift;
}

int sroce_qps_init(void);
void sroce_qps_exit(void);

/* The QP is in the reset state. Raises init->cap to what it can take. */
struct sroce_qp *sroce_qp_create(struct sroce_port *port, struct ib_qp *ibqp,
				 struct ib_qp_init_attr *init, bool user);
void sroce_qp_destroy(struct sroce_qp *qp);

/* The rest is for the holder of qp->lock. */
void sroce_qp_set_state(struct sroce_qp *qp, enum ib_qp_state state);
/* Completes the work that the QP's state has failed, and raises its events. */
void sroce_qp_flush(struct sroce_qp *qp);
void sroce_qp_discard_early(struct sroce_qp *qp);
/* Ends the oldest send work with an error, and so the QP or its send queue. */
void sroce_qp_fail_oldest(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_qp_event(struct sroce_qp *qp, enum ib_event_type type);
void sroce_qp_complete(struct sroce_qp *qp, struct sroce_cq *cq,
		       struct sroce_completion *done, bool solicited);

#endif
