/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of a connected QP's receiving half. Each group of fields names the
 * file in responder/ that writes it.
 */
#ifndef SROCE_QP_RESP_H
#define SROCE_QP_RESP_H

#include <sroce-abi.h>

#include "../../wire/extension.h"
#include "ooo_queue.h"

/*
 * A responder resource: a READ or an atomic whose response is being sent, or
 * may still be asked for again. An atomic write and a flush are answered like
 * an empty READ.
 *
 * The request took the PSNs from request_psn to request_end. A duplicate may
 * ask for any part of them, and replaces the range that is being sent:
 *
 *   request_psn <= first_psn <= next_psn <= end_psn <= request_end
 *   request_psn <= reached_psn <= request_end
 */
struct sroce_resp_res {
	u64 original; /* an atomic's result */
	u32 srqn;
	u32 request_psn;
	u32 request_end;
	u32 reached_psn; /* the furthest that next_psn was before a replay */
	u32 first_psn;
	struct sroce_sge source; /* starts at first_psn */
	u32 next_psn;
	u32 end_psn;
	u32 msn;
	u8 operation;
	u8 batch_kind; /* enum sroce_batch_kind */
	bool batched : 1; /* its packets may share a batch */
	bool padded : 1; /* and be padded, as its request was */
	bool joined : 1; /* and one of them has followed another into one */
	bool replayed : 1; /* a duplicate has replaced the range */
	bool start_replayed : 1; /* as it is when a batch is refused */
	bool partial : 1; /* it is such a copy as follows, and has no slot */
};

/*
 * A replay that stops short of its READ's end is sent from such a copy, before
 * all else, so that the READ's own slot goes on where it was.
 */
struct sroce_partial_replay {
	struct list_head list;
	struct sroce_resp_res res;
};

/*
 * The latest resources, oldest first. The indices run freely, and
 * end - count <= unsent <= end.
 */
struct sroce_resp_resources {
	struct sroce_resp_res *slots;
	u32 capacity; /* a power of two */
	u32 count;
	u32 end;
	u32 unsent; /* none before this one has packets left to send */
	struct list_head partials; /* the oldest first */
	u8 partial_count;
	bool replaying; /* the last READ request was a duplicate */

	/* The latest request is a READ, and only so many responses may leave. */
	bool metered;
	u32 metered_psn;
	u32 granted;
};

/* The oldest. */
static inline struct sroce_partial_replay *
sroce_partial_replay(const struct sroce_resp_resources *resources)
{
	return list_first_entry(&resources->partials,
				struct sroce_partial_replay, list);
}

static inline void
sroce_partial_replay_free(struct sroce_resp_resources *resources)
{
	struct sroce_partial_replay *oldest = sroce_partial_replay(resources);

	list_del(&oldest->list);
	kfree(oldest);
	resources->partial_count--;
}

/* What the next SACK says, besides the PSNs that are held. */
struct sroce_sack_state {
	bool due;
	bool polled;
	u16 duplicates;
	u32 serial;
	u32 seen_psn; /* after the highest that has come, while one is due */
	struct sroce_poll poll;
};

struct sroce_responder {
	/* sequence.c, and ack.c where it fails a request after the fact */
	struct sroce_ooo_queue ooo; /* requests */
	u32 epsn; /* the expected PSN */
	u32 msn;
	bool established; /* a request has come */
	bool rnr_nak_sent; /* for the ePSN */
	__be16 peer_port; /* the UDP source port of its requests */

	/* The message that is arriving: execute.c, until sequence.c ends it */
	u32 offset;
	struct sroce_sge target; /* of a WRITE */
	u32 srqn;
	u8 operation; /* SROCE_OP_UNSUPPORTED between two */

	/* ack.c */
	bool ack_due;
	u8 syndrome; /* of that ACK or NAK */
	bool failed; /* the QP ends once its NAK has left */
	u64 ack_held_until; /* of a duplicate; 0 if none is held */

	/* sack.c */
	struct sroce_sack_state sack;

	/* busy.c; respond.c ends the wait with each packet that it sends */
	u64 busy_since; /* it has owed the peer an answer; 0 if it owes none */
	u32 busy_nak_psn;
	bool busy_nak_due;

	/* resources.c; respond.c moves next_psn and unsent as it sends */
	struct sroce_resp_resources resources;
};

#endif
