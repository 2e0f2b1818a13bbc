/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The transport's own schedule.c, under the names of rename_schedule.h. */
#ifndef SROCE_VNET_REAL_SCHEDULE_H
#define SROCE_VNET_REAL_SCHEDULE_H

#include "transport/qp/schedule.h"

extern typeof(sroce_schedule_init) real_schedule_init;
extern typeof(sroce_schedule_stop) real_schedule_stop;
extern typeof(sroce_schedule_at) real_schedule_at;
extern typeof(sroce_schedule_soon) real_schedule_soon;
extern typeof(sroce_schedule_in_softirq) real_schedule_in_softirq;

#endif
