/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A connected QP's sending half: requester.c turns work into packets, and
 * acks.c turns responses and timeouts into completions or retransmissions.
 */
#ifndef SROCE_TRANSPORT_REQUESTER_H
#define SROCE_TRANSPORT_REQUESTER_H

#include <rdma/ib_verbs.h>

#include "../net/rx.h"

/*
 * Nothing slows a READ's responses down, so a long READ is asked for in pieces
 * of this many packets, as the window allows. Each is a READ to the peer.
 */
#define SROCE_READ_PIECE 256

/* In packets. Every smallest window holds a packet that asks for an ACK. */
#define SROCE_MIN_WINDOW 16
#define SROCE_MAX_WINDOW 512

struct sroce_pass;
struct sroce_qp;
struct sroce_work;

struct sroce_requester {
	/* acked <= next <= sent <= assigned */
	u32 acked; /* the oldest PSN that is not acknowledged */
	u32 next; /* to be sent, perhaps again */
	u32 sent; /* the first that has never been sent */
	u32 assigned; /* the first that no work has been given */

	u32 window; /* packets that may be unacknowledged */
	u32 window_credit; /* acknowledged packets towards its growth */
	u8 reads; /* requests between acked and next */
	u8 retries_left;
	u8 rnr_retries_left;
	bool rewound; /* since acked last moved */
	bool rnr_waiting;
	bool restart_timer;
	ktime_t deadline; /* of that wait, or for a response; 0 for none */
};

void sroce_requester_start(struct sroce_qp *qp, u32 psn);
void sroce_requester_send(struct sroce_pass *pass);

/* Executes work that only changes a key, and returns its status. */
enum ib_wc_status sroce_local_execute(struct sroce_pass *pass,
				      struct sroce_work *work);
bool sroce_local_invalidate(struct sroce_pass *pass, u32 key, bool remote);

void sroce_acks_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			const struct sroce_packet *pkt);
void sroce_acks_expire(struct sroce_qp *qp, ktime_t now);
/* When sroce_acks_expire() must be called next; 0 for never. */
ktime_t sroce_acks_deadline(struct sroce_qp *qp);

#endif
