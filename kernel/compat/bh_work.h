/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Work that runs in a softirq, and can be refused for good. */
#ifndef SROCE_COMPAT_BH_WORK_H
#define SROCE_COMPAT_BH_WORK_H

#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/workqueue.h>

#include "sroce-probes.h"

#if defined(SROCE_HAVE_SYSTEM_BH_WQ) && defined(SROCE_HAVE_DISABLE_WORK)
#define sroce_bh_work work_struct
#define sroce_bh_work_init INIT_WORK
#define sroce_bh_work_queue(work) queue_work(system_bh_wq, work)
#define sroce_bh_work_disable disable_work_sync
#else
#define sroce_bh_work tasklet_struct
#define sroce_bh_work_init tasklet_setup
#define sroce_bh_work_queue tasklet_schedule

/* A tasklet that seems scheduled cannot be scheduled again. */
static inline void sroce_bh_work_disable(struct tasklet_struct *tasklet)
{
	while (test_and_set_bit(TASKLET_STATE_SCHED, &tasklet->state))
		usleep_range(10, 100);
	tasklet_unlock_wait(tasklet);
}
#endif

#endif
