// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues. The module produces and we consume: polling and arming
 * touch only the shared ring.
 */

#include "abi/commands.h"
#include "cq.h"
#include "ring.h"
#include "util.h"

struct sroce_cq {
	struct ibv_cq ibv;
	struct sroce_ring ring;
};

static struct sroce_cq *to_sroce_cq(struct ibv_cq *ibv)
{
	return container_of(ibv, struct sroce_cq, ibv);
}

struct ibv_cq *sroce_cq_create(struct ibv_context *context, int entries,
			       struct ibv_comp_channel *channel, int vector)
{
	struct sroce_lib_create_cq_resp resp = {};
	struct sroce_cq *cq = calloc(1, sizeof(*cq));
	struct sroce_lib_create_cq_cmd cmd = {};
	int err;

	if (!cq)
		return NULL;

	err = ibv_cmd_create_cq(context, entries, channel, vector, &cq->ibv,
				&cmd, sizeof(cmd), &resp, sizeof(resp));
	if (err)
		return sroce_create_fail(cq, err);

	err = sroce_ring_map(&cq->ring, context, &resp.module.ring);
	if (err) {
		ibv_cmd_destroy_cq(&cq->ibv);
		return sroce_create_fail(cq, err);
	}
	return &cq->ibv;
}

int sroce_cq_destroy(struct ibv_cq *ibv)
{
	struct sroce_cq *cq = to_sroce_cq(ibv);
	int err = ibv_cmd_destroy_cq(ibv);

	if (err)
		return err;

	sroce_ring_unmap(&cq->ring);
	free(cq);
	return 0;
}

/* How many completions wait from tail on, or -EIO if none ever will. */
static int sroce_cq_count(const struct sroce_ring *ring, uint32_t tail)
{
	int waiting = sroce_ring_head(ring) - tail;

	if (waiting || !unlikely(sroce_ring_flags(ring) & SROCE_RING_DEAD))
		return waiting;

	/* The last ones may have come between our look at head and at flags. */
	waiting = sroce_ring_head(ring) - tail;
	return waiting ? waiting : -EIO;
}

static void sroce_cqe_read(const struct sroce_cqe *cqe, struct ibv_wc *wc)
{
	wc->wr_id = cqe->wr_id;
	wc->status = cqe->status;
	wc->opcode = cqe->opcode;
	wc->vendor_err = 0;
	wc->byte_len = cqe->byte_len;
	wc->imm_data = cqe->imm;
	wc->qp_num = cqe->qpn;
	wc->src_qp = cqe->src_qpn;
	wc->wc_flags = cqe->flags;
	wc->pkey_index = 0;
	wc->slid = 0;
	wc->sl = 0;
	wc->dlid_path_bits = 0;
}

int sroce_cq_poll(struct ibv_cq *ibv, int room, struct ibv_wc *restrict wc)
{
	struct sroce_ring *ring = &to_sroce_cq(ibv)->ring;
	uint32_t tail;
	int count;

	pthread_spin_lock(&ring->lock);
	tail = sroce_ring_tail(ring);
	count = sroce_cq_count(ring, tail);
	if (count > room)
		count = room;
	if (count > 0) {
		uint32_t end = tail + count;

		while (tail != end)
			sroce_cqe_read(sroce_ring_entry(ring, tail++), wc++);
		sroce_ring_release(ring, end);
	}
	pthread_spin_unlock(&ring->lock);
	return count;
}

int sroce_cq_arm(struct ibv_cq *ibv, int solicited_only)
{
	uint32_t notify = SROCE_NOTIFY_ANY;

	if (solicited_only)
		notify = SROCE_NOTIFY_SOLICITED;
	sroce_ring_arm(&to_sroce_cq(ibv)->ring, notify);
	return 0;
}

/*
 * Removes a QP's unpolled completions. The module may be adding others at the
 * head meanwhile, but the entries behind it are ours. So those that stay move
 * towards the head, in order, and the tail follows them.
 */
void sroce_cq_purge(struct ibv_cq *ibv, uint32_t qpn)
{
	struct sroce_ring *ring = &to_sroce_cq(ibv)->ring;
	uint32_t tail, from, to;

	pthread_spin_lock(&ring->lock);
	tail = sroce_ring_tail(ring);
	from = sroce_ring_head(ring);
	to = from;
	while (from != tail) {
		const struct sroce_cqe *cqe = sroce_ring_entry(ring, --from);

		if (cqe->qpn != qpn && --to != from)
			memcpy(sroce_ring_entry(ring, to), cqe, ring->stride);
	}
	sroce_ring_release(ring, to);
	pthread_spin_unlock(&ring->lock);
}
