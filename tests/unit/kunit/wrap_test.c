// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Counters that wrap, and PSNs that are remembered for too long. Every seeded
 * case starts just before the wraps (vnet/wrap.c), so these add only the rest.
 */

#include "property.h"
#include "vnet/wrap.h"

#define MESSAGES 48
#define MSN_MASK GENMASK(23, 0)

#define LEAPS 4
/* At 100 Gb/s and MTU 1024, 2^30 packets take longer than this. */
#define LEAP_NS (60 * NSEC_PER_SEC)

static void plan_one_way(struct traffic *t, enum ib_wr_opcode opcode)
{
	t->sides[0].plan.opcodes = BIT(opcode);
	t->sides[0].plan.count = MESSAGES;
	t->sides[0].plan.packets = 10 * WRAP_MAX_PACKETS;
	t->sides[1].plan.count = 0;
	traffic_connect(t);
}

static bool has_wrapped(u32 before, u32 after, u32 mask)
{
	return (after & mask) < (before & mask);
}

PROPERTY(sends_cross_the_wraps)
{
	struct traffic_side *from = &t->sides[0], *to = &t->sides[1];
	struct sroce_qp *qp;
	u32 msn, sq, rq, cq;
	u16 ip_id;

	/* A SACK has no MSN, and may be the last acknowledgment. */
	from->settings.plain = true;
	plan_one_way(t, IB_WR_SEND);
	qp = from->end->qp;
	ip_id = qp->flow.ip_id;
	sq = qp->sq.oldest;
	cq = from->end->cq.head;
	rq = to->end->qp->rq.tail;
	msn = to->end->qp->resp.msn;
	traffic_run(t);
	traffic_expect(t, !from->error && !to->error);
	traffic_expect(t, to->last_msn == ((msn + MESSAGES) & MSN_MASK));
	traffic_expect(t, has_wrapped(msn, to->last_msn, MSN_MASK));
	traffic_expect(t, has_wrapped(from->end->first_psn, from->next_psn,
				      SROCE_PSN_MASK));
	traffic_expect(t, qp->flow.ip_id < ip_id);
	traffic_expect(t, qp->sq.oldest < sq && from->end->cq.head < cq);
	traffic_expect(t, to->end->qp->rq.tail < rq);
}

PROPERTY(reads_cross_the_wraps)
{
	struct sroce_qp *requester, *responder;
	u32 request, resource;

	t->wire.faults.loss = ONE_OF(0, 50);
	plan_one_way(t, IB_WR_RDMA_READ);
	requester = t->sides[0].end->qp;
	responder = t->sides[1].end->qp;
	request = requester->req.rd_atomics.oldest;
	resource = responder->resp.resources.end;
	traffic_run(t);
	traffic_expect(t, !t->sides[0].error);
	traffic_expect(t, responder->resp.resources.end < resource);
	/* READs in many pieces may take this 8-bit index all the way round. */
	request += responder->resp.resources.end - resource;
	traffic_expect(t, request > U8_MAX);
	traffic_expect(t, requester->req.rd_atomics.oldest == (u8)request);
}

static void run_with_faults(struct traffic *t)
{
	struct traffic_side *side;

	t->wire.faults.loss = ONE_OF(10, 100);
	t->wire.faults.duplication = ONE_OF(0, 100);
	t->wire.faults.reordering = ONE_OF(0, 100);
	t->wire.faults.marking = ONE_OF(0, 0, 20);
	for_each_side(side, t) {
		side->plan.opcodes = ONE_OF(ANY_OPCODE, BIT(IB_WR_RDMA_READ),
					    ANY_OPCODE & ~RD_ATOMIC);
		side->plan.count = 16;
		side->plan.packets = 40;
		side->plan.receive_pause_ns = ONE_OF(0, NSEC_PER_MSEC);
	}
	traffic_run(t);
	traffic_expect(t, !t->sides[0].error && !t->sides[1].error);
}

/* This is all the chance that the transport gets to forget. */
static void write_once(struct traffic *t)
{
	struct traffic_side *side;

	t->wire.faults = (struct vnet_faults){};
	for_each_side(side, t)
		side->plan = (struct traffic_plan){
			.opcodes = BIT(IB_WR_RDMA_WRITE),
			.count = 1,
			.packets = 1,
		};
	traffic_run(t);
}

/* Two runs with faults, which start @distance PSNs apart. */
static u32 digest_of_runs(struct traffic *t, u64 distance)
{
	struct traffic_side *side;

	property_restart(t);
	for_each_side(side, t)
		side->keeps_nothing = vnet_chance(250);
	run_with_faults(t);
	for (int leap = 1; leap <= LEAPS; leap++) {
		write_once(t);
		vnet_run(LEAP_NS);
		for_each_side(side, t) {
			side->next_psn =
				side->end->first_psn + distance / LEAPS * leap;
			wrap_leap(side->end, side->peer->end, side->next_psn);
		}
	}
	run_with_faults(t);
	return t->digest;
}

/*
 * After 2^31 PSNs an old one seems to lie ahead, and after 2^32 it comes again.
 * All these distances look the same in 24 bits. So unless an old PSN is still
 * being compared, the same packets cross the wire at the same times.
 */
PROPERTY(old_psns_are_forgotten)
{
	u32 digest = digest_of_runs(t, 1ULL << 30);

	traffic_expect(t, digest_of_runs(t, 3ULL << 30) == digest);
	traffic_expect(t, digest_of_runs(t, 1ULL << 32) == digest);
}

static void send_and_wait(struct traffic *t, u8 opcode)
{
	struct endpoint *from = t->sides[0].end, *to = t->sides[1].end;
	struct sroce_send_wqe wqe = {
		.opcode = opcode,
		.rdma.rkey = to->region->key,
	};
	struct sroce_cqe cqe;

	endpoint_post_send(from, &wqe, 0, 0);
	while (vnet_step(0))
		;
	traffic_expect(t, endpoint_poll(from, &cqe) &&
				  cqe.status == IB_WC_SUCCESS);
}

/* The last WRITE ends 2^32 PSNs after the READ did. */
static void try_old_read(struct traffic *t)
{
	struct traffic_side *from = &t->sides[0], *to = &t->sides[1];

	traffic_connect(t);
	send_and_wait(t, IB_WR_RDMA_READ);
	for (u32 i = 1; i <= SZ_1K; i++) {
		wrap_leap(from->end, to->end, from->next_psn + i * SZ_4M);
		send_and_wait(t, IB_WR_RDMA_WRITE);
	}
}

static void old_read_is_forgotten(struct kunit *test)
{
	property_try_seed(test, try_old_read, 1);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(sends_cross_the_wraps),
	KUNIT_CASE_SLOW(reads_cross_the_wraps),
	KUNIT_CASE_SLOW(old_psns_are_forgotten),
	KUNIT_CASE(old_read_is_forgotten),
	{},
};

static struct kunit_suite wrap_suite = {
	.name = "sroce_wrap",
	.init = property_init,
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(wrap_suite);
