// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What a request does to memory and to the receive queue (IBTA volume 1, 9.4
 * and 9.7.4). It may be run again if it stopped for absent memory.
 */

#include "../../compat/compat.h"
#include "../../limits.h"
#include "../qp/copy.h"
#include "../qp/local_ops.h"
#include "../qp/rq.h"
#include "execute.h"
#include "resources.h"

static void complete_receive(struct sroce_qp *qp,
			     const struct sroce_packet *pkt,
			     enum ib_wc_opcode opcode)
{
	struct sroce_completion done = {
		.cqe.opcode = opcode,
		.cqe.byte_len = qp->resp.offset,
		.cqe.src_qpn = qp->attr.dest_qpn,
	};

	if (pkt->info.traits & SROCE_HAS_IMM) {
		done.cqe.flags = SROCE_CQE_WITH_IMM;
		done.cqe.imm = pkt->imm;
	} else if (pkt->info.traits & SROCE_HAS_IETH) {
		done.cqe.flags = SROCE_CQE_WITH_INV;
		done.cqe.invalidated_rkey = pkt->invalidate_rkey;
	}
	sroce_receive_complete(qp, &done, pkt->solicited);
}

static enum sroce_verdict execute_send(struct sroce_pass *pass,
				       struct sroce_rx *rx,
				       const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_receive *receive = &qp->receive;
	struct sroce_responder *resp = &qp->resp;

	if (pkt->info.traits & SROCE_FIRST && !sroce_receive_take(qp))
		return SROCE_NOT_READY;
	if (receive->malformed)
		return SROCE_RECEIVE_MALFORMED;
	if (pkt->payload_len > receive->capacity - resp->offset)
		return SROCE_RECEIVE_TOO_SHORT;

	sroce_receive_seek(receive, &pass->cursor, resp->offset);
	if (!sroce_copy_from_packet(pass, rx, pkt->payload_len))
		return SROCE_RECEIVE_NOT_WRITABLE;
	if (pkt->info.traits & SROCE_HAS_IETH &&
	    !sroce_local_invalidate(pass, pkt->invalidate_rkey, true))
		return SROCE_ACCESS_DENIED;
	resp->offset += pkt->payload_len;

	if (pkt->info.traits & SROCE_LAST)
		complete_receive(qp, pkt, IB_WC_RECV);
	return SROCE_DONE;
}

static enum sroce_verdict execute_write(struct sroce_pass *pass,
					struct sroce_rx *rx,
					const struct sroce_packet *pkt)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_responder *resp = &qp->resp;
	bool last = pkt->info.traits & SROCE_LAST;
	bool imm = pkt->info.traits & SROCE_HAS_IMM;
	u32 len = pkt->payload_len, left;

	if (pkt->info.traits & SROCE_FIRST)
		resp->target = sroce_remote_range(pkt);
	left = resp->target.length - resp->offset;
	if (!(qp->attr.access & IB_ACCESS_REMOTE_WRITE) ||
	    resp->target.length > SROCE_MAX_MESSAGE ||
	    (last ? len != left : len >= left))
		return SROCE_INVALID_REQUEST;
	if (imm && !sroce_receive_take(qp))
		return SROCE_NOT_READY;

	/* The cursor checks the whole range before the first byte is placed. */
	sroce_cursor_seek(&pass->cursor, qp->pd, &resp->target, resp->offset,
			  IB_ACCESS_REMOTE_WRITE);
	if (!(last ? sroce_copy_end_of_write(pass, rx, len) :
		     sroce_copy_from_packet(pass, rx, len)))
		return SROCE_ACCESS_DENIED;
	resp->offset += len;

	if (imm)
		complete_receive(qp, pkt, IB_WC_RECV_RDMA_WITH_IMM);
	return SROCE_DONE;
}

