// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Does the part of verbs/, which needs a registered device. */

#include "host.h"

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
static int others_early_bytes(const struct host *host)
{
	return host->settings.keeps_nothing ? SROCE_MAX_EARLY_BYTES : 0;
}

int host_early_bytes(const struct host *host)
{
	return atomic_read(&host->end->port.early_bytes) -
	       others_early_bytes(host);
}

int host_open(struct host *host, struct wire_end *end, void *memory, u32 size)
{
	int err;

	err = sroce_port_open(&end->port, NULL, NULL, host->settings.batching);
	if (err)
		return err;
	atomic_set(&end->port.early_bytes, others_early_bytes(host));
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

int host_connect(struct host *host, const struct host *peer)
{
	u32 count = roundup_pow_of_two(peer->settings.attr.max_reads_out);
	struct sroce_reply *slots = kcalloc(count, sizeof(*slots), GFP_KERNEL);
	u32 reads = roundup_pow_of_two(host->settings.attr.max_reads_out);
	struct sroce_qp *qp = host->end->qp;

	qp->req.read_ends = kcalloc(reads, sizeof(u32), GFP_KERNEL);
	qp->req.read_mask = reads - 1;
	if (!slots || !qp->req.read_ends) {
		kfree(slots);
		return -ENOMEM;
	}
	sroce_runner_pause(qp);
	qp->attr = host->settings.attr;
	qp->attr.access = ACCESS;
	qp->attr.dest_qpn = peer->end->qp->id.value;
	qp->mtu_shift = host->settings.mtu_shift;
	get_address(host, &qp->flow.path.src);
	get_address(peer, &qp->flow.path.dst);
	qp->resp.expected = peer->settings.first_psn;
	kfree(sroce_replies_grow(&qp->resp.replies, slots, count));
	sroce_requester_start(qp, host->settings.first_psn);
	sroce_qp_set_state(qp, IB_QPS_RTS);
	sroce_runner_resume(qp);
	return 0;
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
