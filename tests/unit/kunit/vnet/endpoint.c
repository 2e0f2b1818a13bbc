// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Does the part of verbs/ and the provider, which need a registered device. */

#include "endpoint.h"
#include "nic_end.h"
#include "transport/engine/qp_create.h"
#include "transport/engine/qp_modify.h"
#include "wrap.h"

#define ACCESS                                            \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC)

#define TO_INIT (IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS)
#define TO_RTR                                                       \
	(IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN | \
	 IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER)
#define TO_RTS                                                              \
	(IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN | \
	 IB_QP_MAX_QP_RD_ATOMIC)

const struct endpoint_settings endpoint_defaults = {
	.batching = SROCE_BATCHING_AUTO,
	.mtu_shift = 10,
	.attr.retry.timeout = 14,
	.attr.retry.retry_cnt = 7,
	.attr.retry.rnr_retry = 7,
	.attr.min_rnr_timer = 12,
	.attr.max_rd_atomic = 16,
};

static int register_memory(struct endpoint *end, u32 size)
{
	struct sroce_grant grant = {
		.pd = &end->pd,
		.length = size,
		.access = ACCESS | SROCE_ACCESS_LOCAL_READ,
		.extents = &end->extents,
	};
	struct sroce_region *region;
	int err;

	err = sroce_extents_init(&end->extents, 1);
	if (err)
		return err;
	sroce_extents_append(&end->extents, end->memory, size);
	region = sroce_region_create(&end->host->port->keys, &end->pd,
				     SROCE_REGION_FIXED);
	if (IS_ERR(region))
		return PTR_ERR(region);
	end->region = region;
	return sroce_region_grant(region, &grant);
}

