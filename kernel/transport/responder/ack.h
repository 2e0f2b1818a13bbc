/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Which ACK or NAK a responder owes. Nothing is sent from here: one packet after
 * the whole pass acknowledges all of its requests.
 */
#ifndef SROCE_RESPONDER_ACK_H
#define SROCE_RESPONDER_ACK_H

#include "../qp/qp.h"

/* The ePSN has moved past @pkt, so a NAK that is due turns into an ACK. */
static inline void sroce_ack_on_executed(struct sroce_responder *resp,
					 const struct sroce_packet *pkt)
{
	resp->syndrome = SROCE_ACK_NO_CREDITS;
	/* A response acknowledges all that came before. */
	if (pkt->info.traits & SROCE_IS_RD_ATOMIC) {
		resp->ack_due = false;
		resp->ack_held_until = 0;
	} else {
		resp->ack_due |= pkt->info.traits & SROCE_LAST ||
				 pkt->ack_request;
	}
}

static inline void sroce_ack_queue(struct sroce_responder *resp, u8 syndrome)
{
	resp->ack_due = true;
	resp->syndrome = syndrome;
}

/* It has been sent, or the requester knows without it. */
static inline void sroce_ack_done(struct sroce_responder *resp)
{
	resp->ack_due = false;
}

void sroce_ack_queue_fatal(struct sroce_responder *resp, u8 syndrome);
/* Fails the READ @res at @psn, although later requests have been executed. */
void sroce_ack_fail_read(struct sroce_responder *resp,
			 const struct sroce_resp_res *res, u32 psn);
void sroce_ack_on_duplicate(struct sroce_responder *resp);
/* A duplicate READ or atomic is going to be answered. */
void sroce_ack_on_replay(struct sroce_responder *resp);
/* Queues the ACK that is held, if its time has come. */
void sroce_ack_release_held(struct sroce_responder *resp);

/* Sets the PSN, the MSN and the syndrome of the one that is due. */
void sroce_ack_describe(const struct sroce_responder *resp,
			struct sroce_packet *ack);

#endif
