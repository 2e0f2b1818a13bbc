// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each message has a place of its own to land, which is wiped once it has been
 * checked. So a byte that is placed twice, or astray, is still there at the end.
 */

#include <linux/jhash.h>
#include <linux/unaligned.h>

#include "traffic.h"

#define WORD TRAFFIC_SOURCE
#define LANDING (WORD + sizeof(u64))
#define MAX_STEPS 200000

bool traffic_check(struct traffic *t, bool holds, const char *what,
		   const char *file, int line)
{
	if (!holds && !t->failure[0])
		snprintf(t->failure, sizeof(t->failure),
			 "after %llu us: %s:%d: expected %s",
			 div_u64(vnet.now - t->started_at, NSEC_PER_USEC),
			 kbasename(file), line, what);
	return holds;
}

static bool is_atomic(const struct traffic_work *work)
{
	return work->opcode == IB_WR_ATOMIC_FETCH_AND_ADD ||
	       work->opcode == IB_WR_ATOMIC_CMP_AND_SWP;
}

static bool is_answered(const struct traffic_work *work)
{
	return work->opcode == IB_WR_RDMA_READ || is_atomic(work);
}

static bool has_immediate(const struct traffic_work *work)
{
	return work->opcode == IB_WR_SEND_WITH_IMM ||
	       work->opcode == IB_WR_RDMA_WRITE_WITH_IMM;
}

/* The first work from @index on that takes a receive, or the count. */
static u32 next_receive(const struct traffic_side *side, u32 index)
{
	while (index < side->plan.count && !has_immediate(&side->work[index]) &&
	       side->work[index].opcode != IB_WR_SEND)
		index++;
	return index;
}

/* Empty, short, about a packet boundary, or as long as several others. */
static u32 choose_length(const struct traffic_side *side)
{
	u32 mtu = 1 << side->settings.mtu_shift;
	u32 mean = DIV_ROUND_UP(side->plan.packets, side->plan.count);
	u32 kind = vnet_random(16);

	if (!kind)
		return 0;
	if (kind < 6)
		return vnet_random(mtu);
	if (kind < 14) {
		u32 packets = 1 + vnet_random(mean);

		return packets * mtu - 1 + vnet_random(3);
	}
	return vnet_random(11 * mean * mtu);
}

static void plan_atomic(struct traffic_side *side, struct traffic_work *work)
{
	u64 operand = 1 + vnet_random(U32_MAX);

	work->length = sizeof(u64);
	work->original = side->word;
	if (work->opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		work->compare_add = operand;
		side->word += operand;
		return;
	}
	work->compare_add = side->word + vnet_chance(250);
	work->swap = operand << 24;
	if (work->compare_add == side->word)
		side->word = work->swap;
}

static void plan_work(struct traffic_side *side, u32 index)
{
	struct traffic_work *work = &side->work[index];
	struct traffic_side *target;
	u32 room;

	do {
		work->opcode = vnet_random(IB_WR_ATOMIC_FETCH_AND_ADD + 1);
	} while (!(side->plan.opcodes & BIT(work->opcode)));
	target = is_answered(work) ? side : side->peer;
	/* Some is left for the atomics that may follow. */
	room = max_t(int, 0, TRAFFIC_LANDING - SZ_4K - target->landing_used);
	work->length = choose_length(side);
	work->length = min3(work->length, room, (u32)TRAFFIC_SOURCE);
	work->data = vnet_random(TRAFFIC_SOURCE - work->length);
	work->fenced = vnet_chance(100);

	if (is_atomic(work)) {
		plan_atomic(side, work);
	} else if (index && work[-1].opcode == IB_WR_RDMA_READ &&
		   !is_answered(work) && vnet_chance(300)) {
		/* It would send zeros if the fence did not hold it back. */
		work[-1].forwarded = true;
		work->fenced = true;
		work->data = work[-1].data;
		work->length = min(work[-1].length, room);
	}
	work->landing = LANDING + target->landing_used;
	target->landing_used += work->length + 1;
	side->psns += sroce_psn_count(work->length, side->settings.mtu_shift);
}

