/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Kbuild compiles the transport's schedule.c with these names, so that
 * clock_seam.c can offer the usual ones and choose between the two.
 */

#define sroce_schedule_init real_schedule_init
#define sroce_schedule_stop real_schedule_stop
#define sroce_schedule_at real_schedule_at
#define sroce_schedule_soon real_schedule_soon
#define sroce_schedule_in_softirq real_schedule_in_softirq
#define sroce_schedule_fault real_schedule_fault
