// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's life: creation, its states, and its end. */

#include <rdma/ib_mad.h>

#include "copy.h"
#include "runner.h"

/* kmalloc() would round a QP up by half its size. */
static struct kmem_cache *qp_cache;

int sroce_qps_init(void)
{
	qp_cache = kmem_cache_create(KBUILD_MODNAME "_qp",
				     sizeof(struct sroce_qp), 0,
				     SLAB_ACCOUNT | SLAB_HWCACHE_ALIGN, NULL);
	return qp_cache ? 0 : -ENOMEM;
}

void sroce_qps_exit(void)
{
	/* For the QPs that are still to be freed. */
	rcu_barrier();
	kmem_cache_destroy(qp_cache);
}

static void free_queues(struct sroce_qp *qp)
{
	kfree(qp->req.read_ends);
	kfree(qp->resp.replies.slots);
	kfree(qp->receive.wqe);
	sroce_rq_destroy(&qp->rq);
	sroce_sq_destroy(&qp->sq);
}

static int allocate_queues(struct sroce_qp *qp, struct ib_qp_init_attr *init)
{
	struct ib_qp_cap *cap = &init->cap;
	int err;

	qp->sq.cq = to_sroce_cq(init->send_cq);
	qp->sq.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;

	err = sroce_sq_init(&qp->sq, cap);
	if (err)
		return err;
	err = sroce_rq_init(&qp->rq, cap->max_recv_wr, cap->max_recv_sge);
	if (err)
		return err;
	err = sroce_receive_init(qp, init);
	if (!err && sroce_receive_has_own_queue(qp)) {
		cap->max_recv_wr = qp->rq.ring.slots;
		cap->max_recv_sge = qp->rq.max_sge;
	}
	return err;
}

static enum sroce_service service_of(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
		return SROCE_SERVICE_RC;
	case IB_QPT_UC:
		return SROCE_SERVICE_UC;
	case IB_QPT_XRC_INI:
	case IB_QPT_XRC_TGT:
		return SROCE_SERVICE_XRC;
	default:
		return SROCE_SERVICE_UD;
	}
}

static int publish(struct sroce_qp *qp)
{
	struct sroce_port *port = qp->port;
	int err;

	/* Reserved first, because a receiver may find the QP once it has an ID. */
	err = xa_alloc(&port->qp_list, &qp->index, NULL, xa_limit_31b,
		       GFP_KERNEL);
	if (err)
		return err;
	err = qp->type == IB_QPT_GSI ?
		      sroce_id_add(&port->qps, &qp->id, SROCE_GSI_QPN) :
		      sroce_id_add_random(&port->qps, &qp->id);
	if (err) {
		xa_erase(&port->qp_list, qp->index);
		return err;
	}
	qp->owner = qp->user ? get_pid(task_tgid(current)) : NULL;
	xa_store(&port->qp_list, qp->index, qp, GFP_KERNEL);
	return 0;
}

struct sroce_qp *sroce_qp_create(struct sroce_port *port, struct ib_qp *ibqp,
				 struct ib_qp_init_attr *init, bool user)
{
	struct sroce_qp *qp = kmem_cache_zalloc(qp_cache, GFP_KERNEL);
	int err;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->port = port;
	qp->ibqp = ibqp;
	qp->pd = ibqp->pd;
	qp->xrcd = init->xrcd;
	qp->type = init->qp_type;
	qp->service = service_of(qp->type);
	qp->user = user;
	err = allocate_queues(qp, init);
	if (err)
		goto free;

	sroce_runner_init(qp);
	sroce_runner_pause(qp);
	sroce_qp_set_state(qp, IB_QPS_RESET);
	sroce_runner_resume(qp);
	err = publish(qp);
	if (err)
		goto stop;
	return qp;

stop:
	sroce_runner_stop(qp);
free:
	free_queues(qp);
	kmem_cache_free(qp_cache, qp);
	return ERR_PTR(err);
}

static void free_after_readers(struct rcu_head *rcu)
{
	struct sroce_qp *qp = container_of(rcu, struct sroce_qp, rcu);

	skb_queue_purge(&qp->inbox.runs);
	kmem_cache_free(qp_cache, qp);
}

/*
 * Unpublish, mark dead, stop the timer and worker, free. A receiver that found
 * the QP just before can still use its inbox, its lock and its disabled work.
 */
