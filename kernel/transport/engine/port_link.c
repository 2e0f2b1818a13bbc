// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Joins a link to the QPs above it. */

#include "../../net/attach.h"
#include "../../net/queue_table.h"
#include "../../wire/extension.h"
#include "../qp/congestion.h"
#include "../qp/cross_link.h"
#include "../qp/event.h"
#include "../qp/hello.h"
#include "../qp/state.h"
#include "multicast.h"
#include "port_link.h"
#include "runner.h"

static noinline struct sroce_qp *find_greeted_qp(struct sroce_port *port,
						 struct sk_buff *skb)
{
	struct sroce_qp *qp =
		sroce_qp_find(port, sroce_hello_find_qpn(&port->link, skb));

	return qp && sroce_qp_is_reliable(qp) ? qp : NULL;
}

static void deliver_to_qp(struct sroce_link *link, struct sk_buff *skb)
{
	struct sroce_port *port = container_of(link, struct sroce_port, link);
	u32 qpn = sroce_skb_cb(skb)->qpn;
	struct sroce_qp *qp;

	if (unlikely(sroce_skb_cb(skb)->multicast)) {
		sroce_groups_receive(port, skb);
		return;
	}
	qp = qpn == SROCE_HELLO_QPN ? find_greeted_qp(port, skb) :
				      sroce_qp_find(port, qpn);
	if (qp) {
		sroce_runner_receive(qp, skb);
		return;
	}
	sroce_count_add(link, unknown_qp, sroce_skb_cb(skb)->packets);
	kfree_skb(skb);
}

int sroce_port_open(struct sroce_port *port, struct net *net,
		    struct net_device *netdev,
		    enum sroce_batching_mode batching)
{
	int err;

	mutex_init(&port->qp_list_lock);
	xa_init_flags(&port->qp_list, XA_FLAGS_ALLOC | XA_FLAGS_ACCOUNT);
	sroce_cc_params_init(&port->cc);
	sroce_groups_init(&port->groups);
	sroce_queue_table_init(&port->link.queues);
	port->link.receive = deliver_to_qp;
	port->link.batching = batching;
	port->link.same_host = true;
	port->link.extensions = true;

	err = sroce_id_table_init(&port->qps);
	if (err)
		return err;
	err = sroce_id_table_init(&port->keys);
	if (err)
		goto destroy_qps;
	err = sroce_id_table_init(&port->destinations);
	if (err)
		goto destroy_keys;
	err = sroce_id_table_init(&port->xrc_srqs);
	if (err)
		goto destroy_destinations;
	err = sroce_link_open(&port->link, net, netdev);
	if (err)
		goto destroy_xrc_srqs;
	return 0;

destroy_xrc_srqs:
	sroce_id_table_destroy(&port->xrc_srqs);
destroy_destinations:
	sroce_id_table_destroy(&port->destinations);
destroy_keys:
	sroce_id_table_destroy(&port->keys);
destroy_qps:
	sroce_id_table_destroy(&port->qps);
	return err;
}

void sroce_port_close(struct sroce_port *port)
{
	sroce_cross_link_forget(port);
	/* This waits for RCU's readers, and so for other links' runners. */
	sroce_link_close(&port->link);
	sroce_id_table_destroy(&port->xrc_srqs);
	sroce_id_table_destroy(&port->destinations);
	sroce_id_table_destroy(&port->keys);
	sroce_id_table_destroy(&port->qps);
}

void sroce_port_fail_qps(struct sroce_port *port, bool kernel_too)
{
	struct sroce_qp *qp;
	unsigned long index;

	mutex_lock(&port->qp_list_lock);
	xa_for_each(&port->qp_list, index, qp) {
		if (qp->type == IB_QPT_GSI || !(qp->user || kernel_too))
			continue;
		sroce_qp_lock(qp);
		sroce_qp_set_state(qp, IB_QPS_ERR);
		sroce_qp_flush(qp);
		sroce_qp_unlock_and_run(qp);
		cond_resched();
	}
	mutex_unlock(&port->qp_list_lock);
}

/* Under the old limit, QPs may have booked turns that are minutes away. */
void sroce_port_set_rate_limit(struct sroce_port *port, u32 rate)
{
	struct sroce_qp *qp;
	unsigned long index;

	WRITE_ONCE(port->rate_limit, rate);
	atomic64_set(&port->due, 0);

	mutex_lock(&port->qp_list_lock);
	xa_for_each(&port->qp_list, index, qp) {
		sroce_qp_lock(qp);
		sroce_congestion_restart_pacing(qp);
		sroce_qp_want_pass(qp);
		sroce_qp_unlock_and_run(qp);
		cond_resched();
	}
	mutex_unlock(&port->qp_list_lock);
}