static enum sroce_verdict begin_read(struct sroce_pass *pass,
				     const struct sroce_packet *pkt)
{
	struct sroce_sge source = sroce_remote_range(pkt);
	struct sroce_qp *qp = pass->qp;

	if (!(qp->attr.access & IB_ACCESS_REMOTE_READ) ||
	    pkt->length > SROCE_MAX_MESSAGE)
		return SROCE_INVALID_REQUEST;
	sroce_cursor_seek(&pass->cursor, qp->pd, &source, 0,
			  IB_ACCESS_REMOTE_READ);
	/* Loopback needs no response: the peer is given its bytes here and now. */
	return (pass->peer ? sroce_copy_to_loopback_peer(pass, pkt->length) :
			     sroce_cursor_check(&pass->cursor, 1)) ?
		       SROCE_DONE :
		       SROCE_ACCESS_DENIED;
}

/* In RAM these are the CPU's own, so they are atomic to programs too. */
static enum sroce_verdict execute_atomic(struct sroce_pass *pass,
					 struct sroce_rx *rx,
					 const struct sroce_packet *pkt,
					 u64 *original)
{
	bool write = pkt->info.operation == SROCE_OP_ATOMIC_WRITE;
	u32 access = write ? IB_ACCESS_REMOTE_WRITE : IB_ACCESS_REMOTE_ATOMIC;
	struct sroce_sge target = sroce_remote_range(pkt);
	struct sroce_qp *qp = pass->qp;
	struct sroce_piece word;
	u64 value;
	u32 len;

	if (!(qp->attr.access & access) || pkt->length != SROCE_ATOMIC_LEN ||
	    (write && pkt->payload_len != SROCE_ATOMIC_LEN) ||
	    !IS_ALIGNED(pkt->addr, SROCE_ATOMIC_LEN))
		return SROCE_INVALID_REQUEST;
	sroce_cursor_seek(&pass->cursor, qp->pd, &target, 0, access);
	len = sroce_cursor_next(&pass->cursor, SROCE_ATOMIC_LEN, &word);
	if (!len)
		return SROCE_ACCESS_DENIED;
	if (len != SROCE_ATOMIC_LEN ||
	    !IS_ALIGNED((uintptr_t)word.addr, SROCE_ATOMIC_LEN))
		return SROCE_INVALID_REQUEST;

	if (write && rx)
		sroce_reader_copy(&rx->reader, &value, sizeof(value));
	else
		value = pkt->swap_add;
	if (word.io)
		*original = sroce_copy_device_atomic(pass, word, pkt, value);
	else if (write)
		atomic64_set_release(word.addr, value);
	else if (pkt->info.operation == SROCE_OP_FETCH_ADD)
		*original = atomic64_fetch_add(value, word.addr);
	else
		*original = atomic64_cmpxchg(word.addr, pkt->compare, value);
	return SROCE_DONE;
}

/* No key grants a flush to persistence, which is not implemented. */
static enum sroce_verdict execute_flush(struct sroce_pass *pass,
					const struct sroce_packet *pkt)
{
	struct sroce_sge range = sroce_remote_range(pkt);
	struct sroce_cursor *cursor = &pass->cursor;

	if (!pkt->flush_type || pkt->flush_level > IB_FLUSH_MR ||
	    pkt->flush_type & ~(IB_FLUSH_GLOBAL | IB_FLUSH_PERSISTENT))
		return SROCE_INVALID_REQUEST;
	sroce_cursor_seek(cursor, pass->qp->pd, &range, 0,
			  pkt->flush_type & IB_FLUSH_PERSISTENT ?
				  IB_ACCESS_FLUSH_PERSISTENT :
				  IB_ACCESS_FLUSH_GLOBAL);
	if (!(pkt->flush_level == IB_FLUSH_MR ?
		      sroce_cursor_check_key(cursor, pkt->rkey) :
		      sroce_cursor_check(cursor, 1)))
		return SROCE_ACCESS_DENIED;
	/* Earlier writes are visible to every CPU and device before the response. */
	mb();
	return SROCE_DONE;
}

