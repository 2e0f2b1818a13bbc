/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The contexts that bring a QP's runner back. The transport reaches them only
 * through here, so that tests can link in virtual ones.
 */
#ifndef SROCE_QP_SCHEDULE_H
#define SROCE_QP_SCHEDULE_H

#include <linux/hrtimer.h>

#include "../../compat/bh_work.h"

struct sroce_schedule;

struct sroce_schedule_ops {
	void (*timer)(struct sroce_schedule *schedule); /* in a softirq */
	void (*run)(struct sroce_schedule *schedule);
	void (*fault)(struct sroce_schedule *schedule); /* it may sleep */
};

struct sroce_schedule {
	const struct sroce_schedule_ops *ops;
	struct workqueue_struct *workers;
	struct hrtimer timer;
	struct work_struct work;
	struct sroce_bh_work bh_work;
	struct work_struct fault_work;
};

int sroce_workers_init(void);
void sroce_workers_exit(void);

void sroce_schedule_init(struct sroce_schedule *schedule,
			 const struct sroce_schedule_ops *ops, bool user);
/* Nothing schedules the QP any more. Waits for what is running. */
void sroce_schedule_stop(struct sroce_schedule *schedule);

/* These lead to timer(), run() and fault(), the last two in a worker. */
void sroce_schedule_at(struct sroce_schedule *schedule, u64 when);
void sroce_schedule_soon(struct sroce_schedule *schedule);
void sroce_schedule_fault(struct sroce_schedule *schedule);

/*
 * Leads to run() in a softirq, once this CPU has taken in the packets that are
 * waiting for it. It may be called in any context, and on a stopped QP.
 */
void sroce_schedule_in_softirq(struct sroce_schedule *schedule);

#endif
