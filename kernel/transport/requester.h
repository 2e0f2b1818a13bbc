/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A connected QP's sending half: requester.c turns work into packets, acks.c
 * turns responses into completions, and recovery.c deals with what is missing.
 */
#ifndef SROCE_TRANSPORT_REQUESTER_H
#define SROCE_TRANSPORT_REQUESTER_H

#include <rdma/ib_verbs.h>

#include "../limits.h"
#include "early.h"

struct sroce_pass;
struct sroce_qp;
struct sroce_work;

struct sroce_requester {
	/* acked <= peer_has <= sent */
	u32 acked; /* the oldest PSN that is not settled */
	u32 peer_has; /* the first that the peer is not known to have executed */
	u32 sent; /* the first that has never been sent */
	u32 in_flight; /* the bytes from acked to sent, headers included */
	struct sroce_early early; /* responses */

	/*
	 * Where each request that awaits its response ends. A READ longer than
	 * the window is several, and a repair must keep to the same bounds.
	 */
	u32 *read_ends;
	u8 oldest_read;
	u8 reads;
	u8 read_mask; /* the ring has room for attr.max_reads_out */

	/* A fatal NAK, which may come before the responses that it follows. */
	u8 refusal; /* its status; 0 for none */
	u32 refused_psn;

	bool peer_lacks; /* a NAK has named peer_has */
	bool detour; /* the next PSN may not take the shortcut of same_host.h */
};

static inline u32 sroce_requester_read_end(const struct sroce_requester *req,
					   u32 nth)
{
	return req->read_ends[(req->oldest_read + nth) & req->read_mask];
}

void sroce_requester_start(struct sroce_qp *qp, u32 psn);
void sroce_requester_send(struct sroce_pass *pass);

/* These two are about req.acked, which has been sent. */
bool sroce_requester_awaits_answer(struct sroce_qp *qp);
/* How many PSNs from there on one resent packet would bring in. */
u32 sroce_requester_missing(struct sroce_qp *qp);

/* Executes work that only changes a key, and returns its status. */
enum ib_wc_status sroce_local_execute(struct sroce_pass *pass,
				      struct sroce_work *work);
bool sroce_local_invalidate(struct sroce_pass *pass, u32 key, bool remote);

void sroce_acks_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			const struct sroce_packet *pkt);

#endif
