// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Each message has a place of its own to land, which is wiped once it has been
 * checked. So a byte that is placed twice, or astray, is still there at the end.
 */

#include <linux/unaligned.h>

#include "traffic.h"

#define WORD TRAFFIC_SOURCE
#define LANDING (WORD + sizeof(u64))
#define MAX_STEPS 200000

bool traffic_check(struct traffic *t, bool holds, const char *what,
		   const char *file, int line)
{
	if (holds || t->wrong)
		return holds;
	t->wrong = true;
	KUNIT_FAIL(t->test, "seed=%u, after %llu us: %s:%d: expected %s",
		   t->seed, div_u64(wire_clock - t->started_at, NSEC_PER_USEC),
		   kbasename(file), line, what);
	return false;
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
static u32 choose_length(struct wire *wire, const struct traffic_side *side)
{
	u32 mtu = 1 << side->host.settings.mtu_shift;
	u32 mean = DIV_ROUND_UP(side->plan.packets, side->plan.count);
	u32 kind = wire_random(wire, 16);

	if (!kind)
		return 0;
	if (kind < 6)
		return wire_random(wire, mtu);
	if (kind < 14) {
		u32 packets = 1 + wire_random(wire, mean);

		return packets * mtu - 1 + wire_random(wire, 3);
	}
	return wire_random(wire, 11 * mean * mtu);
}

static void plan_atomic(struct wire *wire, struct traffic_side *side,
			struct traffic_work *work)
{
	u64 operand = 1 + wire_random(wire, U32_MAX);

	work->length = sizeof(u64);
	work->original = side->word;
	if (work->opcode == IB_WR_ATOMIC_FETCH_AND_ADD) {
		work->compare_add = operand;
		side->word += operand;
		return;
	}
	work->compare_add = side->word + wire_chance(wire, 250);
	work->swap = operand << 24;
	if (work->compare_add == side->word)
		side->word = work->swap;
}

static void plan_work(struct wire *wire, struct traffic_side *side, u32 index)
{
	struct traffic_work *work = &side->work[index];
	struct traffic_side *target;
	u32 room;

	do {
		work->opcode =
			wire_random(wire, IB_WR_ATOMIC_FETCH_AND_ADD + 1);
	} while (!(side->plan.opcodes & BIT(work->opcode)));
	target = is_answered(work) ? side : side->peer;
	/* Some is left for the atomics that may follow. */
	room = max_t(int, 0, TRAFFIC_LANDING - SZ_4K - target->landing_used);
	work->length = choose_length(wire, side);
	work->length = min3(work->length, room, (u32)TRAFFIC_SOURCE);
	work->data = wire_random(wire, TRAFFIC_SOURCE - work->length);
	work->fenced = wire_chance(wire, 100);

	if (is_atomic(work)) {
		plan_atomic(wire, side, work);
	} else if (index && work[-1].opcode == IB_WR_RDMA_READ &&
		   !is_answered(work) && wire_chance(wire, 300)) {
		/* It would send zeros if the fence did not hold it back. */
		work[-1].forwarded = true;
		work->fenced = true;
		work->data = work[-1].data;
		work->length = min(work[-1].length, room);
	}
	work->landing = LANDING + target->landing_used;
	target->landing_used += work->length + 1;
	side->psns +=
		sroce_psn_count(work->length, side->host.settings.mtu_shift);
}

static void post_send(struct traffic_side *side, u32 index)
{
	struct traffic_work *work = &side->work[index];
	struct sroce_send_wqe wqe = {
		.wr_id = index,
		.opcode = work->opcode,
		.flags = work->fenced ? SROCE_SEND_FENCE : 0,
		.imm = cpu_to_be32(~index),
		.rdma.addr = work->landing,
		.rdma.rkey = side->peer->host.region->key,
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
	host_post_send(&side->host, &wqe, local, work->length);
}

/* Posts what is due. Returns when more will be, or 0. */
static u64 post(struct wire *wire, struct traffic_side *side)
{
	const struct traffic_plan *plan = &side->plan;
	u64 next = 0;
	u32 index;

	while ((index = next_receive(side, side->receives_posted)) <
	       plan->count) {
		if (wire_clock < side->post_receive_at) {
			next = side->post_receive_at;
			break;
		}
		host_post_receive(&side->peer->host, HOST_MAX_WORK + index,
				  side->work[index].landing,
				  side->work[index].length);
		side->receives_posted = index + 1;
		side->post_receive_at +=
			wire_random(wire, plan->receive_pause_ns);
	}
	while (side->posted < plan->count) {
		if (wire_clock < side->post_at)
			return min_not_zero(next, side->post_at);
		post_send(side, side->posted++);
		if (wire_chance(wire, 250))
			side->post_at += wire_random(wire, plan->pause_ns);
	}
	return next;
}

static bool is_intact(struct host *host, const struct traffic_work *work)
{
	u8 *landing = host->memory + work->landing;

	if (is_atomic(work))
		return get_unaligned((u64 *)landing) == work->original;
	return !memcmp(landing, host->memory + work->data, work->length);
}

static void wipe(struct host *host, const struct traffic_work *work)
{
	memset(host->memory + work->landing, 0, work->length);
}

/* A completion on either side says that all messages up to its own are there. */
static void check_landed(struct traffic *t, struct traffic_side *side, u32 last)
{
	for (; side->landed <= last; side->landed++) {
		struct traffic_work *work = &side->work[side->landed];

		if (is_answered(work))
			continue;
		traffic_expect(t, is_intact(&side->peer->host, work));
		wipe(&side->peer->host, work);
	}
}

static void check_receive(struct traffic *t, struct traffic_side *sender,
			  const struct sroce_cqe *cqe)
{
	u32 index = next_receive(sender, sender->received);
	struct traffic_work *work = &sender->work[index];

	if (!traffic_expect(t, index < sender->receives_posted &&
				       cqe->wr_id == HOST_MAX_WORK + index))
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
	side->finished_at = wire_clock;
	if (side->error)
		return;

	check_landed(t, side, index);
	if (index && work[-1].forwarded)
		wipe(&side->host, work - 1);
	if (!is_answered(work))
		return;
	traffic_expect(t, cqe->byte_len == work->length);
	traffic_expect(t, is_intact(&side->host, work));
	if (!work->forwarded)
		wipe(&side->host, work);
}

static void check_progress(struct traffic *t, struct traffic_side *side)
{
	const struct sroce_qp *qp = side->host.end->qp;
	const struct sroce_requester *req = &qp->req;
	struct sroce_cqe cqe;

	while (!t->wrong && host_poll(&side->host, &cqe)) {
		if (cqe.wr_id < HOST_MAX_WORK)
			check_send(t, side, &cqe);
		else
			check_receive(t, side->peer, &cqe);
	}
	traffic_expect(t, req->peer_epsn - req->una_psn <=
				  req->next_psn - req->una_psn);
	traffic_expect(t, req->rd_atomics.count <= qp->attr.max_rd_atomic);
	traffic_expect(t, sroce_gbn_is_open(&req->gbn) ||
				  !sroce_psn_before(req->next_psn,
						    req->gbn.end_psn));
}

static void check_end(struct traffic *t, struct traffic_side *side)
{
	const struct sroce_qp *qp = side->host.end->qp;
	struct host *peer = &side->peer->host;
	bool failed = side->error || side->peer->error == IB_WC_REM_ACCESS_ERR;

	traffic_expect(t, side->completed == side->plan.count);
	traffic_expect(t, !host_ooo_bytes(&side->host));
	traffic_expect(t, !qp->backlog.bytes);
	traffic_expect(t, !wire_counter(side->host.end, icrc_errors));
	traffic_expect(t, !wire_counter(side->host.end, malformed_packets));
	traffic_expect(t, qp->state == (failed ? IB_QPS_ERR : IB_QPS_RTS));
	if (side->error || side->peer->error)
		return;

	traffic_expect(t,
		       next_receive(side, side->received) == side->plan.count);
	traffic_expect(t, !qp->req.ooo.gap.suspected &&
				  !qp->resp.ooo.gap.suspected);
	traffic_expect(t, !qp->req.in_flight && !qp->req.rd_atomics.count);
	traffic_expect(t, qp->req.una_psn ==
				  side->host.settings.first_psn + side->psns);
	traffic_expect(t, peer->end->qp->resp.epsn == qp->req.una_psn);
	traffic_expect(t, *(u64 *)(peer->memory + WORD) == side->word);
	traffic_expect(t, !memchr_inv(side->host.memory + LANDING, 0,
				      side->landing_used + 1));
}

void traffic_run(struct traffic *t)
{
	struct traffic_side *a = &t->sides[0], *b = &t->sides[1], *side;
	u32 i, steps = 0;
	u64 next;

	t->started_at = wire_clock;
	for (side = a; side <= b; side++) {
		side->peer = side == a ? b : a;
		side->post_at = wire_clock;
		side->post_receive_at =
			wire_clock + side->plan.receive_pause_ns;
		for (i = 0; i < side->plan.count; i++)
			plan_work(&t->wire, side, i);
	}
	do {
		if (t->revoke_after_ns &&
		    wire_clock > t->started_at + t->revoke_after_ns)
			host_revoke(&b->host);
		next = post(&t->wire, a);
		next = min_not_zero(next, post(&t->wire, b));
		check_progress(t, a);
		check_progress(t, b);
		cond_resched();
	} while (traffic_expect(t, ++steps < MAX_STEPS) && !t->wrong &&
		 wire_step(&t->wire, next));

	check_end(t, a);
	check_end(t, b);
	for (side = a; side <= b; side++)
		memset(side->host.memory + WORD, 0,
		       sizeof(u64) + side->landing_used + 1);
}
