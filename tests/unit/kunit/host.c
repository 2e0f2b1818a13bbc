// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Does the part of verbs/, which needs a registered device. */

#include "host.h"
#include "limits.h"
#include "transport/engine/port_link.h"
#include "transport/engine/qp_create.h"
#include "transport/engine/qp_modify.h"

#define ACCESS                                            \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_ATOMIC)

static int register_memory(struct host *host, u32 size)
{
	struct sroce_grant grant = {
		.pd = &host->pd,
		.length = size,
		.access = ACCESS | SROCE_ACCESS_LOCAL_READ,
		.extents = &host->extents,
	};
	struct sroce_region *region;
	int err;

	err = sroce_extents_init(&host->extents, 1);
	if (err)
		return err;
	sroce_extents_append(&host->extents, host->memory, size);
	region = sroce_region_create(&host->end->port.keys, &host->pd,
				     SROCE_REGION_FIXED);
	if (IS_ERR(region))
		return PTR_ERR(region);
	host->region = region;
	return sroce_region_grant(region, &grant);
}

static int create_qp(struct host *host)
{
	struct ib_qp_init_attr init = {
		.send_cq = &host->cq.ibcq,
		.recv_cq = &host->cq.ibcq,
		.cap = { HOST_MAX_WORK, HOST_MAX_WORK, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};
	struct sroce_qp *qp;
	int err;

	spin_lock_init(&host->cq.post_lock);
	err = sroce_ring_init(&host->cq.ring, 2 * HOST_MAX_WORK,
			      sizeof(struct sroce_cqe));
	if (err)
		return err;
	host->ibqp.pd = &host->pd;
	qp = sroce_qp_create(&host->end->port, &host->ibqp, &init, false);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	host->end->qp = qp;
	return 0;
}

/* A port keeps nothing once others have taken its whole share. */
static int others_ooo_bytes(const struct host *host)
{
	return host->settings.keeps_nothing ? SROCE_MAX_OOO_BYTES : 0;
}

int host_ooo_bytes(const struct host *host)
{
	return atomic_read(&host->end->port.ooo_bytes) - others_ooo_bytes(host);
}

int host_open(struct host *host, struct wire_end *end, void *memory, u32 size)
{
	int err;

	err = sroce_port_open(&end->port, NULL, NULL, host->settings.batching);
	if (err)
		return err;
	atomic_set(&end->port.ooo_bytes, others_ooo_bytes(host));
	host->end = end;
	host->memory = memory;
	return register_memory(host, size) ?: create_qp(host);
}

void host_close(struct host *host)
{
	if (!host->end)
		return;
	if (host->end->qp)
		sroce_qp_destroy(host->end->qp);
	if (host->region)
		sroce_region_destroy(&host->end->port.keys, host->region);
	sroce_extents_destroy(&host->extents);
	sroce_ring_destroy(&host->cq.ring);
	sroce_port_close(&host->end->port);
}

void host_revoke(struct host *host)
{
	spin_lock_bh(&host->region->change_lock);
	sroce_region_revoke(host->region);
	spin_unlock_bh(&host->region->change_lock);
}

static void get_address(const struct host *host, struct in6_addr *addr)
{
	u32 number = 1 + (host->end - host->end->wire->ends);

	if (host->settings.ipv6)
		ipv6_addr_set(addr, htonl(0x20010db8), 0, 0, htonl(number));
	else
		ipv6_addr_set_v4mapped(htonl(0xc0000200 + number), addr);
}

static int move_qp(struct sroce_qp *qp, struct sroce_qp_change change,
		   struct ib_qp_attr *attr, enum ib_qp_state state, int mask)
{
	int err;

	attr->qp_state = state;
	change.attr = attr;
	change.mask = IB_QP_STATE | mask;
	err = sroce_qp_change_prepare(&change);
	if (!err) {
		sroce_qp_lock(qp);
		err = sroce_qp_change_apply(qp, &change);
		sroce_qp_unlock_and_run(qp);
	}
	sroce_qp_change_free(&change);
	return err;
}

#define TO_INIT (IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS)
#define TO_RTR                                                       \
	(IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN | \
	 IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER)
#define TO_RTS                                                              \
	(IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | IB_QP_SQ_PSN | \
	 IB_QP_MAX_QP_RD_ATOMIC)

int host_connect(struct host *host, const struct host *peer)
{
	const struct host_settings *ours = &host->settings;
	struct ib_qp_attr attr = {
		.qp_access_flags = ACCESS,
		.path_mtu = ib_mtu_int_to_enum(1 << ours->mtu_shift),
		.dest_qp_num = peer->end->qp->id.value,
		.rq_psn = peer->settings.first_psn,
		.sq_psn = ours->first_psn,
		.max_dest_rd_atomic = peer->settings.attr.max_rd_atomic,
		.max_rd_atomic = ours->attr.max_rd_atomic,
		.min_rnr_timer = ours->attr.min_rnr_timer,
		.timeout = ours->attr.retry.timeout,
		.retry_cnt = ours->attr.retry.retry_cnt,
		.rnr_retry = ours->attr.retry.rnr_retry,
	};
	struct sroce_qp *qp = host->end->qp;
	struct sroce_qp_change change = {};

	get_address(host, &change.path.src);
	get_address(peer, &change.path.dst);
	return move_qp(qp, change, &attr, IB_QPS_INIT, TO_INIT)	      ?:
		       move_qp(qp, change, &attr, IB_QPS_RTR, TO_RTR) ?:
		       move_qp(qp, change, &attr, IB_QPS_RTS, TO_RTS);
}

static void post(struct host *host, struct sroce_ring *ring)
{
	sroce_ring_set_head(ring, ring->header->head + 1);
	if (ring->header->flags & SROCE_RING_WANTS_DOORBELL)
		sroce_runner_doorbell(host->end->qp);
}

void host_post_send(struct host *host, const struct sroce_send_wqe *wqe,
		    u32 addr, u32 length)
{
	struct sroce_ring *ring = &host->end->qp->sq.ring;
	struct sroce_send_wqe *slot =
		sroce_ring_entry(ring, ring->header->head);

	*slot = *wqe;
	slot->count = 1;
	slot->sge[0] = (struct sroce_sge){ addr, length, host->region->key };
	post(host, ring);
}

void host_post_receive(struct host *host, u64 wr_id, u32 addr, u32 length)
{
	struct sroce_ring *ring = &host->end->qp->rq.ring;
	struct sroce_recv_wqe *slot =
		sroce_ring_entry(ring, ring->header->head);

	*slot = (struct sroce_recv_wqe){ .wr_id = wr_id, .count = 1 };
	slot->sge[0] = (struct sroce_sge){ addr, length, host->region->key };
	post(host, ring);
}

bool host_poll(struct host *host, struct sroce_cqe *cqe)
{
	struct sroce_ring *ring = &host->cq.ring;
	u32 tail = ring->header->tail;

	if (!sroce_ring_filled(ring, tail))
		return false;
	memcpy(cqe, sroce_ring_entry(ring, tail), sizeof(*cqe));
	sroce_ring_set_tail(ring, tail + 1);
	return true;
}
