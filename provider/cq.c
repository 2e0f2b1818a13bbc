// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues. The module produces and we consume: polling and arming
 * touch only the shared ring.
 */

#include "abi/commands.h"
#include "cq.h"

struct sroce_cq *sroce_cq_alloc(struct ibv_context *context,
				const struct ibv_cq_init_attr_ex *init)
{
	struct sroce_lib_ex_create_cq_resp resp = {};
	struct sroce_cq *cq = calloc(1, sizeof(*cq));
	int err;

	if (!cq)
		return NULL;

	err = sroce_lib_create_cq(context, init, &cq->lib, &resp);
	if (err)
		return sroce_create_fail(cq, err);

	err = sroce_ring_map(&cq->ring, context, &resp.module.ring);
	if (err) {
		ibv_cmd_destroy_cq(&cq->lib.ibv);
		return sroce_create_fail(cq, err);
	}
	pthread_mutex_init(&cq->arm_lock, NULL);
	return cq;
}

struct ibv_cq *sroce_cq_create(struct ibv_context *context, int entries,
			       struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex init = {
		.cqe = entries,
		.channel = channel,
		.comp_vector = vector,
	};
	struct sroce_cq *cq = sroce_cq_alloc(context, &init);

	return cq ? &cq->lib.ibv : NULL;
}

int sroce_cq_resize(struct ibv_cq *ibv, int entries)
{
	struct sroce_lib_resize_cq_resp resp = {};
	struct sroce_lib_resize_cq_cmd cmd = {};
	struct sroce_cq *cq = to_sroce_cq(ibv);
	int err;

	pthread_spin_lock(&cq->ring.lock);
	pthread_mutex_lock(&cq->arm_lock);
	err = entries < 1 ? EINVAL :
			    sroce_ring_check_mappable(&cq->ring, entries);
	if (!err)
		err = ibv_cmd_resize_cq(ibv, entries, &cmd, sizeof(cmd), &resp,
					sizeof(resp));
	if (!err)
		err = sroce_ring_replace(&cq->ring, ibv->context,
					 &resp.module.ring, true);
	pthread_mutex_unlock(&cq->arm_lock);
	pthread_spin_unlock(&cq->ring.lock);
	return err;
}

int sroce_cq_destroy(struct ibv_cq *ibv)
{
	struct sroce_cq *cq = to_sroce_cq(ibv);
	int err = ibv_cmd_destroy_cq(ibv);

	if (err)
		return err;

	pthread_mutex_destroy(&cq->arm_lock);
	sroce_ring_unmap(&cq->ring);
	free(cq);
	return 0;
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
	wc->sl = cqe->header_type;
	wc->dlid_path_bits = 0;
}

int sroce_cq_poll(struct ibv_cq *ibv, int capacity, struct ibv_wc *restrict wc)
{
	struct sroce_ring *ring = &to_sroce_cq(ibv)->ring;
	uint32_t tail;
	int count;

	pthread_spin_lock(&ring->lock);
	tail = sroce_ring_tail(ring);
	count = sroce_cq_count(ring, tail);
	if (count > capacity)
		count = capacity;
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
	struct sroce_cq *cq = to_sroce_cq(ibv);

	pthread_mutex_lock(&cq->arm_lock);
	sroce_ring_arm(&cq->ring, solicited_only ? SROCE_NOTIFY_SOLICITED :
						   SROCE_NOTIFY_ANY);
	pthread_mutex_unlock(&cq->arm_lock);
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