static void post_send(struct traffic_side *side, u32 index)
{
	struct traffic_work *work = &side->work[index];
	struct sroce_send_wqe wqe = {
		.wr_id = index,
		.opcode = work->opcode,
		.flags = (work->fenced ? SROCE_SEND_FENCE : 0) |
			 (index % 2 ? SROCE_SEND_SOLICITED : 0),
		.imm = cpu_to_be32(~index),
		.rdma.addr = work->landing,
		.rdma.rkey = endpoint_rkey(side->peer->end),
		.rdma.compare_add = work->compare_add,
		.rdma.swap = work->swap,
	};
	u32 local = work->data;

	if (is_answered(work)) {
		wqe.rdma.addr = is_atomic(work) ? WORD : work->data;
		local = work->landing;
	} else if (index && work[-1].forwarded) {
		local = work[-1].landing;
	}
	endpoint_post_send(side->end, &wqe, local, work->length);
}

/* Posts what is due. Returns when more will be, or 0. */
static u64 post(struct traffic_side *side)
{
	const struct traffic_plan *plan = &side->plan;
	u64 next = 0;
	u32 index;

	while ((index = next_receive(side, side->receives_posted)) <
	       plan->count) {
		if (vnet.now < side->post_receive_at) {
			next = side->post_receive_at;
			break;
		}
		endpoint_post_receive(side->peer->end, ENDPOINT_MAX_WR + index,
				      side->work[index].landing,
				      side->work[index].length);
		side->receives_posted = index + 1;
		side->post_receive_at += vnet_random(plan->receive_pause_ns);
	}
	while (side->posted < plan->count) {
		if (vnet.now < side->post_at)
			return min_not_zero(next, side->post_at);
		post_send(side, side->posted++);
		if (vnet_chance(250))
			side->post_at += vnet_random(plan->pause_ns);
	}
	return next;
}

static bool is_intact(struct traffic_side *side,
		      const struct traffic_work *work)
{
	u8 *landing = side->memory + work->landing;

	if (is_atomic(work))
		return get_unaligned((u64 *)landing) == work->original;
	return !memcmp(landing, side->memory + work->data, work->length);
}

static void wipe(struct traffic_side *side, const struct traffic_work *work)
{
	memset(side->memory + work->landing, 0, work->length);
}

/* A completion on either side says that all messages up to its own are there. */
static void check_landed(struct traffic *t, struct traffic_side *side, u32 last)
{
	for (; side->landed <= last; side->landed++) {
		struct traffic_work *work = &side->work[side->landed];

		if (is_answered(work))
			continue;
		traffic_expect(t, is_intact(side->peer, work));
		wipe(side->peer, work);
	}
}

static void check_receive(struct traffic *t, struct traffic_side *sender,
			  const struct sroce_cqe *cqe)
{
	u32 index = next_receive(sender, sender->received);
	struct traffic_work *work = &sender->work[index];

	if (!traffic_expect(t, index < sender->receives_posted &&
				       cqe->wr_id == ENDPOINT_MAX_WR + index))
		return;
	sender->received = index + 1;
	if (sender->peer->error) {
		traffic_expect(t, cqe->status == IB_WC_WR_FLUSH_ERR);
		return;
	}
	traffic_expect(t, cqe->status == IB_WC_SUCCESS);
	traffic_expect(t, cqe->byte_len == work->length);
	traffic_expect(t, cqe->opcode ==
				  (work->opcode == IB_WR_RDMA_WRITE_WITH_IMM ?
					   IB_WC_RECV_RDMA_WITH_IMM :
					   IB_WC_RECV));
	traffic_expect(t, has_immediate(work) ?
				  cqe->flags == SROCE_CQE_WITH_IMM &&
					  cqe->imm == cpu_to_be32(~index) :
				  !cqe->flags);
	check_landed(t, sender, index);
}

