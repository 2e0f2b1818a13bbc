/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Runs of like packets. One packet has taken the general path, with all of its
 * checks and decisions. Those that follow it in its batch with nothing new to
 * decide are then built or placed in one loop. A run stops at anything unusual,
 * and leaves that packet to the general path again.
 */
#ifndef SROCE_QP_RUN_H
#define SROCE_QP_RUN_H

#include "pass.h"

/*
 * @pkt is a MIDDLE that has just been finished. Sends at most @max more from the
 * cursor, and returns how many. A PSN that @ack_interval divides asks for an
 * ACK; that is a power of two, or 0 for none.
 */
u32 sroce_run_send_middles(struct sroce_pass *pass,
			   const struct sroce_packet *pkt, u32 max,
			   u32 ack_interval);

/*
 * @pkt has just been placed. These place the packets that go on from it, and
 * return how many. They raise pkt->ack_request if one of those has it.
 */
/* At most @max, and none that ends an element of the cursor's list. */
u32 sroce_run_place_middles(struct sroce_pass *pass, struct sroce_rx *rx,
			    struct sroce_packet *pkt, u32 max);
/* Whole WRITEs, without immediate data. */
u32 sroce_run_place_writes(struct sroce_pass *pass, struct sroce_rx *rx,
			   struct sroce_packet *pkt);

#endif
