// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A high-resolution timer for each QP, and workers for all. */

#include "../../compat/compat.h"
#include "schedule.h"

static struct workqueue_struct *kernel_workers, *user_workers, *fault_workers;

static enum hrtimer_restart qp_timer_fn(struct hrtimer *timer)
{
	struct sroce_schedule *schedule =
		container_of(timer, struct sroce_schedule, timer);

	schedule->ops->timer(schedule);
	return HRTIMER_NORESTART;
}

static void qp_work_fn(struct work_struct *work)
{
	struct sroce_schedule *schedule =
		container_of(work, struct sroce_schedule, work);

	schedule->ops->run(schedule);
}

static void qp_bh_work_fn(struct sroce_bh_work *work)
{
	struct sroce_schedule *schedule =
		container_of(work, struct sroce_schedule, bh_work);

	schedule->ops->run(schedule);
}

static void qp_fault_work_fn(struct work_struct *work)
{
	struct sroce_schedule *schedule =
		container_of(work, struct sroce_schedule, fault_work);

	schedule->ops->fault(schedule);
}

void sroce_schedule_at(struct sroce_schedule *schedule, u64 when)
{
	hrtimer_start(&schedule->timer, when, HRTIMER_MODE_ABS_SOFT);
}

void sroce_schedule_soon(struct sroce_schedule *schedule)
{
	queue_work(schedule->workers, &schedule->work);
}

void sroce_schedule_in_softirq(struct sroce_schedule *schedule)
{
	sroce_bh_work_queue(&schedule->bh_work);
}

void sroce_schedule_fault(struct sroce_schedule *schedule)
{
	queue_work(fault_workers, &schedule->fault_work);
}

void sroce_schedule_init(struct sroce_schedule *schedule,
			 const struct sroce_schedule_ops *ops, bool user)
{
	schedule->workers = user ? user_workers : kernel_workers;
	schedule->ops = ops;
	hrtimer_setup(&schedule->timer, qp_timer_fn, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&schedule->work, qp_work_fn);
	sroce_bh_work_init(&schedule->bh_work, qp_bh_work_fn);
	INIT_WORK(&schedule->fault_work, qp_fault_work_fn);
}

void sroce_schedule_stop(struct sroce_schedule *schedule)
{
	hrtimer_cancel(&schedule->timer);
	cancel_work_sync(&schedule->work);
	sroce_bh_work_disable(&schedule->bh_work);
	/* It holds a reference, so it must run. */
	flush_work(&schedule->fault_work);
}

int sroce_workers_init(void)
{
	/* Storage traffic may be what frees memory. */
	kernel_workers =
		alloc_workqueue("sroce", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!kernel_workers)
		return -ENOMEM;
	/*
	 * No cgroup pays for a worker. With one for each CPU, all the QPs of all
	 * processes together weigh no more there than one busy thread.
	 */
	user_workers =
		alloc_workqueue("sroce_user", WQ_UNBOUND,
				min_t(int, num_online_cpus(), WQ_MAX_ACTIVE));
	if (!user_workers)
		goto destroy_kernel_workers;
	/* Faults may need memory, so they must not hold those up. */
	fault_workers = alloc_workqueue("sroce_fault", WQ_UNBOUND, 0);
	if (!fault_workers)
		goto destroy_user_workers;
	return 0;

destroy_user_workers:
	destroy_workqueue(user_workers);
destroy_kernel_workers:
	destroy_workqueue(kernel_workers);
	return -ENOMEM;
}

void sroce_workers_exit(void)
{
	/* For the QPs that are still to be freed. */
	rcu_barrier();
	destroy_workqueue(fault_workers);
	destroy_workqueue(user_workers);
	destroy_workqueue(kernel_workers);
}
