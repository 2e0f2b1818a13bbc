// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ring is read here and in sq.h alone. Only the copy of a WQE is believed. */

#include <linux/nospec.h>

#include "../../compat/compat.h"
#include "../../limits.h"
#include "../../mem/alloc.h"
#include "copy.h"
#include "event.h"
#include "sq.h"

#define RELIABLE (SROCE_ON(SROCE_SERVICE_RC) | SROCE_ON(SROCE_SERVICE_XRC))
#define CONNECTED (RELIABLE | SROCE_ON(SROCE_SERVICE_UC))
#define ANY (CONNECTED | SROCE_ON(SROCE_SERVICE_UD))

#define MESSAGE(where, wc, opcodes, receive)   \
	{                                      \
		.kind = SROCE_VERB_MESSAGE,    \
		.services = (where),           \
		.wc_opcode = IB_WC_##wc,       \
		.packet_opcodes = opcodes,     \
		.consumes_receive = (receive), \
	}
#define RD_ATOMIC(how, wc, opcode)                            \
	{                                                     \
		.kind = SROCE_VERB_##how,                     \
		.services = RELIABLE,                         \
		.wc_opcode = IB_WC_##wc,                      \
		.packet_opcodes[SROCE_ONLY] = SROCE_##opcode, \
	}
