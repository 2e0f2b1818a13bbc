/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The clock, and the contexts that bring a QP's runner back. The transport
 * reaches them only through here, so that tests can link in virtual ones.
 */
#ifndef SROCE_TRANSPORT_SCHEDULE_H
#define SROCE_TRANSPORT_SCHEDULE_H

#include <linux/hrtimer.h>

#include "../compat/bh_work.h"

struct sroce_qp;

struct sroce_schedule {
	struct hrtimer timer;
	struct work_struct work;
	struct sroce_bh_work input_work;
	struct work_struct fault_work;
};

int sroce_workers_init(void);
void sroce_workers_exit(void);

/* Monotonic nanoseconds, never 0. */
u64 sroce_now(void);

void sroce_schedule_init(struct sroce_qp *qp);
/* Nothing schedules the QP any more. Waits for what is running. */
void sroce_schedule_stop(struct sroce_qp *qp);

/* These lead to sroce_runner_timer(), _run() and _resolve_fault(). */
void sroce_schedule_at(struct sroce_qp *qp, u64 when);
void sroce_schedule_soon(struct sroce_qp *qp);
void sroce_schedule_fault(struct sroce_qp *qp);

/*
 * Leads to sroce_runner_run() in a softirq, once this CPU has taken in the
 * packets that are waiting for it. It may be called on a stopped QP.
 */
void sroce_schedule_after_input(struct sroce_qp *qp);

#endif
