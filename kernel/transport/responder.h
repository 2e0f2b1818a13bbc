/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A connected QP's receiving half: responder.c keeps requests in order,
 * execute.c carries them out, and replies.c sends what they are owed.
 */
#ifndef SROCE_TRANSPORT_RESPONDER_H
#define SROCE_TRANSPORT_RESPONDER_H

#include <rdma/ib_verbs.h>
#include <sroce-abi.h>

#include "early.h"

struct sroce_pass;
struct sroce_qp;

enum sroce_verdict {
	SROCE_DONE,
	SROCE_NOT_READY,
	SROCE_INVALID_REQUEST,
	SROCE_ACCESS_DENIED,
	SROCE_RECEIVE_TOO_SHORT,
	SROCE_RECEIVE_NOT_WRITABLE,
	SROCE_RECEIVE_MALFORMED,
};

/*
 * A response that is being sent, or that the peer may still ask for again. An
 * atomic write and a flush are answered like an empty READ.
 */
struct sroce_reply {
	u64 original; /* an atomic's result */
	u32 srqn;
	u32 request_psn; /* as first requested */
	u32 request_end;
	u32 reached_psn; /* the furthest that next_psn was before a replay */
	/* As last requested. */
	u32 first_psn;
	struct sroce_sge source;
	u32 next_psn;
	u32 end_psn;
	u32 msn;
	u8 operation;
	bool batched;
	bool replayed;
	bool start_replayed; /* as it is when all of a batch is refused */
};

/* The last few, oldest first. Indices run freely. */
struct sroce_replies {
	struct sroce_reply *slots;
	u32 capacity; /* a power of two */
	u32 count; /* of slots in use */
	u32 end;
	u32 unsent; /* none before this one has packets left to send */
	bool replaying; /* the last READ request was a duplicate */
	/* The middle of a READ, asked for again. It goes before all else. */
	struct sroce_reply patch;
};

struct sroce_responder {
	u32 expected; /* PSN */
	u32 msn;

	/* The message that is arriving. */
	struct sroce_sge target; /* of a WRITE */
	u32 offset;
	u32 srqn;
	u8 operation; /* SROCE_OP_UNSUPPORTED between two */

	bool established; /* a request has come */
	bool ack_due;
	u8 syndrome; /* of that ACK or NAK */
	bool not_ready; /* an RNR NAK has named the expected PSN */
	bool failed; /* the QP ends once its NAK has left */
	__be16 peer_port; /* the UDP source port of its requests */
	u64 ack_held_until; /* of a duplicate; 0 if none is held */
	struct sroce_early early;
	struct sroce_replies replies;
};

void sroce_responder_receive(struct sroce_pass *pass, struct sroce_rx *rx,
			     const struct sroce_packet *pkt);

/* After all that has come is taken in: decides what is now due. */
void sroce_responder_review(struct sroce_qp *qp);

/* A visitor's request, which takes @psns. Returns false unless it succeeds. */
bool sroce_responder_serve(struct sroce_pass *pass,
			   const struct sroce_packet *pkt, u32 psns);

/* For a request that is next in order. With no @rx, it is the visitor's. */
enum sroce_verdict sroce_execute(struct sroce_pass *pass, struct sroce_rx *rx,
				 const struct sroce_packet *pkt);

static inline struct sroce_sge
sroce_remote_range(const struct sroce_packet *pkt)
{
	return (struct sroce_sge){
		.addr = pkt->addr,
		.length = pkt->length,
		.lkey = pkt->rkey,
	};
}

/* Returns false if the peer has more requests open than it is allowed. */
bool sroce_replies_make_room(struct sroce_qp *qp);
struct sroce_reply *sroce_replies_add(struct sroce_qp *qp,
				      const struct sroce_packet *pkt,
				      bool checksummed);
void sroce_replies_replay(struct sroce_qp *qp, const struct sroce_packet *pkt,
			  u32 psn);
/* Whether the request before @psn, the expected one, was answered from here. */
bool sroce_replies_end_at(const struct sroce_replies *replies, u32 psn);
/* Moves them to @slots if that is larger. Returns the array to be freed. */
struct sroce_reply *sroce_replies_grow(struct sroce_replies *replies,
				       struct sroce_reply *slots, u32 capacity);
void sroce_replies_send(struct sroce_pass *pass);

#endif