#define LOCAL(wc)                   \
	{ .kind = SROCE_VERB_LOCAL, \
	  .services = CONNECTED,    \
	  .wc_opcode = IB_WC_##wc }

static const struct sroce_verb verbs[] = {
	[IB_WR_RDMA_WRITE] = MESSAGE(CONNECTED, RDMA_WRITE,
				     SROCE_OPCODE_SEQUENCE(WRITE, LAST, ONLY),
				     false),
	[IB_WR_RDMA_WRITE_WITH_IMM] =
		MESSAGE(CONNECTED, RDMA_WRITE,
			SROCE_OPCODE_SEQUENCE(WRITE, LAST_IMM, ONLY_IMM), true),
	[IB_WR_SEND] = MESSAGE(ANY, SEND,
			       SROCE_OPCODE_SEQUENCE(SEND, LAST, ONLY), true),
	[IB_WR_SEND_WITH_IMM] =
		MESSAGE(ANY, SEND,
			SROCE_OPCODE_SEQUENCE(SEND, LAST_IMM, ONLY_IMM), true),
	[IB_WR_SEND_WITH_INV] =
		MESSAGE(RELIABLE, SEND,
			SROCE_OPCODE_SEQUENCE(SEND, LAST_INV, ONLY_INV), true),
	[IB_WR_RDMA_READ] = RD_ATOMIC(READ, RDMA_READ, READ_REQUEST),
	[IB_WR_RDMA_READ_WITH_INV] = RD_ATOMIC(READ, RDMA_READ, READ_REQUEST),
	[IB_WR_ATOMIC_CMP_AND_SWP] = RD_ATOMIC(ATOMIC, COMP_SWAP, COMPARE_SWAP),
	[IB_WR_ATOMIC_FETCH_AND_ADD] = RD_ATOMIC(ATOMIC, FETCH_ADD, FETCH_ADD),
	[IB_WR_ATOMIC_WRITE] = RD_ATOMIC(CONFIRMED, ATOMIC_WRITE, ATOMIC_WRITE),
	[IB_WR_FLUSH] = RD_ATOMIC(CONFIRMED, FLUSH, FLUSH),
	[IB_WR_LOCAL_INV] = LOCAL(LOCAL_INV),
	[IB_WR_BIND_MW] = LOCAL(BIND_MW),
	[IB_WR_REG_MR] = LOCAL(REG_MR),
};

static const struct sroce_verb unsupported_verb;

#define KNOWN_FLAGS                                                      \
	(SROCE_SEND_FENCE | SROCE_SEND_SIGNALED | SROCE_SEND_SOLICITED | \
	 SROCE_SEND_INLINE)

int sroce_sq_init(struct sroce_send_queue *sq, struct ib_qp_cap *cap)
{
	u32 tail_len = max_t(u32, cap->max_send_sge * sizeof(struct sroce_sge),
			     cap->max_inline_data);
	int err;

	/* Whole cache lines, so that neighbours are not written together. */
	tail_len = round_up(max(tail_len, 1U), 64);
	err = sroce_ring_init(&sq->ring, cap->max_send_wr,
			      sizeof(struct sroce_send_wqe) + tail_len);
	if (err)
		return err;
	sq->swqes = sroce_alloc_array(
		sq->ring.slots, sizeof(struct sroce_swqe) + sq->ring.stride);
	if (!sq->swqes)
		return -ENOMEM;

	spin_lock_init(&sq->post_lock);
	sq->max_sge = tail_len / sizeof(struct sroce_sge);
	sq->max_inline = tail_len;
	cap->max_send_wr = sq->ring.slots;
	cap->max_send_sge = sq->max_sge;
	cap->max_inline_data = sq->max_inline;
	return 0;
}

static_assert(SROCE_MAX_INLINE / sizeof(struct sroce_sge) == SROCE_MAX_SGE);

void sroce_sq_destroy(struct sroce_send_queue *sq)
{
	kvfree(sq->swqes);
	sroce_ring_destroy(&sq->ring);
}

void sroce_sq_reset(struct sroce_send_queue *sq)
{
	sq->oldest = sroce_ring_discard(&sq->ring);
	sq->next = sq->oldest;
	sq->fetched = sq->oldest;
}

static struct sroce_swqe *copy_wqe_header(struct sroce_send_queue *sq,
					  const struct sroce_send_wqe *shared)
{
	struct sroce_swqe *swqe = sroce_sq_swqe(sq, sq->fetched++);
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	memcpy(wqe, shared, sizeof(*wqe));
	/* From here on the compiler must read the copy. */
	barrier();
	swqe->verb = &unsupported_verb;
	if (wqe->opcode < ARRAY_SIZE(verbs))
		swqe->verb = &verbs[array_index_nospec(wqe->opcode,
						       ARRAY_SIZE(verbs))];
	swqe->length = 0;
	swqe->done = false;
	return swqe;
}

static enum ib_wc_status copy_inline_data(struct sroce_send_queue *sq,
					  struct sroce_swqe *swqe,
					  const struct sroce_send_wqe *shared)
{
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	if (wqe->count > sq->max_inline ||
	    swqe->verb->kind != SROCE_VERB_MESSAGE)
		return IB_WC_LOC_QP_OP_ERR;
	memcpy(wqe->sge, shared->sge, wqe->count);
	swqe->length = wqe->count;
	return IB_WC_SUCCESS;
}

/* The whole list is checked first, so that a bad one moves no byte at all. */
static enum ib_wc_status copy_gather_list(struct sroce_pass *pass,
					  struct sroce_swqe *swqe,
					  const struct sroce_send_wqe *shared)
{
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	bool atomic = swqe->verb->kind == SROCE_VERB_ATOMIC;
	u64 length;

	if (wqe->count > pass->qp->sq.max_sge)
		return IB_WC_LOC_QP_OP_ERR;
	length = sroce_copy_list(wqe->sge, shared->sge, wqe->count);
	if (length > SROCE_MAX_MESSAGE || (atomic && length < SROCE_ATOMIC_LEN))
		return IB_WC_LOC_LEN_ERR;
	sroce_cursor_seek(&pass->cursor, pass->qp->pd, wqe->sge, 0,
			  sroce_swqe_is_rd_atomic(swqe) ?
				  IB_ACCESS_LOCAL_WRITE :
				  SROCE_ACCESS_LOCAL_READ);
	if (!sroce_cursor_check(&pass->cursor, wqe->count))
		return IB_WC_LOC_PROT_ERR;
	swqe->length = atomic ? SROCE_ATOMIC_LEN : length;
	return IB_WC_SUCCESS;
}

struct sroce_swqe *sroce_sq_fetch(struct sroce_pass *pass)
{
	struct sroce_send_queue *sq = &pass->qp->sq;
	const struct sroce_send_wqe *shared, *wqe;
	struct sroce_swqe *swqe;

	lockdep_assert_held(&pass->qp->lock);
	if (pass->qp->state != IB_QPS_RTS)
		return NULL;
	if (!sroce_sq_pending(sq)) {
		pass->sq_drained = true;
		return NULL;
	}
	sroce_ring_set_flag(&sq->ring, SROCE_RING_WANTS_DOORBELL, false);

	shared = sroce_ring_entry(&sq->ring, sq->fetched);
	swqe = copy_wqe_header(sq, shared);
	wqe = sroce_swqe_wqe(swqe);
	if (!(swqe->verb->services & SROCE_ON(pass->qp->service)) ||
	    wqe->flags & ~KNOWN_FLAGS || wqe->reserved0)
		swqe->status = IB_WC_LOC_QP_OP_ERR;
	else if (swqe->verb->kind == SROCE_VERB_LOCAL ||
		 swqe->verb->kind == SROCE_VERB_CONFIRMED)
		swqe->status = IB_WC_SUCCESS;
	else if (wqe->flags & SROCE_SEND_INLINE)
		swqe->status = copy_inline_data(sq, swqe, shared);
	else
		swqe->status = copy_gather_list(pass, swqe, shared);
	return swqe;
}

struct sroce_swqe *sroce_sq_find(struct sroce_send_queue *sq, u32 psn)
{
	u32 index = sq->oldest, count = sq->fetched - sq->oldest - 1;

	while (count) {
		u32 half = count / 2;

		if (sroce_psn_before(
			    psn, sroce_sq_swqe(sq, index + half)->end_psn)) {
			count = half;
		} else {
			index += half + 1;
			count -= half + 1;
		}
	}
	return sroce_sq_swqe(sq, index);
}

static void complete_oldest_wqe(struct sroce_qp *qp, enum ib_wc_status status)
{
	struct sroce_send_queue *sq = &qp->sq;
	struct sroce_swqe *swqe = sroce_sq_swqe(sq, sq->oldest);
	struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);

	lockdep_assert_held(&qp->lock);
	if (sq->next == sq->oldest)
		sq->next++;
	sroce_ring_set_tail(&sq->ring, ++sq->oldest);

	if (status != IB_WC_SUCCESS)
		sroce_qp_count(qp, req_cqe_error);
	if (status != IB_WC_SUCCESS || sq->signal_all ||
	    wqe->flags & SROCE_SEND_SIGNALED) {
		struct sroce_completion done = {
			.cqe.wr_id = wqe->wr_id,
			.cqe.status = status,
			.cqe.opcode = swqe->verb->wc_opcode,
			.cqe.byte_len = swqe->length,
		};

		sroce_qp_complete(qp, sq->cq, &done, false);
	}
}

void sroce_sq_complete(struct sroce_qp *qp, enum ib_wc_status status)
{
	struct sroce_send_queue *sq = &qp->sq;

	do {
		complete_oldest_wqe(qp, status);
	} while (status == IB_WC_SUCCESS && !sroce_sq_is_drained(sq) &&
		 sroce_sq_swqe(sq, sq->oldest)->done);
}

void sroce_sq_flush(struct sroce_qp *qp)
{
	struct sroce_send_queue *sq = &qp->sq;
	u32 left;

	while (sq->oldest != sq->fetched)
		sroce_sq_complete(qp, IB_WC_WR_FLUSH_ERR);

	/* What is posted after this count comes with a doorbell. */
	sroce_ring_set_flag(&sq->ring, SROCE_RING_WANTS_DOORBELL, true);
	for (left = sroce_ring_filled(&sq->ring, sq->oldest); left; left--) {
		copy_wqe_header(sq, sroce_ring_entry(&sq->ring, sq->fetched));
		sroce_sq_complete(qp, IB_WC_WR_FLUSH_ERR);
	}
}