static void check_send(struct traffic *t, struct traffic_side *side,
		       const struct sroce_cqe *cqe)
{
	u32 index = side->completed++;
	struct traffic_work *work = &side->work[index];

	if (!traffic_expect(t, index < side->posted && cqe->wr_id == index))
		return;
	if (side->error) {
		traffic_expect(t, cqe->status == IB_WC_WR_FLUSH_ERR);
		return;
	}
	side->error = cqe->status;
	side->finished_at = vnet.now;
	if (side->error)
		return;

	check_landed(t, side, index);
	if (index && work[-1].forwarded)
		wipe(side, work - 1);
	if (!is_answered(work))
		return;
	traffic_expect(t, cqe->byte_len == work->length);
	traffic_expect(t, is_intact(side, work));
	if (!work->forwarded)
		wipe(side, work);
}

static void check_requester(struct traffic *t, const struct sroce_qp *qp)
{
	const struct sroce_requester *req = &qp->req;

	traffic_expect(t, req->peer_epsn - req->una_psn <=
				  req->next_psn - req->una_psn);
	traffic_expect(t, req->arrived <= req->in_flight);
	traffic_expect(t, req->rd_atomics.count <= qp->attr.max_rd_atomic);
	traffic_expect(t, sroce_gbn_is_open(&req->gbn) ||
				  !sroce_psn_before(req->next_psn,
						    req->gbn.end_psn));
}

static void check_progress(struct traffic *t, struct traffic_side *side)
{
	struct sroce_cqe cqe;

	while (!t->failure[0] && endpoint_poll(side->end, &cqe)) {
		if (cqe.wr_id < ENDPOINT_MAX_WR)
			check_send(t, side, &cqe);
		else
			check_receive(t, side->peer, &cqe);
	}
	if (!side->is_nic)
		check_requester(t, side->end->qp);
}

/* A port keeps nothing out of order once others have taken its whole share. */
static int others_held_bytes(const struct traffic_side *side)
{
	return side->keeps_nothing ? SROCE_MAX_OOO_BYTES : 0;
}

static int held_bytes(const struct traffic_side *side)
{
	return atomic_read(&side->end->host->port->ooo_bytes);
}

static bool should_have_failed(const struct traffic_side *side)
{
	return side->error || side->peer->error == IB_WC_REM_ACCESS_ERR;
}

static void check_sroce_end(struct traffic *t, struct traffic_side *side)
{
	const struct sroce_qp *qp = side->end->qp;
	bool failed = should_have_failed(side);

	traffic_expect(t, held_bytes(side) == others_held_bytes(side));
	traffic_expect(t, !qp->backlog.bytes);
	traffic_expect(t, !port_counter(qp->port, icrc_errors));
	traffic_expect(t, !port_counter(qp->port, malformed_packets));
	traffic_expect(t, qp->state == (failed ? IB_QPS_ERR : IB_QPS_RTS));
	if (side->error || side->peer->error)
		return;

	traffic_expect(t, !qp->req.ooo.gap.suspected &&
				  !qp->resp.ooo.gap.suspected);
	traffic_expect(t, !qp->req.scoreboard.open && !qp->req.arrived);
	traffic_expect(t,
		       !qp->req.ooo.held.ranges && !qp->resp.ooo.held.ranges);
	traffic_expect(t, !qp->resp.resources.partial_count);
	traffic_expect(t, !qp->req.in_flight && !qp->req.rd_atomics.count);
	traffic_expect(t, qp->req.una_psn == side->next_psn);
	traffic_expect(t, qp->resp.epsn == side->peer->next_psn);
}

static void check_nic_end(struct traffic *t, struct traffic_side *side)
{
	const struct nic_qp *qp = side->end->nic_qp;

	traffic_expect(t, qp->failed == should_have_failed(side));
	if (side->error || side->peer->error)
		return;

	traffic_expect(t, !((qp->resp.expected_psn - side->peer->next_psn) &
			    NIC_24_BITS));
}

static void check_end(struct traffic *t, struct traffic_side *side)
{
	traffic_expect(t, side->completed == side->plan.count);
	if (side->is_nic)
		check_nic_end(t, side);
	else
		check_sroce_end(t, side);
	if (side->error || side->peer->error)
		return;

	traffic_expect(t,
		       next_receive(side, side->received) == side->plan.count);
	traffic_expect(t, *(u64 *)(side->peer->memory + WORD) == side->word);
	traffic_expect(t, !memchr_inv(side->memory + LANDING, 0,
				      side->landing_used + 1));
}

