// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The real transport over a faulty wire. traffic.c checks that each message
 * arrives once, in order and intact; each case here adds what its wire allows.
 */

#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "traffic.h"

static uint seeds = 4;
module_param(seeds, uint, 0444);
MODULE_PARM_DESC(seeds, "How many seeds each transport case tries");

static uint only_seed;
module_param_named(seed, only_seed, uint, 0444);
MODULE_PARM_DESC(seed, "Try this seed alone");

#define ANY_OPCODE GENMASK(IB_WR_ATOMIC_FETCH_AND_ADD, 0)
#define ANSWERED GENMASK(IB_WR_ATOMIC_FETCH_AND_ADD, IB_WR_RDMA_READ)
#define TIMEOUT 14
#define TIMEOUT_NS (4096ULL << TIMEOUT)

#define ONE_OF(t, ...)                          \
	one_of(t, (const u32[]){ __VA_ARGS__ }, \
	       sizeof((u32[]){ __VA_ARGS__ }) / sizeof(u32))
#define BOTH(t, counter)                             \
	(wire_counter(&(t)->wire.ends[0], counter) + \
	 wire_counter(&(t)->wire.ends[1], counter))

struct fixture {
	struct traffic traffic;
	u8 memory[2][TRAFFIC_MEMORY] __aligned(8);
};

static u32 one_of(struct traffic *t, const u32 *values, u32 count)
{
	return values[wire_random(&t->wire, count)];
}

static void choose_side(struct traffic *t, struct traffic_side *side)
{
	struct host_settings *settings = &side->host.settings;
	u32 delay = t->wire.shape.delay_ns;

	settings->batching = ONE_OF(t, SROCE_BATCHING_AUTO, SROCE_BATCHING_AUTO,
				    SROCE_BATCHING_ON, SROCE_BATCHING_OFF);
	/* It wraps on the wire, and perhaps in the transport's 32 bits too. */
	settings->first_psn = ONE_OF(t, BIT(24), BIT(31), 0);
	settings->first_psn -= wire_random(&t->wire, 100);
	settings->attr.max_rd_atomic = ONE_OF(t, 1, 2, 3, 16, 128);
	settings->attr.min_rnr_timer = ONE_OF(t, 8, 12, 16);
	settings->attr.retry.timeout = TIMEOUT;
	settings->attr.retry.retry_cnt = 7;
	settings->attr.retry.rnr_retry = 7;

	side->plan.opcodes = ONE_OF(t, ANY_OPCODE, ANY_OPCODE, ANY_OPCODE,
				    ANSWERED, BIT(IB_WR_RDMA_READ),
				    ANY_OPCODE & ~ANSWERED);
	side->plan.count = ONE_OF(t, 4, 16, 48);
	side->plan.packets = 150;
	side->plan.pause_ns = ONE_OF(t, 0, 8 * delay);
}

/* Everything but faults. */
static void choose(struct traffic *t)
{
	struct wire_shape *shape = &t->wire.shape;
	u32 mtu_shift = ONE_OF(t, 8, 9, 10, 11, 12);
	bool ipv6 = ONE_OF(t, false, true);
	int i;

	shape->delay_ns = ONE_OF(t, 5000, 100000, 1000000);
	shape->byte_ns = ONE_OF(t, 1, 8, 40);
	shape->tick_ns = ONE_OF(t, 1, 50000);
	shape->local_queue = ONE_OF(t, SZ_16K, SZ_1M, SZ_1M);
	shape->merges = ONE_OF(t, false, true, true);
	for (i = 0; i < 2; i++) {
		t->sides[i].host.settings.mtu_shift = mtu_shift;
		t->sides[i].host.settings.ipv6 = ipv6;
		choose_side(t, &t->sides[i]);
	}
}

static void connect_hosts(struct traffic *t)
{
	struct fixture *f = container_of(t, struct fixture, traffic);
	struct host *a = &t->sides[0].host, *b = &t->sides[1].host;
	struct wire_end *ends = t->wire.ends;
	struct kunit *test = t->test;

	KUNIT_ASSERT_EQ(
		test, host_open(a, &ends[0], f->memory[0], TRAFFIC_MEMORY), 0);
	KUNIT_ASSERT_EQ(
		test, host_open(b, &ends[1], f->memory[1], TRAFFIC_MEMORY), 0);
	KUNIT_ASSERT_EQ(test, host_connect(a, b), 0);
	KUNIT_ASSERT_EQ(test, host_connect(b, a), 0);
}

