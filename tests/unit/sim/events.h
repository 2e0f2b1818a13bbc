/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What is still to happen, soonest first. */
#ifndef SIM_EVENTS_H
#define SIM_EVENTS_H

#include <linux/types.h>

enum event_kind {
	AT_SWITCH, /* a sender's next packet has left its NIC */
	ACK,
	CNP,
	TIMER,
};

struct event {
	u64 time; /* in picoseconds: at 100 Gb/s a packet takes 87.04 ns */
	u32 packets; /* that an ACK acknowledges, since the start */
	unsigned short flow;
	unsigned short kind;
};

void events_clear(void);
void events_add(struct event event);
/* There must be one. */
struct event events_take(void);

#endif
