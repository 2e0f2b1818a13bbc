/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Builds work queue entries in their slots, a part at a time, and knows
 * nothing of how the application described the work. A part that can be
 * refused returns 0 or EINVAL; the slot is then simply not published.
 */
#ifndef SROCE_WQE_H
#define SROCE_WQE_H

#include <assert.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>

#include "ah.h"
#include "queues.h"

/* Opcodes, flags and SGEs go into a WQE untranslated. */
#define SROCE_ASSERT_SAME(a, b) static_assert((int)(a) == (int)(b), #a)
SROCE_ASSERT_SAME(IBV_WR_SEND, IB_UVERBS_WR_SEND);
SROCE_ASSERT_SAME(IBV_WR_SEND_WITH_IMM, IB_UVERBS_WR_SEND_WITH_IMM);
SROCE_ASSERT_SAME(IBV_WR_RDMA_WRITE, IB_UVERBS_WR_RDMA_WRITE);
SROCE_ASSERT_SAME(IBV_WR_RDMA_WRITE_WITH_IMM, IB_UVERBS_WR_RDMA_WRITE_WITH_IMM);
SROCE_ASSERT_SAME(IBV_WR_RDMA_READ, IB_UVERBS_WR_RDMA_READ);
SROCE_ASSERT_SAME(IBV_WR_ATOMIC_CMP_AND_SWP, IB_UVERBS_WR_ATOMIC_CMP_AND_SWP);
SROCE_ASSERT_SAME(IBV_WR_LOCAL_INV, IB_UVERBS_WR_LOCAL_INV);
SROCE_ASSERT_SAME(IBV_WR_BIND_MW, IB_UVERBS_WR_BIND_MW);
SROCE_ASSERT_SAME(IBV_WR_SEND_WITH_INV, IB_UVERBS_WR_SEND_WITH_INV);
SROCE_ASSERT_SAME(IBV_SEND_FENCE, SROCE_SEND_FENCE);
SROCE_ASSERT_SAME(IBV_SEND_SIGNALED, SROCE_SEND_SIGNALED);
SROCE_ASSERT_SAME(IBV_SEND_SOLICITED, SROCE_SEND_SOLICITED);
SROCE_ASSERT_SAME(IBV_SEND_INLINE, SROCE_SEND_INLINE);
SROCE_ASSERT_SAME(sizeof(struct ibv_sge), sizeof(struct sroce_sge));

#define SROCE_SEND_KNOWN_FLAGS                                           \
	(SROCE_SEND_FENCE | SROCE_SEND_SIGNALED | SROCE_SEND_SOLICITED | \
	 SROCE_SEND_INLINE)

/* Lists are short: a move for each entry is cheaper than a call. */
static inline void sroce_sges_copy(struct sroce_sge *to,
				   const struct ibv_sge *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(&to[i], &from[i], sizeof(*to));
}

/* Starts a send with no payload. */
static inline int sroce_wqe_begin(const struct sroce_sq *sq,
				  struct sroce_send_wqe *wqe, uint64_t wr_id,
				  uint32_t opcode, uint32_t flags, __be32 imm)
{
	if (unlikely(opcode >= 32 || !(sq->opcodes & BIT(opcode)) ||
		     (flags & ~SROCE_SEND_KNOWN_FLAGS)))
		return EINVAL;

	wqe->wr_id = wr_id;
	wqe->opcode = opcode;
	wqe->flags = flags;
	wqe->reserved0 = 0;
	wqe->count = 0;
	wqe->imm = imm;
	return 0;
}

static inline void sroce_wqe_set_rdma(struct sroce_send_wqe *wqe, uint64_t addr,
				      uint32_t rkey)
{
	wqe->rdma.addr = addr;
	wqe->rdma.rkey = rkey;
}

static inline void sroce_wqe_set_atomic(struct sroce_send_wqe *wqe,
					uint64_t addr, uint32_t rkey,
					uint64_t compare_add, uint64_t swap)
{
	sroce_wqe_set_rdma(wqe, addr, rkey);
	wqe->rdma.compare_add = compare_add;
	wqe->rdma.swap = swap;
}

/* The window keeps its index, whatever the rest of rkey says. */
static inline int sroce_wqe_set_bind(struct sroce_send_wqe *wqe,
				     const struct ibv_mw *mw,
				     enum ibv_mw_type type, uint32_t rkey,
				     const struct ibv_mw_bind_info *info)
{
	if (!mw || mw->type != type || (info->length && !info->mr))
		return EINVAL;

	wqe->bind.addr = info->addr;
	wqe->bind.length = info->length;
	wqe->bind.key = (mw->rkey & ~0xffU) | (rkey & 0xff);
	wqe->bind.access = info->mw_access_flags;
	wqe->bind.mr_lkey = info->mr ? info->mr->lkey : 0;
	return 0;
}

static inline int sroce_wqe_set_ud(struct sroce_send_wqe *wqe,
				   struct ibv_ah *ah, uint32_t qpn,
				   uint32_t qkey)
{
	if (unlikely(!ah))
		return EINVAL;

	wqe->ud.ah = to_sroce_ah(ah)->number;
	wqe->ud.qpn = qpn;
	wqe->ud.qkey = qkey;
	return 0;
}

static inline int sroce_wqe_set_sges(const struct sroce_sq *sq,
				     struct sroce_send_wqe *wqe,
				     const struct ibv_sge *sges, size_t count)
{
	if (unlikely(count > sq->max_sge))
		return EINVAL;

	wqe->flags &= ~SROCE_SEND_INLINE;
	wqe->count = count;
	sroce_sges_copy(wqe->sge, sges, count);
	return 0;
}

static inline int sroce_wqe_append_inline(const struct sroce_sq *sq,
					  struct sroce_send_wqe *wqe,
					  const void *data, size_t length)
{
	uint32_t used = wqe->count;

	if (unlikely(length > sq->max_inline - used ||
		     !(BIT(wqe->opcode) & SROCE_MESSAGES)))
		return EINVAL;

	wqe->flags |= SROCE_SEND_INLINE;
	wqe->count = used + length;
	memcpy((char *)wqe->sge + used, data, length);
	return 0;
}

static inline int sroce_wqe_build_recv(const struct sroce_rq *rq,
				       struct sroce_recv_wqe *wqe,
				       uint64_t wr_id,
				       const struct ibv_sge *sges, size_t count)
{
	if (unlikely(count > rq->max_sge))
		return EINVAL;

	wqe->wr_id = wr_id;
	wqe->count = count;
	wqe->reserved = 0;
	sroce_sges_copy(wqe->sge, sges, count);
	return 0;
}

#endif /* SROCE_WQE_H */