static void run(struct traffic *t)
{
	connect_hosts(t);
	traffic_run(t);
}

static void close_hosts(struct traffic *t)
{
	host_close(&t->sides[0].host);
	host_close(&t->sides[1].host);
	memset(t, 0, sizeof(*t));
}

static void try_every_seed(struct kunit *test, void (*try)(struct traffic *t))
{
	struct fixture *f = test->priv;
	struct traffic *t = &f->traffic;
	u32 seed;

	for (seed = only_seed ?: 1; seed <= (only_seed ?: seeds); seed++) {
		bool wrong;

		t->test = test;
		t->seed = seed;
		/* Each case has its own series. */
		wire_init(&t->wire,
			  jhash(test->name, strlen(test->name), seed));
		choose(t);
		try(t);
		wrong = t->wrong;
		close_hosts(t);
		if (wrong)
			return;
	}
}

/* Defines a case, whose body follows and is run for each seed. */
#define PROPERTY(name)                             \
	static void try_##name(struct traffic *t); \
	static void name(struct kunit *test)       \
	{                                          \
		try_every_seed(test, try_##name);  \
	}                                          \
	static void try_##name(struct traffic *t)

static u64 time_taken(struct traffic *t)
{
	return max(t->sides[0].finished_at, t->sides[1].finished_at) -
	       t->started_at;
}

static void run_to_success(struct traffic *t, u64 within_ns)
{
	run(t);
	traffic_expect(t, !t->sides[0].error && !t->sides[1].error);
	traffic_expect(t, time_taken(t) < within_ns);
}

PROPERTY(steady_wire_needs_no_repair)
{
	t->wire.shape.byte_ns = 0;
	run_to_success(t, NSEC_PER_SEC / 4);
	traffic_expect(t, !BOTH(t, retransmitted_packets));
}

/* A sudden queue looks like a lost tail, and like nothing else. */
PROPERTY(queues_cause_only_probes)
{
	run_to_success(t, NSEC_PER_SEC / 4);
	traffic_expect(t, !BOTH(t, out_of_sequence));
	traffic_expect(t, !BOTH(t, packet_seq_err));
	traffic_expect(t, !BOTH(t, implied_nak_seq_err));
	traffic_expect(t, !BOTH(t, local_ack_timeout_err));
	traffic_expect(t, BOTH(t, probes) || !BOTH(t, retransmitted_packets));
}

/* Short messages show a short RTT, which long ones then leave far behind. */
PROPERTY(slow_wire_is_learnt)
{
	struct traffic_side *side;

	t->wire.shape.byte_ns = 800;
	t->wire.shape.local_queue = SZ_1M;
	for (side = t->sides; side < t->sides + 2; side++) {
		side->host.settings.mtu_shift = 12;
		side->host.settings.attr.retry.timeout = 0;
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

	t->wire.faults.loss = 10;
	t->sides[0].host.settings.mtu_shift = 8;
	t->sides[1].host.settings.mtu_shift = 8;
	t->sides[1].plan.count = 0;
	plan->count = 32;
	plan->packets = 1500;
	run_to_success(t, NSEC_PER_SEC / 2);
	traffic_expect(t, !BOTH(t, local_ack_timeout_err));
	traffic_expect(t, BOTH(t, retransmitted_packets) * 100 <=
				  t->sides[0].psns * 15);
}

PROPERTY(survives_loss)
{
	t->wire.faults.loss = ONE_OF(t, 20, 50, 100, 200);
	t->wire.faults.batch_loss = ONE_OF(t, 0, 50);
	t->wire.faults.outage = ONE_OF(t, 0, 10);
	run_to_success(t, 10 * NSEC_PER_SEC);
}

PROPERTY(survives_disorder)
{
	t->wire.faults.duplication = ONE_OF(t, 0, 50, 500);
	t->wire.faults.reordering = ONE_OF(t, 10, 50, 500);
	run_to_success(t, NSEC_PER_SEC);
	traffic_expect(t, !BOTH(t, local_ack_timeout_err));
}

PROPERTY(survives_overlapping_copies)
{
	struct traffic_side *side;

	t->wire.shape.merges = true;
	t->wire.shape.delay_ns = NSEC_PER_MSEC;
	t->wire.shape.byte_ns = 0;
	t->wire.faults.loss = 200;
	t->wire.faults.duplication = 800;
	for (side = t->sides; side < t->sides + 2; side++) {
		side->host.settings.batching = SROCE_BATCHING_ON;
		side->host.settings.mtu_shift = 8;
		side->plan.opcodes = BIT(IB_WR_RDMA_READ);
		side->plan.count = 32;
		side->plan.packets = 96;
		side->plan.pause_ns = 100 * NSEC_PER_MSEC;
	}
	run_to_success(t, 10 * NSEC_PER_SEC);
}

PROPERTY(survives_everything_at_once)
{
	struct wire_faults *faults = &t->wire.faults;
	struct traffic_side *side;

	faults->loss = ONE_OF(t, 5, 30, 100);
	faults->batch_loss = ONE_OF(t, 0, 50);
	faults->outage = ONE_OF(t, 0, 10);
	faults->duplication = ONE_OF(t, 0, 20, 200);
	faults->reordering = ONE_OF(t, 0, 20, 200);
	faults->marking = ONE_OF(t, 0, 10, 200);
	for (side = t->sides; side < t->sides + 2; side++) {
		side->plan.receive_pause_ns = ONE_OF(t, 0, NSEC_PER_MSEC);
		side->host.settings.keeps_nothing = wire_chance(&t->wire, 250);
		/* With no timeout, probes alone must keep it going. */
		side->host.settings.attr.retry.timeout =
			ONE_OF(t, TIMEOUT, TIMEOUT, 0);
	}
	run_to_success(t, 60 * NSEC_PER_SEC);
}

PROPERTY(marks_slow_the_sender)
{
	struct sroce_congestion *sender;

	t->wire.faults.marking = 1000;
	t->sides[1].plan.count = 0;
	t->sides[0].plan.opcodes = BIT(IB_WR_RDMA_WRITE);
	run_to_success(t, 20 * NSEC_PER_SEC);
	sender = &t->wire.ends[0].qp->congestion;
	traffic_expect(t, sender->rp.rate && sender->cnps_received);
	traffic_expect(t, sender->cnps_received == BOTH(t, np_cnp_sent));
	traffic_expect(t,
		       sender->cnps_received <=
			       1 + div_u64(time_taken(t), 50 * NSEC_PER_USEC));
}

PROPERTY(dead_wire_exhausts_retries)
{
	struct traffic_side *side = &t->sides[0];
	u32 timeouts = ONE_OF(t, 1, 2, 4, 8);

	t->sides[1].plan.count = 0;
	side->host.settings.attr.retry.retry_cnt = timeouts - 1;
	side->plan.count = 32;
	side->plan.pause_ns = 0;
	t->wire.faults.dies_after = 1 + wire_random(&t->wire, 32);
	run(t);
	traffic_expect(t, side->error == IB_WC_RETRY_EXC_ERR);
	traffic_expect(t, BOTH(t, local_ack_timeout_err) == timeouts);
	traffic_expect(t, div64_u64(time_taken(t), TIMEOUT_NS) == timeouts);
}

PROPERTY(absent_receive_exhausts_rnr_retries)
{
	struct traffic_side *side = &t->sides[0];
	u32 naks = ONE_OF(t, 1, 2, 7);

	t->sides[1].plan.count = 0;
	/* 1.28 ms */
	t->sides[1].host.settings.attr.min_rnr_timer = 14;
	side->host.settings.attr.retry.rnr_retry = naks - 1;
	side->plan.opcodes = BIT(IB_WR_SEND) | BIT(IB_WR_RDMA_WRITE_WITH_IMM);
	side->plan.receive_pause_ns = NSEC_PER_SEC;
	run(t);
	traffic_expect(t, side->error == IB_WC_RNR_RETRY_EXC_ERR);
	traffic_expect(t, BOTH(t, rnr_nak_retry_err) == naks);
	traffic_expect(t, time_taken(t) >= (naks - 1) * 1280 * NSEC_PER_USEC);
}

static void read_until_revoked(struct traffic *t, u32 after_ns)
{
	struct traffic_side *side = &t->sides[0];

	t->sides[1].plan.count = 0;
	side->plan.opcodes = BIT(IB_WR_RDMA_READ);
	side->plan.count = 24;
	side->plan.packets = SZ_2M >> side->host.settings.mtu_shift;
	side->plan.pause_ns = 0;
	t->revoke_after_ns = after_ns + wire_random(&t->wire, after_ns);
	run(t);
	traffic_expect(t, side->error == IB_WC_REM_ACCESS_ERR);
}

PROPERTY(refusal_overtakes_responses)
{
	t->wire.shape.delay_ns = NSEC_PER_MSEC;
	t->wire.shape.byte_ns = 40;
	t->wire.shape.local_queue = SZ_16K;
	t->wire.shape.merges = false;
	t->wire.faults.reordering = 200;
	read_until_revoked(t, 3 * NSEC_PER_MSEC / 2);
}

/* The wire is so slow that a probe repeats a READ that is partly answered. */
PROPERTY(refusal_follows_a_probe)
{
	t->wire.shape.byte_ns = 2000;
	t->wire.shape.local_queue = SZ_16K;
	t->wire.shape.merges = true;
	t->sides[0].host.settings.attr.max_rd_atomic = 1;
	t->sides[1].host.settings.batching = SROCE_BATCHING_ON;
	read_until_revoked(t, 18 * NSEC_PER_MSEC);
}

static void send_and_wait(struct traffic *t, u8 opcode)
{
	struct host *a = &t->sides[0].host, *b = &t->sides[1].host;
	struct sroce_send_wqe wqe = {
		.opcode = opcode,
		.rdma.rkey = b->region->key,
	};
	struct sroce_cqe cqe;

	host_post_send(a, &wqe, 0, 0);
	while (wire_step(&t->wire, 0))
		;
	traffic_expect(t, host_poll(a, &cqe) && cqe.status == IB_WC_SUCCESS);
}

/* As if messages with so many PSNs had been sent and acknowledged. */
static void skip_psns(struct traffic *t, u32 psns)
{
	struct sroce_requester *req = &t->wire.ends[0].qp->req;

	req->next_psn += psns;
	req->peer_epsn += psns;
	req->una_psn += psns;
	t->wire.ends[1].qp->resp.epsn += psns;
}

/* The last WRITE ends 2^32 PSNs after the READ did. */
static void old_read_is_forgotten(struct kunit *test)
{
	struct traffic *t = &((struct fixture *)test->priv)->traffic;
	u32 i;

	t->test = test;
	wire_init(&t->wire, 1);
	choose(t);
	connect_hosts(t);
	send_and_wait(t, IB_WR_RDMA_READ);
	for (i = 0; i < SZ_1K; i++) {
		skip_psns(t, SZ_4M - 1);
		send_and_wait(t, IB_WR_RDMA_WRITE);
	}
}

static int set_up(struct kunit *test)
{
	struct fixture *f = vzalloc(sizeof(*f));

	if (!f)
		return -ENOMEM;
	get_random_bytes(f->memory[0], TRAFFIC_SOURCE);
	memcpy(f->memory[1], f->memory[0], TRAFFIC_SOURCE);
	test->priv = f;
	return 0;
}

static void tear_down(struct kunit *test)
{
	struct fixture *f = test->priv;

	if (f)
		close_hosts(&f->traffic);
	vfree(f);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(steady_wire_needs_no_repair),
	KUNIT_CASE_SLOW(queues_cause_only_probes),
	KUNIT_CASE_SLOW(slow_wire_is_learnt),
	KUNIT_CASE_SLOW(light_loss_costs_little),
	KUNIT_CASE_SLOW(survives_loss),
	KUNIT_CASE_SLOW(survives_disorder),
	KUNIT_CASE_SLOW(survives_overlapping_copies),
	KUNIT_CASE_SLOW(survives_everything_at_once),
	KUNIT_CASE_SLOW(marks_slow_the_sender),
	KUNIT_CASE_SLOW(dead_wire_exhausts_retries),
	KUNIT_CASE_SLOW(absent_receive_exhausts_rnr_retries),
	KUNIT_CASE_SLOW(refusal_overtakes_responses),
	KUNIT_CASE_SLOW(refusal_follows_a_probe),
	KUNIT_CASE(old_read_is_forgotten),
	{},
};

static struct kunit_suite transport_suite = {
	.name = "sroce_transport",
	.init = set_up,
	.exit = tear_down,
	.test_cases = cases,
};

kunit_test_suite(transport_suite);
