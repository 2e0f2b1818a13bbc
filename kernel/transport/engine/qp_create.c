// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's memory, and how receivers come to find it and cease to. */

#include "../../net/queue_table.h"
#include "../qp/rq.h"
#include "../qp/sq.h"
#include "../qp/state.h"
#include "qp_create.h"
#include "runner.h"

/*
 * kmalloc() would round a QP up by a quarter. Its ends are seldom written, so it
 * may share cache lines with its neighbours.
 */
static struct kmem_cache *qp_cache;

int sroce_qps_init(void)
{
	qp_cache = kmem_cache_create(KBUILD_MODNAME "_qp",
				     sizeof(struct sroce_qp), 0, SLAB_ACCOUNT,
				     NULL);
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
	kfree(qp->req.rd_atomics.end_psns);
	kfree(qp->resp.resources.slots);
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
	if (!err && qp->receive.has_own_queue) {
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

/* A connected QP gets its local queue with its path, and the GSI QP has none. */
static int give_local_queue(struct sroce_qp *qp)
{
	struct sroce_local_queue *queue;

	if (!sroce_qp_is_datagram(qp) || sroce_qp_is_unthrottled(qp))
		return 0;
	queue = sroce_local_queue_get(&qp->port->link, NULL);
	if (!IS_ERR(queue))
		sroce_turn_move(&qp->flow.turn, queue);
	return PTR_ERR_OR_ZERO(queue);
}

static int publish_qp(struct sroce_qp *qp)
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
	sroce_qp_lock(qp);
	sroce_qp_reset(qp);
	sroce_qp_unlock_and_run(qp);
	err = give_local_queue(qp) ?: publish_qp(qp);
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

static void free_qp_rcu(struct rcu_head *rcu)
{
	struct sroce_qp *qp = container_of(rcu, struct sroce_qp, rcu);

	skb_queue_purge(&qp->backlog.skbs);
	kmem_cache_free(qp_cache, qp);
}

/*
 * Unpublish, mark dead, stop the timer and worker, free. A receiver that found
 * the QP just before can still use its backlog, its lock and its disabled work.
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
	call_rcu(&qp->rcu, free_qp_rcu);
}
