/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Takes WQEs from a QP's send ring, checks them, and completes them. */
#ifndef SROCE_TRANSPORT_SEND_QUEUE_H
#define SROCE_TRANSPORT_SEND_QUEUE_H

#include "../cc/rate.h"
#include "cq.h"

struct sroce_pass;
struct sroce_qp;

enum sroce_verb_kind {
	SROCE_VERB_MESSAGE, /* a SEND or a WRITE */
	SROCE_VERB_LOCAL, /* it changes a key, and takes no PSN */
	/* From here on, each needs its own response. */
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

/* The private copy of a WQE, and its progress. */
struct sroce_work {
	const struct sroce_verb *verb;
	u32 length;
	u32 first_psn;
	u32 end_psn;
	u8 status; /* enum ib_wc_status: it fails with this when oldest */
	bool done; /* local work has been executed */
	u64 wqe[];
};

struct sroce_send_queue {
	struct sroce_ring ring;
	void *work; /* a struct sroce_work for each slot */
	u32 oldest; /* not completed; the ring's tail */
	u32 next; /* to be sent */
	u32 fetched; /* the first that has not been copied */
	u32 max_sge;
	u32 max_inline;
	bool signal_all;
	struct sroce_cq *cq;
	spinlock_t post_lock; /* serialises kernel producers */
};

static inline struct sroce_send_wqe *sroce_work_wqe(struct sroce_work *work)
{
	return (struct sroce_send_wqe *)work->wqe;
}

static inline struct sroce_work *sroce_sq_work(struct sroce_send_queue *sq,
					       u32 index)
{
	return sq->work + (index & (sq->ring.slots - 1)) *
				  (sizeof(struct sroce_work) + sq->ring.stride);
}

static inline bool sroce_work_is_answered(const struct sroce_work *work)
{
	return work->verb->kind >= SROCE_VERB_READ;
}

/* What its PSNs from @from to @to put on the wire, more or less. */
static inline u32 sroce_work_bytes(const struct sroce_work *work, u32 from,
				   u32 to, u32 mtu_shift)
{
	return min((to - work->first_psn) << mtu_shift, work->length) -
	       min((from - work->first_psn) << mtu_shift, work->length) +
	       (to - from) * SROCE_PACKET_OVERHEAD;
}

static inline bool sroce_sq_is_drained(const struct sroce_send_queue *sq)
{
	return sq->oldest == sq->fetched;
}

/* Whether the ring holds a WQE that has not been copied. */
static inline bool sroce_sq_pending(const struct sroce_send_queue *sq)
{
	return sroce_ring_filled(&sq->ring, sq->oldest) >
	       sq->fetched - sq->oldest;
}

/* Raises @cap to what the queue can really take. */
int sroce_sq_init(struct sroce_send_queue *sq, struct ib_qp_cap *cap);
void sroce_sq_destroy(struct sroce_send_queue *sq);
void sroce_sq_reset(struct sroce_send_queue *sq);

/* Copies and checks one more WQE. NULL if there is none. */
struct sroce_work *sroce_sq_fetch(struct sroce_pass *pass);
/* Completes the oldest work, and any local work behind it that is done. */
void sroce_sq_complete(struct sroce_qp *qp, enum ib_wc_status status);
void sroce_sq_flush(struct sroce_qp *qp);

#endif
