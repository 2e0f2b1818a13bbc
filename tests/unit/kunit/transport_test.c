// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The real transport over a faulty wire. traffic.c checks that each message
 * arrives once, in order and intact; each case here adds what its wire allows.
 * Each runs between two sroce hosts, and with the model NIC as either side.
 */

#include "property.h"

#define TIMEOUT 14
#define TIMEOUT_NS (4096ULL << TIMEOUT)

static u64 time_taken(struct traffic *t)
{
	return max(t->sides[0].finished_at, t->sides[1].finished_at) -
	       t->started_at;
}

static void run_to_success(struct traffic *t, u64 within_ns)
{
	traffic_run(t);
	traffic_expect(t, !t->sides[0].error && !t->sides[1].error);
	traffic_expect(t, time_taken(t) < within_ns);
}

PROPERTY(steady_wire_needs_no_repair)
{
	t->wire.mbps = 0;
	run_to_success(t, NSEC_PER_SEC / 4);
	if (NIC(t, refused_checksums))
		return;
	traffic_expect(t, !ALL(t, retransmitted_packets));
}

/* A sudden queue looks like a lost tail, and like nothing else. */
PROPERTY(queues_cause_only_probes)
{
	run_to_success(t, NSEC_PER_SEC / 4);
	if (NIC(t, refused_checksums))
		return;
	traffic_expect(t, !ALL(t, out_of_sequence));
	traffic_expect(t, !ALL(t, packet_seq_err));
	traffic_expect(t, !ALL(t, implied_nak_seq_err));
	traffic_expect(t, !ALL(t, local_ack_timeout_err));
	traffic_expect(t, BOTH(t, probes) || !ALL(t, retransmitted_packets));
}

/* Short messages show a short RTT, which long ones then leave far behind. */
PROPERTY(slow_wire_is_learnt)
{
	struct traffic_side *side;

	t->wire.mbps = 10;
	t->local_queue = SZ_1M;
	for_each_side(side, t) {
		side->settings.mtu_shift = 12;
		side->settings.attr.retry.timeout = 0;
		side->plan.opcodes = BIT(IB_WR_RDMA_WRITE);
		side->plan.count = 48;
		side->plan.packets = 1000;
		side->plan.pause_ns = 0;
	}
	run_to_success(t, 20 * NSEC_PER_SEC);
	traffic_expect(t, BOTH(t, probes) <
				  (t->sides[0].psns + t->sides[1].psns) / 5);
}

PROPERTY(light_loss_costs_little)
{
	struct traffic_plan *plan = &t->sides[0].plan;
	u64 allowed, discarded;

	t->wire.faults.loss = 10;
	t->sides[0].settings.mtu_shift = 8;
	t->sides[1].settings.mtu_shift = 8;
	t->sides[1].plan.count = 0;
	plan->count = 32;
	plan->packets = 1500;
	run_to_success(t, NSEC_PER_SEC / 2);
	traffic_expect(t, !BOTH(t, local_ack_timeout_err));
	/* A NIC that goes back decides for itself how much is sent again. */
	if (t->sides[0].is_nic)
		return;
	/* Without SACKs, all after each gap is resent, though sroce has kept it. */
	if (!t->sides[1].is_nic && traffic_is_plain(t))
		return;
	/* What a NIC has thrown away has to be sent again. */
	discarded = NIC(t, out_of_sequence) + NIC(t, refused_checksums);
	/* Of a few short messages, chance may lose more than 15%. */
	allowed = max(t->sides[0].psns * 15 / 100, 2 * t->lost);
	traffic_expect(t,
		       BOTH(t, retransmitted_packets) <= allowed + discarded);
}

/* The first run only lets the two find each other. */
PROPERTY(only_what_is_lost_is_resent)
{
	struct traffic_plan *plan = &t->sides[0].plan;
	bool atomics = vnet_chance(500);
	struct traffic_side *side;

	if (traffic_has_nic(t))
		kunit_skip(t->test, "the NIC sends no SACKs");
	t->wire.mbps = 0;
	for_each_side(side, t) {
		side->settings.plain = false;
		side->settings.multipath = false;
		side->settings.mtu_shift = 8;
	}
	t->sides[1].plan.count = 0;
	plan->opcodes = atomics ? BIT(IB_WR_ATOMIC_FETCH_AND_ADD) :
				  ANY_OPCODE & ~RD_ATOMIC;
	run_to_success(t, NSEC_PER_SEC);

	t->wire.faults.loss = ONE_OF(10, 50, 100);
	plan->count = 32;
	plan->packets = 600;
	run_to_success(t, 2 * NSEC_PER_SEC);
	/* An atomic's response has to be asked for again, and then sent again. */
	traffic_expect(t, BOTH(t, retransmitted_packets) <=
				  (1 + atomics) * (t->lost + BOTH(t, probes)));
}

