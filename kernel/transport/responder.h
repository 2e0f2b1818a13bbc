/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A reliable QP's receiving half: responder.c executes requests in order, and
 * replies.c sends what they are owed.
 */
#ifndef SROCE_TRANSPORT_RESPONDER_H
#define SROCE_TRANSPORT_RESPONDER_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

#include "../net/rx.h"

struct sroce_pass;
struct sroce_qp;

/* A READ that is being answered, or that the peer may still ask for again. */
struct sroce_reply {
	u32 request_psn; /* as first requested */
	u32 request_end;
	/* As last requested. */
	struct sroce_sge source;
	u32 first_psn;
	u32 next_psn;
	u32 end_psn;
	u32 msn;
	bool batched;
	bool replayed;
};

/* The last few READs, oldest first. Indices run freely. */
struct sroce_replies {
	struct sroce_reply *slots;
	u32 capacity; /* a power of two */
	u32 count; /* of slots in use */
	u32 end;
	u32 unsent; /* none before this one has packets left to send */
	bool replaying; /* the last READ request was a duplicate */
};

struct sroce_responder {
	u32 expected; /* PSN */
	u32 msn;
	bool established; /* a request has come */

	/* The message that is arriving; SROCE_OP_UNSUPPORTED between two. */
	u8 operation;
	u32 offset;
	struct sroce_sge target; /* of a WRITE */

	bool ack_due;
	u8 syndrome; /* of that ACK or NAK */
	bool gap_reported; /* a NAK has named the expected PSN */
	bool failed; /* the QP ends once its NAK has left */
	struct sroce_replies replies;
};

void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt);

/* Returns false if the peer has more READs open than it is allowed. */
bool sroce_replies_add(struct sroce_qp *qp, const struct sroce_sge *source,
		       u32 psn, bool checksummed);
void sroce_replies_replay(struct sroce_qp *qp, const struct sroce_sge *source,
			  u32 psn);
void sroce_replies_send(struct sroce_pass *pass);

#endif
