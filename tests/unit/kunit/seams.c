// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Stands in for the clock and the network stack below the transport. */

#include "net/attach.h"
#include "net/group.h"
#include "wire.h"

/* Nothing is run at once, so a QP that spins shows as time passing. */
#define WAKE_NS 1000

u64 sroce_now(void)
{
	return wire_clock;
}

static struct sroce_qp *qp_of(struct sroce_schedule *schedule)
{
	return container_of(schedule, struct sroce_qp, schedule);
}

void sroce_schedule_init(struct sroce_schedule *schedule,
			 const struct sroce_schedule_ops *ops)
{
	schedule->ops = ops;
}

void sroce_schedule_stop(struct sroce_schedule *schedule)
{
}

void sroce_schedule_at(struct sroce_schedule *schedule, u64 when)
{
	wire_end_of(&qp_of(schedule)->port->link)->timer_at =
		max(when, wire_clock) + WAKE_NS;
}

void sroce_schedule_soon(struct sroce_schedule *schedule)
{
	struct sroce_qp *qp = qp_of(schedule);
	struct wire_end *end = wire_end_of(&qp->port->link);
	bool held = !spin_trylock(&qp->lock);

	if (!held)
		spin_unlock(&qp->lock);
	/* On another CPU, the worker may come while the QP is still held. */
	end->early_worker ^= held;
	if (held && end->early_worker)
		schedule->ops->run(schedule);
	else if (!end->worker_at)
		end->worker_at = wire_clock + WAKE_NS;
}

/* The wire holds the QP until all that arrives at once is in its backlog. */
void sroce_schedule_after_input(struct sroce_schedule *schedule)
{
	schedule->ops->run(schedule);
}

void sroce_schedule_fault(struct sroce_schedule *schedule)
{
	WARN_ONCE(1, "no memory here is paged");
}

void sroce_flow_init(struct sroce_flow *flow, struct sroce_link *link,
		     void (*wake)(struct sroce_flow *flow))
{
	*flow = (struct sroce_flow){
		.link = link,
		.sk = &wire_end_of(link)->sk,
		.ip_id = U16_MAX - 100,
		.wake = wake,
	};
}

void sroce_flow_destroy(struct sroce_flow *flow)
{
}

void sroce_flow_set_path(struct sroce_flow *flow, const struct sroce_path *path)
{
	flow->path = *path;
}

void sroce_flow_repath(struct sroce_flow *flow)
{
	flow->path.udp_port++;
}

void sroce_flow_output(struct sroce_flow *flow, struct sk_buff *skb,
		       u32 packets)
{
	sroce_count_add(flow->link, sent_packets, packets);
	wire_send(wire_end_of(flow->link), skb, packets);
}

bool sroce_flow_wait(struct sroce_flow *flow)
{
	wire_end_of(flow->link)->waits_for_room = true;
	return true;
}

int sroce_link_open(struct sroce_link *link, struct net *net,
		    struct net_device *netdev)
{
	struct wire_end *end = wire_end_of(link);

	end->sk.sk_sndbuf = end->wire->shape.local_queue;
	init_waitqueue_head(&end->sk_waiters.wait);
	RCU_INIT_POINTER(end->sk.sk_wq, &end->sk_waiters);
	link->counters = alloc_percpu(struct sroce_counters);
	return link->counters ? 0 : -ENOMEM;
}

void sroce_link_close(struct sroce_link *link)
{
	__skb_queue_purge(&wire_end_of(link)->arriving);
	free_percpu(link->counters);
}

int sroce_group_join(struct sroce_membership *membership,
		     struct sroce_link *link, const struct in6_addr *addr)
{
	return -EOPNOTSUPP;
}

void sroce_group_leave(struct sroce_membership *membership)
{
}