PROPERTY(survives_loss)
{
	t->wire.faults.loss = ONE_OF(20, 50, 100, 200);
	/* Going back N is not expected to cope with runs of loss in this time. */
	if (!traffic_has_nic(t) && !traffic_is_plain(t))
		t->wire.faults.loss_run = ONE_OF(0, 0, 500);
	t->wire.faults.batch_loss = ONE_OF(0, 50);
	t->wire.faults.outage = ONE_OF(0, 10);
	run_to_success(t, 10 * NSEC_PER_SEC);
}

/* Answers to retransmissions then beat min_rtt, as if they were for the originals. */
PROPERTY(path_may_get_shorter)
{
	t->wire.delay_ns = 4 * NSEC_PER_MSEC;
	run_to_success(t, 2 * NSEC_PER_SEC);
	/* The NIC's rules go by the delay, so they need a pause at the change. */
	vnet_run(2 * t->wire.delay_ns);
	t->wire.delay_ns /= 4;
	t->wire.faults.loss = 200;
	run_to_success(t, 10 * NSEC_PER_SEC);
}

PROPERTY(survives_disorder)
{
	t->wire.faults.duplication = ONE_OF(0, 50, 500);
	t->wire.faults.reordering = ONE_OF(10, 50, 500);
	/* A NIC drops all that overtakes a packet, so this is heavy loss to it. */
	if (t->sides[0].is_nic || t->sides[1].is_nic) {
		run_to_success(t, 10 * NSEC_PER_SEC);
		return;
	}
	run_to_success(t, NSEC_PER_SEC);
	traffic_expect(t, !BOTH(t, local_ack_timeout_err));
}

PROPERTY(survives_overlapping_copies)
{
	struct traffic_side *side;

	t->wire.keeps_batches = true;
	t->wire.delay_ns = NSEC_PER_MSEC;
	t->wire.mbps = 0;
	t->wire.faults.loss = 200;
	t->wire.faults.duplication = 800;
	for_each_side(side, t) {
		side->settings.batching = SROCE_BATCHING_ON;
		side->settings.mtu_shift = 8;
		side->plan.opcodes = BIT(IB_WR_RDMA_READ);
		side->plan.count = 32;
		side->plan.packets = 96;
		side->plan.pause_ns = 100 * NSEC_PER_MSEC;
	}
	run_to_success(t, 10 * NSEC_PER_SEC);
}

PROPERTY(survives_everything_at_once)
{
	struct vnet_faults *faults = &t->wire.faults;
	struct traffic_side *side;

	faults->loss = ONE_OF(5, 30, 100);
	faults->batch_loss = ONE_OF(0, 50);
	faults->outage = ONE_OF(0, 10);
	faults->duplication = ONE_OF(0, 20, 200);
	faults->reordering = ONE_OF(0, 20, 200);
	faults->marking = ONE_OF(0, 10, 200);
	for_each_side(side, t) {
		side->plan.receive_pause_ns = ONE_OF(0, NSEC_PER_MSEC);
		side->keeps_nothing = vnet_chance(250);
		/* With no timeout, probes alone must keep it going. */
		side->settings.attr.retry.timeout = ONE_OF(TIMEOUT, TIMEOUT, 0);
		if (side->is_nic)
			side->settings.attr.retry.timeout = TIMEOUT;
	}
	run_to_success(t, 60 * NSEC_PER_SEC);
}

PROPERTY(marks_slow_the_sender)
{
	const struct endpoint *sender;
	u64 cnps;

	t->wire.faults.marking = 1000;
	t->sides[1].plan.count = 0;
	t->sides[0].plan.opcodes = BIT(IB_WR_RDMA_WRITE);
	run_to_success(t, 20 * NSEC_PER_SEC);
	sender = t->sides[0].end;
	cnps = sender->qp ? sender->qp->congestion.cnps_received :
			    NIC(t, rp_cnp_handled);
	traffic_expect(t, sender->qp ? sender->qp->congestion.rp.rate :
				       sender->nic_qp->dcqcn.rate_mbps);
	traffic_expect(t, cnps && cnps == ALL(t, np_cnp_sent));
	traffic_expect(t,
		       cnps <= 1 + div_u64(time_taken(t), 50 * NSEC_PER_USEC));
}

PROPERTY(dead_wire_exhausts_retries)
{
	struct traffic_side *side = &t->sides[0];
	u32 timeouts = ONE_OF(1, 2, 4, 8);

	t->sides[1].plan.count = 0;
	side->settings.attr.retry.retry_cnt = timeouts - 1;
	side->plan.count = 32;
	side->plan.pause_ns = 0;
	t->dies_after = 1 + vnet_random(32);
	traffic_run(t);
	traffic_expect(t, side->error == IB_WC_RETRY_EXC_ERR);
	traffic_expect(t, ALL(t, local_ack_timeout_err) == timeouts);
	traffic_expect(t, div64_u64(time_taken(t), TIMEOUT_NS) == timeouts);
}

