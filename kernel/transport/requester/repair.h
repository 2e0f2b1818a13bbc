/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Selective retransmission, for a peer that sends SACKs: resends only what the
 * scoreboard finds overdue and missing.
 */
#ifndef SROCE_REQUESTER_REPAIR_H
#define SROCE_REQUESTER_REPAIR_H

#include "../qp/pass.h"

/* While the scoreboard is open, or a probe is due. Returns whether new packets may follow. */
bool sroce_repair_send(struct sroce_pass *pass);
/* Asks for a SACK that covers all that has been sent. */
void sroce_repair_send_poll(struct sroce_pass *pass);

#endif