static enum sroce_verdict execute_rd_atomic(struct sroce_pass *pass,
					    struct sroce_rx *rx,
					    const struct sroce_packet *pkt)
{
	bool checksummed = sroce_skb_cb(rx->skb)->checksummed;
	enum sroce_verdict verdict;
	u64 original = 0;

	if (!sroce_resources_reserve(pass->qp))
		return SROCE_INVALID_REQUEST;
	if (pkt->info.operation == SROCE_OP_READ)
		verdict = begin_read(pass, pkt);
	else if (pkt->info.operation == SROCE_OP_FLUSH)
		verdict = execute_flush(pass, pkt);
	else
		verdict = execute_atomic(pass, rx, pkt, &original);
	if (verdict == SROCE_DONE)
		sroce_resources_add(pass->qp, pkt, checksummed)->original =
			original;
	return verdict;
}

/*
 * No result is saved for a second try, so its place is secured before the atomic
 * runs. One that is not a single piece of RAM is left to packets.
 */
static enum sroce_verdict fetch_for_loopback(struct sroce_pass *pass,
					     const struct sroce_packet *pkt)
{
	struct sroce_cursor *results = &pass->peer->pass->cursor;
	enum sroce_verdict verdict;
	struct sroce_piece result;
	u64 original;

	if (sroce_cursor_next(results, sizeof(original), &result) !=
		    sizeof(original) ||
	    result.io)
		return SROCE_NOT_READY;
	verdict = execute_atomic(pass, NULL, pkt, &original);
	if (verdict == SROCE_DONE)
		memcpy(result.addr, &original, sizeof(original));
	return verdict;
}

/* It is never repeated and needs no response, so it takes no resource. */
static enum sroce_verdict loop_rd_atomic(struct sroce_pass *pass,
					 const struct sroce_packet *pkt)
{
	u64 unused;

	switch (pkt->info.operation) {
	case SROCE_OP_READ:
		return begin_read(pass, pkt);
	case SROCE_OP_FLUSH:
		return execute_flush(pass, pkt);
	case SROCE_OP_ATOMIC_WRITE:
		return execute_atomic(pass, NULL, pkt, &unused);
	default:
		return fetch_for_loopback(pass, pkt);
	}
}

static bool continues_message(const struct sroce_qp *qp,
			      const struct sroce_packet *pkt)
{
	return pkt->info.operation != SROCE_OP_UNSUPPORTED &&
	       qp->resp.operation == (pkt->info.traits & SROCE_FIRST ?
					      SROCE_OP_UNSUPPORTED :
					      pkt->info.operation);
}

/* All of a message's packets but its last are full, and that adds something. */
static bool fits_mtu(const struct sroce_qp *qp, const struct sroce_packet *pkt)
{
	if (!(pkt->info.traits & SROCE_LAST))
		return pkt->payload_len == sroce_qp_mtu(qp);
	return pkt->payload_len <= sroce_qp_mtu(qp) &&
	       (pkt->payload_len || pkt->info.traits & SROCE_FIRST);
}

/* A message keeps to the SRQ that its first packet names. */
static bool select_srq(struct sroce_qp *qp, const struct sroce_packet *pkt)
{
	if (pkt->info.traits & SROCE_FIRST && !qp->receive.held)
		qp->resp.srqn = pkt->srqn;
	return sroce_receive_select_srq(qp, qp->resp.srqn) &&
	       pkt->srqn == qp->resp.srqn;
}

enum sroce_verdict sroce_execute(struct sroce_pass *pass, struct sroce_rx *rx,
				 const struct sroce_packet *pkt)
{
	if (!continues_message(pass->qp, pkt) ||
	    (rx && !fits_mtu(pass->qp, pkt)) ||
	    (pkt->info.traits & SROCE_HAS_XRCETH && !select_srq(pass->qp, pkt)))
		return SROCE_INVALID_REQUEST;
	if (pkt->info.operation == SROCE_OP_WRITE)
		return execute_write(pass, rx, pkt);
	if (pkt->info.operation == SROCE_OP_SEND)
		return execute_send(pass, rx, pkt);
	return rx ? execute_rd_atomic(pass, rx, pkt) :
		    loop_rd_atomic(pass, pkt);
}
