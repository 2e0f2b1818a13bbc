/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds out whether a reliable QP's peer is sroce too. A HELLO goes before the
 * first request, after each of the first two ACKs, and with the first few
 * retransmissions, until there is a reply. No request waits for that.
 */
#ifndef SROCE_QP_HELLO_H
#define SROCE_QP_HELLO_H

#include "pass.h"

/* With 10% loss each way, all of them fail for two QPs in a million. */
#define SROCE_MAX_HELLOS 8
/* So many are sent even if nothing else is lost. */
#define SROCE_EAGER_HELLOS 3

/* The QP has been given its peer. */
void sroce_hello_start(struct sroce_qp *qp);
/* The QP that an skb for QP 0 is meant for, or 0 if it is no HELLO. */
u32 sroce_hello_find_qpn(struct sroce_link *link, struct sk_buff *skb);
void sroce_hello_receive(struct sroce_qp *qp, struct sroce_rx *rx,
			 const struct sroce_packet *pkt);

void sroce_hello_send(struct sroce_pass *pass);
void sroce_hello_send_reply(struct sroce_pass *pass);

/* The last may have been lost. */
static inline void sroce_hello_again(struct sroce_peer *peer)
{
	peer->hello_due = peer->hellos_left;
}

/* Its reply would have come before this ACK. */
static inline void sroce_hello_on_ack(struct sroce_peer *peer)
{
	if (unlikely(peer->hellos_left > SROCE_MAX_HELLOS - SROCE_EAGER_HELLOS))
		peer->hello_due = true;
}

/* A reply or a SACK has come. */
static inline void sroce_hello_answered(struct sroce_peer *peer)
{
	peer->sacks = true;
	peer->hello_due = false;
	peer->hellos_left = 0;
}

#endif
