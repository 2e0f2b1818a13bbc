/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The state of the send and receive queues, which sq.c and rq.c write. */
#ifndef SROCE_QP_QUEUES_H
#define SROCE_QP_QUEUES_H

#include "../../cc/rate.h"
#include "../../mem/id_table.h"
#include "cq.h"

enum sroce_verb_kind {
	SROCE_VERB_MESSAGE, /* a SEND or a WRITE */
	SROCE_VERB_LOCAL, /* it changes a key, and takes no PSN */
	/* Each of these three needs its own response. */
	SROCE_VERB_READ,
	SROCE_VERB_ATOMIC, /* which returns the old value */
	SROCE_VERB_CONFIRMED, /* an atomic write or a flush */
};

/* What a work request's opcode asks for. */
struct sroce_verb {
	u8 kind; /* enum sroce_verb_kind */
	u8 wc_opcode;
	u8 packet_opcodes[4]; /* by sroce_place() */
	u8 services; /* SROCE_ON() each that has it */
	bool consumes_receive;
};

#define SROCE_ON(service) BIT((service) >> 5)

/* The private copy of a send WQE, and its progress. */
struct sroce_swqe {
	const struct sroce_verb *verb;
	u32 length;
	u32 first_psn;
	u32 end_psn;
	u8 status; /* enum ib_wc_status: it fails with this when oldest */
	bool done; /* a local operation has been executed */
	u64 wqe[];
};

struct sroce_send_queue {
	struct sroce_ring ring;
	void *swqes; /* a struct sroce_swqe for each slot */
	/* The requester moves these three too. */
	u32 oldest; /* not completed; the ring's tail */
	u32 next; /* to be sent */
	u32 fetched; /* the first that has not been copied */
	u16 max_sge;
	u16 max_inline;
	bool signal_all;
	spinlock_t post_lock; /* serialises kernel producers */
	struct sroce_cq *cq;
};

static inline struct sroce_send_wqe *sroce_swqe_wqe(struct sroce_swqe *swqe)
{
	return (struct sroce_send_wqe *)swqe->wqe;
}

static inline struct sroce_swqe *sroce_sq_swqe(struct sroce_send_queue *sq,
					       u32 index)
{
	return sq->swqes +
	       (index & (sq->ring.slots - 1)) *
		       (sizeof(struct sroce_swqe) + sq->ring.stride);
}

static inline struct sroce_swqe *sroce_sq_oldest(struct sroce_send_queue *sq)
{
	return sroce_sq_swqe(sq, sq->oldest);
}

static inline bool sroce_swqe_is_rd_atomic(const struct sroce_swqe *swqe)
{
	return swqe->verb->kind != SROCE_VERB_MESSAGE &&
	       swqe->verb->kind != SROCE_VERB_LOCAL;
}

/* What its PSNs from @from to @to put on the wire, more or less. */
static inline u32 sroce_swqe_bytes(const struct sroce_swqe *swqe, u32 from,
				   u32 to, u32 mtu_shift)
{
	return min((to - swqe->first_psn) << mtu_shift, swqe->length) -
	       min((from - swqe->first_psn) << mtu_shift, swqe->length) +
	       (to - from) * SROCE_PACKET_OVERHEAD;
}

static inline bool sroce_sq_is_drained(const struct sroce_send_queue *sq)
{
	return sq->oldest == sq->fetched;
}

/* How many WQEs in the ring have not been copied. */
static inline u32 sroce_sq_pending(const struct sroce_send_queue *sq)
{
	u32 filled = sroce_ring_filled(&sq->ring, sq->oldest);

	return filled - min(filled, sq->fetched - sq->oldest);
}

struct sroce_recv_queue {
	struct sroce_ring ring;
	u32 tail;
	u32 max_sge;
	spinlock_t post_lock; /* serialises kernel producers */
};

struct sroce_srq {
	struct ib_srq ibsrq;
	struct sroce_id id; /* only XRC's are in the table */
	spinlock_t lock; /* serialises consumers, and guards the limit */
	struct sroce_recv_queue rq;
	u32 limit;
};

static inline struct sroce_srq *to_sroce_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct sroce_srq, ibsrq);
}

/* The private copy of the WQE that the next message goes to. */
struct sroce_receive {
	/* An XRC target's three are good only for the pass that selects them. */
	struct sroce_srq *srq;
	struct sroce_cq *cq;
	const struct ib_pd *pd;

	bool has_own_queue; /* and so no SRQ */
	bool held;
	bool malformed;
	bool last_announced; /* the failed QP takes no more from its SRQ */
	u32 capacity; /* in bytes, up to the longest message */
	struct sroce_recv_wqe *wqe;
};

#endif
