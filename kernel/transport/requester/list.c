// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Builds the packets of a list in one loop. See qp/run.h. */

#include "../qp/sq.h"
#include "list.h"

/* For so little, one CRC over the RETH and the copy is faster than two. */
#define SHORT_PAYLOAD 128

/* NULL if it is not in one piece of RAM, or its key is not the cursor's. */
static __always_inline const void *
find_payload(struct sroce_pass *pass, const struct sroce_send_wqe *wqe)
{
	if (wqe->flags & SROCE_SEND_INLINE)
		return wqe->sge;
	return sroce_cursor_map(&pass->cursor, pass->qp->pd, wqe->sge,
				SROCE_ACCESS_LOCAL_READ);
}

/* Copies the payload to @to, and goes on with @crc from @from to its end. */
static noinline u32 copy_long_payload(enum sroce_crc_engine engine, u32 crc,
				      const u8 *from, u8 *to,
				      const void *payload, u32 len)
{
	if (from != to)
		crc = sroce_crc(engine, crc, from, to - from);
	crc = sroce_crc_copy(engine, crc, to, payload, len);
	return len % 4 ? crc32_le(crc, to + len, -len % 4) : crc;
}

static __always_inline void build_packet(struct sroce_tx_run *run,
					 enum sroce_crc_engine engine,
					 struct sroce_swqe *swqe,
					 const void *payload)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(swqe);
	u32 crc = sroce_tx_run_start(run, SROCE_BTH_LEN, swqe->first_psn, true);
	u8 *from = run->head + SROCE_BTH_LEN, *to = from;
	u32 len = swqe->length;

	if (wqe->opcode == IB_WR_RDMA_WRITE) {
		sroce_reth_build(to, wqe->rdma.addr, wqe->rdma.rkey, len);
		to += SROCE_RETH_LEN;
	}
	/* The pad. What is left of these bytes becomes the ICRC. */
	put_unaligned(0, (u32 *)(to + len));
	if (len <= SHORT_PAYLOAD) {
		memcpy(to, payload, len);
		crc = sroce_crc(engine, crc, from,
				run->stride - SROCE_MIN_PACKET_LEN);
	} else {
		crc = copy_long_payload(engine, crc, from, to, payload, len);
	}
	sroce_tx_run_finish(run, crc);
}

/* Its packet has a BTH, a WRITE's RETH, and no other header or padding. */
static bool is_plain(const struct sroce_pass *pass, struct sroce_swqe *model)
{
	const struct sroce_send_wqe *wqe = sroce_swqe_wqe(model);
	u32 len = SROCE_MIN_PACKET_LEN + ALIGN(model->length, 4);

	if (wqe->opcode == IB_WR_RDMA_WRITE)
		len += SROCE_RETH_LEN;
	else if (wqe->opcode != IB_WR_SEND)
		return false;
	return model->length && pass->tx.stride == len &&
	       (wqe->flags & SROCE_SEND_INLINE || wqe->count == 1);
}

u32 sroce_request_list(struct sroce_pass *pass, struct sroce_swqe *model,
		       u32 max)
{
	struct sroce_qp *qp = pass->qp;
	struct sroce_send_queue *sq = &qp->sq;
	struct sroce_tx *tx = &pass->tx;
	struct sroce_tx_run run;
	u32 sent;

	if (qp->state != IB_QPS_RTS || sq->next != sq->fetched ||
	    !is_plain(pass, model))
		return 0;
	max = min3(max, sroce_sq_pending(sq),
		   sroce_pass_room(pass, model->length));
	for (sent = 0; sent < max; sent++) {
		struct sroce_swqe *swqe = sroce_sq_copy_like(sq, model);
		const void *payload =
			swqe ? find_payload(pass, sroce_swqe_wqe(swqe)) : NULL;

		if (!payload)
			break;
		if (!sent)
			sroce_tx_run_begin(tx, &run, SROCE_BTH_LEN);
		if (!sroce_tx_run_has_room(tx, &run))
			break;
		swqe->first_psn = model->end_psn + sent;
		swqe->end_psn = swqe->first_psn + 1;
		build_packet(&run, tx->engine, swqe, payload);
		sq->fetched++;
	}
	if (!sent)
		return 0;

	sroce_tx_run_end(tx, &run);
	sq->next = sq->fetched;
	qp->req.next_psn += sent;
	sroce_pass_charge(pass, model->length, sent);
	sroce_batching_checksummed(&qp->batching, qp->req.next_psn);
	return sent;
}
