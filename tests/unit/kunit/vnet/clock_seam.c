// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Stands in for the clock, and for each QP's timer and workers. In a race
 * (race.h), the timer and the workers are the real ones.
 */

#include "clock.h"
#include "endpoint.h"
#include "race.h"
#include "real_schedule.h"

/* Nothing is run at once, so a QP that spins shows as time passing. */
#define WORKER_DELAY_NS 1000
/* Hosts are not in step: each timer is late by up to this much. */
#define TIMER_JITTER_NS 2000

u64 sroce_now(void)
{
	race_point();
	return vnet.now + vnet.copying_ns;
}

static struct endpoint *scheduled_end(struct sroce_schedule *schedule)
{
	return endpoint_of(container_of(schedule, struct sroce_qp, schedule));
}

static void run_timer(struct vnet_event *event)
{
	struct sroce_qp *qp = container_of(event, struct endpoint, timer)->qp;

	local_bh_disable();
	qp->schedule.ops->timer(&qp->schedule);
	local_bh_enable();
}

static void run_qp(struct endpoint *end)
{
	end->qp->schedule.ops->run(&end->qp->schedule);
}

static void run_worker(struct vnet_event *event)
{
	run_qp(container_of(event, struct endpoint, worker));
}

static void run_softirq(struct vnet_event *event)
{
	run_qp(container_of(event, struct endpoint, softirq));
}

static void run_fault_worker(struct vnet_event *event)
{
	struct sroce_qp *qp =
		container_of(event, struct endpoint, fault_worker)->qp;

	qp->schedule.ops->fault(&qp->schedule);
}

void sroce_schedule_init(struct sroce_schedule *schedule,
			 const struct sroce_schedule_ops *ops, bool user)
{
	struct endpoint *end = scheduled_end(schedule);

	real_schedule_init(schedule, ops, user);
	vnet_event_init(&end->timer, run_timer);
	vnet_event_init(&end->worker, run_worker);
	vnet_event_init(&end->softirq, run_softirq);
	vnet_event_init(&end->fault_worker, run_fault_worker);
}

void sroce_schedule_stop(struct sroce_schedule *schedule)
{
	struct endpoint *end = scheduled_end(schedule);

	race_point();
	real_schedule_stop(schedule);
	vnet_event_cancel(&end->timer);
	vnet_event_cancel(&end->worker);
	vnet_event_cancel(&end->softirq);
	if (timerqueue_node_queued(&end->fault_worker.node)) {
		vnet_event_cancel(&end->fault_worker);
		run_fault_worker(&end->fault_worker);
	}
}

/* A brief wait for the local queue must not change what a seed goes on to lose. */
static u32 draw_jitter(u64 when)
{
	return when == sroce_now() + SROCE_STUCK_CHECK_NS ?
		       0 :
		       vnet_random(TIMER_JITTER_NS);
}

void sroce_schedule_at(struct sroce_schedule *schedule, u64 when)
{
	if (!vnet.race)
		vnet_event_set(&scheduled_end(schedule)->timer,
			       max(when - vnet.copying_ns, vnet.now) + 1 +
				       draw_jitter(when));
	else if (vnet.race->timer_ns)
		real_schedule_at(schedule,
				 ktime_get_ns() + vnet.race->timer_ns);
	race_point();
}

static void queue_virtual_worker(struct endpoint *end)
{
	bool held = !spin_trylock(&end->qp->lock);

	if (!held)
		spin_unlock(&end->qp->lock);
	/* On another CPU, the worker may come while the QP is still held. */
	end->early_worker ^= held;
	if (held && end->early_worker)
		run_qp(end);
	else
		vnet_event_queue(&end->worker, WORKER_DELAY_NS);
}

void sroce_schedule_soon(struct sroce_schedule *schedule)
{
	if (!vnet.race) {
		queue_virtual_worker(scheduled_end(schedule));
		return;
	}
	real_schedule_soon(schedule);
	atomic_inc(&vnet.race->activity);
	race_point();
}

void sroce_schedule_in_softirq(struct sroce_schedule *schedule)
{
	/* It follows all that arrives at this instant, as a softirq would. */
	if (!vnet.race) {
		vnet_event_queue(&scheduled_end(schedule)->softirq, 0);
		return;
	}
	race_point();
	real_schedule_in_softirq(schedule);
	atomic_inc(&vnet.race->activity);
}

void sroce_schedule_fault(struct sroce_schedule *schedule)
{
	struct endpoint *end = scheduled_end(schedule);

	vnet_event_queue(&end->fault_worker, end->fault_ns);
}