PROPERTY(absent_receive_exhausts_rnr_retries)
{
	struct traffic_side *side = &t->sides[0];
	u32 naks = ONE_OF(1, 2, 7);

	t->sides[1].plan.count = 0;
	/* 1.28 ms */
	t->sides[1].settings.attr.min_rnr_timer = 14;
	side->settings.attr.retry.rnr_retry = naks - 1;
	side->plan.opcodes = BIT(IB_WR_SEND) | BIT(IB_WR_RDMA_WRITE_WITH_IMM);
	side->plan.receive_pause_ns = NSEC_PER_SEC;
	traffic_run(t);
	traffic_expect(t, side->error == IB_WC_RNR_RETRY_EXC_ERR);
	traffic_expect(t, ALL(t, rnr_nak_retry_err) == naks);
	traffic_expect(t, time_taken(t) >= (naks - 1) * 1280 * NSEC_PER_USEC);
}

static void read_until_revoked(struct traffic *t, u32 after_ns)
{
	struct traffic_side *side = &t->sides[0];

	t->sides[1].plan.count = 0;
	side->plan.opcodes = BIT(IB_WR_RDMA_READ);
	side->plan.count = 24;
	side->plan.packets = SZ_2M >> side->settings.mtu_shift;
	side->plan.pause_ns = 0;
	t->revoke_after_ns = after_ns + vnet_random(after_ns);
	traffic_run(t);
	/* A NIC repeats a READ for a late response, and a repeat gets no NAK. */
	if (NIC(t, implied_nak_seq_err) && side->error == IB_WC_RETRY_EXC_ERR &&
	    AT(t->sides[1], remote_access_errors))
		return;
	traffic_expect(t, side->error == IB_WC_REM_ACCESS_ERR);
}

PROPERTY(refusal_overtakes_responses)
{
	t->wire.delay_ns = NSEC_PER_MSEC;
	t->wire.mbps = 200;
	t->local_queue = SZ_16K;
	t->wire.keeps_batches = false;
	t->wire.faults.reordering = 200;
	read_until_revoked(t, 3 * NSEC_PER_MSEC / 2);
}

/* The wire is so slow that a probe repeats a READ that is partly answered. */
PROPERTY(refusal_follows_a_probe)
{
	t->wire.mbps = 4;
	t->local_queue = SZ_16K;
	t->wire.keeps_batches = true;
	t->sides[0].settings.attr.max_rd_atomic = 1;
	t->sides[1].settings.batching = SROCE_BATCHING_ON;
	read_until_revoked(t, 18 * NSEC_PER_MSEC);
}

/* A case holds its result and its log, so each suite needs its own. */
#define CASES                                                         \
	{                                                             \
		KUNIT_CASE_SLOW(steady_wire_needs_no_repair),         \
		KUNIT_CASE_SLOW(queues_cause_only_probes),            \
		KUNIT_CASE_SLOW(slow_wire_is_learnt),                 \
		KUNIT_CASE_SLOW(light_loss_costs_little),             \
		KUNIT_CASE_SLOW(only_what_is_lost_is_resent),         \
		KUNIT_CASE_SLOW(survives_loss),                       \
		KUNIT_CASE_SLOW(path_may_get_shorter),                \
		KUNIT_CASE_SLOW(survives_disorder),                   \
		KUNIT_CASE_SLOW(survives_overlapping_copies),         \
		KUNIT_CASE_SLOW(survives_everything_at_once),         \
		KUNIT_CASE_SLOW(marks_slow_the_sender),               \
		KUNIT_CASE_SLOW(dead_wire_exhausts_retries),          \
		KUNIT_CASE_SLOW(absent_receive_exhausts_rnr_retries), \
		KUNIT_CASE_SLOW(refusal_overtakes_responses),         \
		KUNIT_CASE_SLOW(refusal_follows_a_probe),             \
		{},                                                   \
	}

static struct kunit_case cases[] = CASES;
static struct kunit_case nic_first_cases[] = CASES;
static struct kunit_case nic_second_cases[] = CASES;

static struct kunit_suite transport_suite = {
	.name = "sroce_transport",
	.init = property_init,
	.exit = vnet_close,
	.test_cases = cases,
};

static struct kunit_suite nic_first_suite = {
	.name = "sroce_nic_first",
	.init = property_init_nic_first,
	.exit = vnet_close,
	.test_cases = nic_first_cases,
};

static struct kunit_suite nic_second_suite = {
	.name = "sroce_nic_second",
	.init = property_init_nic_second,
	.exit = vnet_close,
	.test_cases = nic_second_cases,
};

kunit_test_suites(&transport_suite, &nic_first_suite, &nic_second_suite);