static int create_qp(struct endpoint *end)
{
	struct ib_qp_init_attr init = {
		.send_cq = &end->cq.ibcq,
		.recv_cq = &end->cq.ibcq,
		.cap = { ENDPOINT_MAX_WR, ENDPOINT_MAX_WR, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct sroce_qp *qp;
	int err;

	spin_lock_init(&end->cq.post_lock);
	err = sroce_ring_init(&end->cq.ring, 2 * ENDPOINT_MAX_WR,
			      sizeof(struct sroce_cqe));
	if (err)
		return err;
	end->ibqp.pd = &end->pd;
	end->host->port->link.batching = end->settings.batching;
	qp = sroce_qp_create(end->host->port, &end->ibqp, &init, false);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	end->qp = qp;
	return 0;
}

void endpoint_destroy_qp(struct endpoint *end)
{
	if (end->nic_qp)
		nic_qp_fail(end->nic_qp);
	if (end->qp)
		sroce_qp_destroy(end->qp);
	end->qp = NULL;
}

static void release_endpoint(void *object)
{
	struct endpoint *end = object;

	if (end->nic_qp)
		return;
	endpoint_destroy_qp(end);
	if (end->region)
		sroce_region_destroy(&end->host->port->keys, end->region);
	sroce_extents_destroy(&end->extents);
	sroce_ring_destroy(&end->cq.ring);
}

struct endpoint *endpoint_open(struct vnet_host *host,
			       const struct endpoint_settings *settings,
			       void *memory, u32 size)
{
	struct endpoint *end = vnet_alloc(sizeof(*end), release_endpoint);

	end->host = host;
	end->settings = *settings;
	end->memory = memory;
	end->first_psn = wrap_choose_psn();
	if (host->rnic) {
		end->nic_qp = nic_qp_create(host->rnic, memory, size);
		return end;
	}
	KUNIT_ASSERT_EQ(vnet.test, register_memory(end, size), 0);
	KUNIT_ASSERT_EQ(vnet.test, create_qp(end), 0);
	return end;
}

void endpoint_revoke(struct endpoint *end)
{
	if (end->nic_qp) {
		end->nic_qp->revoked = true;
		return;
	}
	spin_lock_bh(&end->region->change_lock);
	sroce_region_revoke(end->region);
	spin_unlock_bh(&end->region->change_lock);
}

static void move_qp(struct sroce_qp *qp, struct sroce_qp_change change,
		    struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	int err;

	attr->qp_state = state;
	change.attr = attr;
	change.mask = IB_QP_STATE | mask;
	err = sroce_qp_change_prepare(qp, &change);
	if (!err) {
		sroce_qp_lock(qp);
		err = sroce_qp_change_apply(qp, &change);
		sroce_qp_unlock_and_run(qp);
	}
	sroce_qp_change_free(qp, &change);
	KUNIT_ASSERT_EQ(vnet.test, err, 0);
}

static struct sroce_qp_change prepare_path(struct endpoint *end,
					   const struct endpoint *peer)
{
	const struct endpoint_settings *ours = &end->settings;
	struct sroce_qp_change change = { .loopback = end->host == peer->host };

	end->host->port->link.extensions = !ours->plain;
	end->host->port->link.multipath = ours->multipath;
	vnet_host_address(end->host, ours->ipv6, &change.path.src);
	vnet_host_address(peer->host, ours->ipv6, &change.path.dst);
	return change;
}

static void connect_to(struct endpoint *end, const struct endpoint *peer)
{
	const struct endpoint_settings *ours = &end->settings;
	struct sroce_qp_change change = prepare_path(end, peer);
	struct ib_qp_attr attr = {
		.qp_access_flags = ACCESS,
		.path_mtu = ib_mtu_int_to_enum(1 << ours->mtu_shift),
		.dest_qp_num = endpoint_qp_number(peer),
		.rq_psn = peer->first_psn,
		.sq_psn = end->first_psn,
		.max_dest_rd_atomic = peer->settings.attr.max_rd_atomic,
		.max_rd_atomic = ours->attr.max_rd_atomic,
		.min_rnr_timer = ours->attr.min_rnr_timer,
		.timeout = ours->attr.retry.timeout,
		.retry_cnt = ours->attr.retry.retry_cnt,
		.rnr_retry = ours->attr.retry.rnr_retry,
	};

	move_qp(end->qp, change, &attr, IB_QPS_RESET, 0);
	move_qp(end->qp, change, &attr, IB_QPS_INIT, TO_INIT);
	move_qp(end->qp, change, &attr, IB_QPS_RTR, TO_RTR);
	move_qp(end->qp, change, &attr, IB_QPS_RTS, TO_RTS);
	wrap_approach(end);
}

void endpoints_connect(struct endpoint *a, struct endpoint *b)
{
	if (a->qp)
		connect_to(a, b);
	if (b->qp)
		connect_to(b, a);
	/* A NIC is last, to see where sroce's MSN starts. */
	if (a->nic_qp)
		nic_end_connect(a, b);
	if (b->nic_qp)
		nic_end_connect(b, a);
}

void endpoint_readdress(struct endpoint *end, const struct endpoint *peer)
{
	struct sroce_qp_change change;
	struct ib_qp_attr attr = {};

	end->settings.ipv6 ^= true;
	change = prepare_path(end, peer);
	move_qp(end->qp, change, &attr, IB_QPS_SQD, 0);
	move_qp(end->qp, change, &attr, IB_QPS_SQD, IB_QP_AV);
	move_qp(end->qp, change, &attr, IB_QPS_RTS, 0);
}

static void publish(struct endpoint *end, struct sroce_ring *ring)
{
	sroce_ring_set_head(ring, ring->header->head + 1);
	/* Pairs with sroce_ring_set_flag(). */
	smp_mb();
	if (READ_ONCE(ring->header->flags) & SROCE_RING_WANTS_DOORBELL)
		sroce_runner_doorbell(end->qp);
}

static void post_send(struct endpoint *end, const struct sroce_send_wqe *wqe,
		      u32 addr, u32 length)
{
	struct sroce_ring *ring = &end->qp->sq.ring;
	struct sroce_send_wqe *slot =
		sroce_ring_entry(ring, ring->header->head);

	*slot = *wqe;
	slot->count = 1;
	slot->sge[0] = (struct sroce_sge){ addr, length, end->region->key };
	publish(end, ring);
}

void endpoint_post_send(struct endpoint *end, const struct sroce_send_wqe *wqe,
			u32 addr, u32 length)
{
	if (end->nic_qp)
		nic_end_post_send(end, wqe, addr, length);
	else
		post_send(end, wqe, addr, length);
}

static void post_receive(struct endpoint *end, u64 wr_id, u32 addr, u32 length)
{
	struct sroce_ring *ring = &end->qp->rq.ring;
	struct sroce_recv_wqe *slot =
		sroce_ring_entry(ring, ring->header->head);

	*slot = (struct sroce_recv_wqe){ .wr_id = wr_id, .count = 1 };
	slot->sge[0] = (struct sroce_sge){ addr, length, end->region->key };
	publish(end, ring);
}

void endpoint_post_receive(struct endpoint *end, u64 wr_id, u32 addr,
			   u32 length)
{
	struct nic_recv_wr wr = { wr_id, addr, length };

	if (end->nic_qp)
		nic_post_receive(end->nic_qp, &wr);
	else
		post_receive(end, wr_id, addr, length);
}

static bool poll_ring(struct endpoint *end, struct sroce_cqe *cqe)
{
	struct sroce_ring *ring = &end->cq.ring;
	u32 tail = ring->header->tail;

	if (!sroce_ring_filled(ring, tail))
		return false;
	memcpy(cqe, sroce_ring_entry(ring, tail), sizeof(*cqe));
	sroce_ring_set_tail(ring, tail + 1);
	return true;
}

bool endpoint_poll(struct endpoint *end, struct sroce_cqe *cqe)
{
	return end->nic_qp ? nic_end_poll(end, cqe) : poll_ring(end, cqe);
}

void endpoint_arm(struct endpoint *end)
{
	if (end->nic_qp) {
		nic_end_arm(end);
		return;
	}
	/* Its barrier pairs with the one between posting and notifying. */
	xchg(&end->cq.ring.header->notify, SROCE_NOTIFY_ANY);
}
