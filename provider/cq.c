// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Completion queues. The module produces and we consume: polling and arming
 * touch only the shared ring.
 */

#include "abi/commands.h"
#include "cq.h"

/* In place of a QP's number, which has 24 bits, it voids a completion. */
#define SROCE_PURGED UINT32_MAX

struct sroce_cq *sroce_cq_alloc(struct ibv_context *context,
				const struct ibv_cq_init_attr_ex *init)
{
	struct sroce_lib_ex_create_cq_resp resp = {};
	struct ibv_pd *parent = NULL;
	struct sroce_cq *cq;
	int err;

	if (init->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD) {
		parent = init->parent_domain;
		if (!sroce_parent_domain(parent))
			return sroce_create_fail(NULL, EINVAL);
	}
	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = sroce_lib_create_cq(context, init, &cq->lib, &resp);
	if (err)
		return sroce_create_fail(cq, err);

	err = sroce_ring_map(&cq->ring, context, parent, &resp.module.ring);
	if (err) {
		ibv_cmd_destroy_cq(&cq->lib.ibv);
		return sroce_create_fail(cq, err);
	}
	pthread_mutex_init(&cq->arm_lock, NULL);
	cq->ignores_overrun = init->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
			      init->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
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

	sroce_ring_lock(&cq->ring);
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
	sroce_ring_unlock(&cq->ring);
	return err;
}

int sroce_cq_modify(struct ibv_cq *ibv, struct ibv_modify_cq_attr *attr)
{
	struct sroce_lib_ex_modify_cq_cmd cmd = {};

	return ibv_cmd_modify_cq(ibv, attr, &cmd, sizeof(cmd));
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

int sroce_cq_take(struct sroce_cq *cq, struct sroce_cqe *cqe)
{
	struct sroce_ring *ring = &cq->ring;

	for (;;) {
		uint32_t tail = sroce_ring_tail(ring);
		int count = sroce_cq_count(ring, tail);

		if (count <= 0)
			return count ? -count : ENOENT;
		*cqe = *(struct sroce_cqe *)sroce_ring_entry(ring, tail);
		if (!cq->ignores_overrun) {
			sroce_ring_release(ring, tail + 1);
			return 0;
		}
		/* The copy is whole only if the slot was still ours after it. */
		if (sroce_ring_try_release(ring, tail) &&
		    cqe->qpn != SROCE_PURGED)
			return 0;
	}
}

static int sroce_cq_poll_singly(struct sroce_cq *cq, int capacity,
				struct ibv_wc *wc)
{
	struct sroce_cqe cqe;
	int count = 0, err = 0;

	sroce_ring_lock(&cq->ring);
	while (count < capacity) {
		err = sroce_cq_take(cq, &cqe);
		if (err)
			break;
		sroce_cqe_read(&cqe, &wc[count++]);
	}
	sroce_ring_unlock(&cq->ring);
	return !count && err == EIO ? -EIO : count;
}

int sroce_cq_poll(struct ibv_cq *ibv, int capacity, struct ibv_wc *restrict wc)
{
	struct sroce_cq *cq = to_sroce_cq(ibv);
	struct sroce_ring *ring = &cq->ring;
	uint32_t tail;
	int count;

	if (unlikely(cq->ignores_overrun))
		return sroce_cq_poll_singly(cq, capacity, wc);

	sroce_ring_lock(ring);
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
	sroce_ring_unlock(ring);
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
 * The module may be adding completions at the head meanwhile, but the entries
 * behind it are ours. So those that stay move towards the head, in order, and
 * the tail follows them.
 */
static void sroce_cq_remove_entries(struct sroce_ring *ring, uint32_t qpn)
{
	uint32_t tail = sroce_ring_tail(ring);
	uint32_t from = sroce_ring_head(ring);
	uint32_t to = from;

	while (from != tail) {
		const struct sroce_cqe *cqe = sroce_ring_entry(ring, --from);

		if (cqe->qpn != qpn && --to != from)
			memcpy(sroce_ring_entry(ring, to), cqe, ring->stride);
	}
	sroce_ring_release(ring, to);
}

/* No entry can move where the module may overwrite any of them at any time. */
static void sroce_cq_void_entries(struct sroce_ring *ring, uint32_t qpn)
{
	uint32_t tail = sroce_ring_tail(ring);

	for (uint32_t end = sroce_ring_head(ring); tail != end; tail++) {
		struct sroce_cqe *cqe = sroce_ring_entry(ring, tail);
		uint32_t expected = qpn;

		__atomic_compare_exchange_n(&cqe->qpn, &expected, SROCE_PURGED,
					    false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
	}
}

/* Drops a QP's unpolled completions. */
void sroce_cq_purge(struct ibv_cq *ibv, uint32_t qpn)
{
	struct sroce_cq *cq = to_sroce_cq(ibv);

	sroce_ring_lock(&cq->ring);
	if (cq->ignores_overrun)
		sroce_cq_void_entries(&cq->ring, qpn);
	else
		sroce_cq_remove_entries(&cq->ring, qpn);
	sroce_ring_unlock(&cq->ring);
}
