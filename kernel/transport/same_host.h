/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A shortcut between two connected QPs of one device: the requester locks its
 * peer, and has it execute a request with one copy from region to region.
 *
 * Only what succeeds goes this way. A request that would be refused or has to
 * wait is sent as a packet instead, so errors take their usual course.
 */
#ifndef SROCE_TRANSPORT_SAME_HOST_H
#define SROCE_TRANSPORT_SAME_HOST_H

#include "runner.h"

/* The requester, as its peer's pass sees it. Its cursor is at its list. */
struct sroce_visitor {
	struct sroce_pass *pass;
	const u8 *inline_data; /* stands in for the list */
	enum sroce_crc_engine engine;
};

enum sroce_shortcut {
	SROCE_SHORTCUT_TAKEN, /* for some or all of the work */
	SROCE_SHORTCUT_LATER, /* the runner will come back */
	SROCE_SHORTCUT_CLOSED, /* the next PSN has to go as a packet */
};

/* Whether the shortcut is there for such work. */
bool sroce_same_host_suits(struct sroce_qp *qp, struct sroce_work *work);
enum sroce_shortcut sroce_same_host_send(struct sroce_pass *pass,
					 struct sroce_work *work);

#endif
