// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A high-resolution timer for each QP, and workers for all. */

#include "../compat/compat.h"
#include "runner.h"

static struct workqueue_struct *workers, *fault_workers;

u64 sroce_now(void)
{
	return ktime_get_ns();
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	sroce_runner_timer(
		container_of(timer, struct sroce_qp, schedule.timer));
	return HRTIMER_NORESTART;
}

static void worker(struct work_struct *work)
{
	sroce_runner_run(container_of(work, struct sroce_qp, schedule.work));
}

static void input_worker(struct sroce_bh_work *work)
{
	sroce_runner_run(
		container_of(work, struct sroce_qp, schedule.input_work));
}

static void fault_worker(struct work_struct *work)
{
	sroce_runner_resolve_fault(
		container_of(work, struct sroce_qp, schedule.fault_work));
}

void sroce_schedule_at(struct sroce_qp *qp, u64 when)
{
	hrtimer_start(&qp->schedule.timer, when, HRTIMER_MODE_ABS_SOFT);
}

void sroce_schedule_soon(struct sroce_qp *qp)
{
	queue_work(workers, &qp->schedule.work);
}

void sroce_schedule_after_input(struct sroce_qp *qp)
{
	sroce_bh_work_queue(&qp->schedule.input_work);
}

void sroce_schedule_fault(struct sroce_qp *qp)
{
	queue_work(fault_workers, &qp->schedule.fault_work);
}

void sroce_schedule_init(struct sroce_qp *qp)
{
	hrtimer_setup(&qp->schedule.timer, timer_fired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->schedule.work, worker);
	sroce_bh_work_init(&qp->schedule.input_work, input_worker);
	INIT_WORK(&qp->schedule.fault_work, fault_worker);
}

void sroce_schedule_stop(struct sroce_qp *qp)
{
	hrtimer_cancel(&qp->schedule.timer);
	cancel_work_sync(&qp->schedule.work);
	sroce_bh_work_disable(&qp->schedule.input_work);
	/* It holds a reference, so it must run. */
	flush_work(&qp->schedule.fault_work);
}

int sroce_workers_init(void)
{
	/* Storage traffic may be what frees memory. */
	workers = alloc_workqueue("sroce", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!workers)
		return -ENOMEM;
	/* Faults may need memory, so they must not hold those up. */
	fault_workers = alloc_workqueue("sroce_fault", WQ_UNBOUND, 0);
	if (fault_workers)
		return 0;
	destroy_workqueue(workers);
	return -ENOMEM;
}

void sroce_workers_exit(void)
{
	/* For the QPs that are still to be freed. */
	rcu_barrier();
	destroy_workqueue(fault_workers);
	destroy_workqueue(workers);
}