void sroce_qp_destroy(struct sroce_qp *qp)
{
	struct sroce_port *port = qp->port;

	mutex_lock(&port->qp_list_lock);
	xa_erase(&port->qp_list, qp->index);
	mutex_unlock(&port->qp_list_lock);
	sroce_id_remove(&port->qps, &qp->id);

	sroce_runner_stop(qp);
	free_queues(qp);
	put_pid(qp->owner);
	call_rcu(&qp->rcu, free_after_readers);
}

void sroce_qp_discard_early(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	sroce_early_discard(&qp->req.early, qp->port);
	sroce_early_discard(&qp->resp.early, qp->port);
}

static void reset(struct sroce_qp *qp)
{
	enum sroce_batching_mode batching = READ_ONCE(qp->port->link.batching);
	struct sroce_replies replies = {
		.slots = qp->resp.replies.slots,
	};

	sroce_sq_reset(&qp->sq);
	qp->rq.tail = sroce_ring_discard(&qp->rq.ring);
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_WANTS_DOORBELL, false);
	qp->receive.held = false;
	qp->receive.last_announced = false;

	qp->attr = (struct sroce_qp_attr){
		.qkey = qp->type == IB_QPT_GSI ? IB_QP1_QKEY : 0,
	};
	sroce_qp_discard_early(qp);
	kfree(qp->req.read_ends);
	memset(&qp->req, 0, sizeof(qp->req));
	memset(&qp->recovery, 0, sizeof(qp->recovery));
	memset(&qp->congestion, 0, sizeof(qp->congestion));
	qp->resp = (struct sroce_responder){ .replies = replies };
	/* Nothing would tell an unreliable QP that its batches are refused. */
	if (batching == SROCE_BATCHING_AUTO && !sroce_qp_is_reliable(qp))
		batching = SROCE_BATCHING_OFF;
	qp->batching = (struct sroce_batching){ .mode = batching };
}

void sroce_qp_set_state(struct sroce_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);
	qp->state = state;
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_CLOSED,
			    state < IB_QPS_RTS);
	sroce_ring_set_flag(&qp->rq.ring, SROCE_RING_CLOSED,
			    state == IB_QPS_RESET ||
				    !sroce_receive_has_own_queue(qp));
	sroce_ring_set_flag(&qp->sq.ring, SROCE_RING_WANTS_DOORBELL, true);
	if (state == IB_QPS_RESET)
		reset(qp);
}

void sroce_qp_flush(struct sroce_qp *qp)
{
	lockdep_assert_held(&qp->lock);
	if (qp->state == IB_QPS_SQD && qp->announce_drain &&
	    sroce_sq_is_drained(&qp->sq)) {
		qp->announce_drain = false;
		sroce_qp_event(qp, IB_EVENT_SQ_DRAINED);
	}
	if (qp->state == IB_QPS_SQE || qp->state == IB_QPS_ERR)
		sroce_sq_flush(qp);
	if (qp->state == IB_QPS_ERR) {
		sroce_receive_flush(qp);
		sroce_qp_discard_early(qp);
	}
}

void sroce_qp_fail_oldest(struct sroce_qp *qp, enum ib_wc_status status)
{
	/* An unreliable QP goes on receiving. */
	bool only_sq = !sroce_qp_is_reliable(qp) && qp->state != IB_QPS_ERR;

	sroce_qp_set_state(qp, only_sq ? IB_QPS_SQE : IB_QPS_ERR);
	sroce_sq_complete(qp, status);
}

void sroce_qp_event(struct sroce_qp *qp, enum ib_event_type type)
{
	struct ib_event event = {
		.device = qp->ibqp->device,
		.element.qp = qp->ibqp,
		.event = type,
	};

	lockdep_assert_held(&qp->lock);
	if (qp->ibqp->event_handler)
		qp->ibqp->event_handler(&event, qp->ibqp->qp_context);
}

void sroce_qp_complete(struct sroce_qp *qp, struct sroce_cq *cq,
		       struct sroce_completion *done, bool solicited)
{
	sroce_copy_settle(qp);
	done->qp = qp->ibqp;
	done->cqe.qpn = qp->id.value;
	if (likely(sroce_cq_post(cq, done, solicited)))
		return;

	sroce_qp_count(qp, cq_overruns);
	if (qp->state != IB_QPS_ERR) {
		sroce_qp_set_state(qp, IB_QPS_ERR);
		sroce_qp_event(qp, IB_EVENT_QP_FATAL);
	}
}