static u32 retries_left(const struct endpoint *end)
{
	return end->nic_qp ? end->nic_qp->req.retries_left :
			     end->qp->req.timers.retries_left;
}

/* Bad luck alone must not fail a test, so a QP's last try gets through. */
static bool is_last_try(const struct traffic *t)
{
	return !retries_left(t->sides[0].end) || !retries_left(t->sides[1].end);
}

static void watch_wire(struct vnet_link *link, const struct sroce_packet *pkt,
		       struct vnet_fate *fate)
{
	struct traffic *t = link->watcher;
	struct traffic_side *from =
		&t->sides[link == t->sides[1].end->host->uplink];

	fate->lost &= !is_last_try(t);
	fate->lost |= t->dies_after && t->packets >= t->dies_after;
	t->packets++;
	t->lost += fate->lost;
	t->digest = jhash_3words(pkt->opcode << 24 | pkt->psn,
				 pkt->syndrome << 24 | pkt->msn, vnet.now,
				 t->digest);
	if (pkt->info.traits & SROCE_HAS_AETH)
		from->last_msn = pkt->msn;
}

static void report_violation(void *context, const char *violation)
{
	traffic_check(context, false, violation, __FILE__, __LINE__);
}

static struct vnet_host *add_nic(struct traffic *t, struct traffic_side *side)
{
	struct nic *nic = nic_add_host(NULL, NULL)->rnic;

	nic->report = report_violation;
	nic->context = t;
	nic->quirks = side->quirks;
	/* An sroce that is told to batch has no way out. */
	if (side->peer->settings.batching == SROCE_BATCHING_ON)
		nic->quirks.refuses_checksums = false;
	return nic->host;
}

static struct vnet_host *add_sroce(struct traffic_side *side)
{
	struct vnet_host *host = vnet_add_host(NULL, NULL);

	atomic_set(&host->port->ooo_bytes, others_held_bytes(side));
	return host;
}

static void limit_local_queue(struct sroce_qp *qp, u32 bytes)
{
	struct sroce_local_queue *queue = qp->flow.turn.queue;

	sroce_local_queue_init(queue, queue->sk, bytes);
}

void traffic_connect(struct traffic *t)
{
	struct traffic_side *side;

	for_each_side(side, t) {
		struct vnet_host *host;

		side->peer = &t->sides[side == t->sides];
		host = side->is_nic ? add_nic(t, side) : add_sroce(side);
		host->uplink->watch = watch_wire;
		host->uplink->watcher = t;
		side->end = endpoint_open(host, &side->settings, side->memory,
					  TRAFFIC_MEMORY);
		side->next_psn = side->end->first_psn;
	}
	endpoints_connect(t->sides[0].end, t->sides[1].end);
	for_each_side(side, t)
		if (!side->is_nic)
			limit_local_queue(side->end->qp, t->local_queue);
}

static void begin_run(struct traffic *t)
{
	struct traffic_side *side;

	if (!t->sides[0].end)
		traffic_connect(t);
	t->started_at = vnet.now;
	for_each_side(side, t)
		memset_after(side, 0, last_msn);
	for_each_side(side, t) {
		side->end->host->uplink->shape = t->wire;
		side->post_at = vnet.now;
		side->post_receive_at = vnet.now + side->plan.receive_pause_ns;
		for (u32 i = 0; i < side->plan.count; i++)
			plan_work(side, i);
		side->next_psn += side->psns;
	}
}

void traffic_run(struct traffic *t)
{
	struct traffic_side *a = &t->sides[0], *b = &t->sides[1], *side;
	u32 steps = 0;
	u64 next;

	begin_run(t);
	do {
		if (t->revoke_after_ns &&
		    vnet.now > t->started_at + t->revoke_after_ns)
			endpoint_revoke(b->end);
		next = post(a);
		next = min_not_zero(next, post(b));
		check_progress(t, a);
		check_progress(t, b);
	} while (traffic_expect(t, ++steps < MAX_STEPS) && !t->failure[0] &&
		 vnet_step(next));

	check_end(t, a);
	check_end(t, b);
	for_each_side(side, t)
		memset(side->memory + WORD, 0,
		       sizeof(u64) + side->landing_used + 1);
}
