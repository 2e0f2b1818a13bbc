// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What the real transport gets out of lossy, long, shared and unequal paths.
 * A seed's bounds lie just short of the worst figures that have been seen. The
 * mean's is three standard errors below the mean of ten seeds. Raise them when
 * the transport gets better.
 */

#include "seeds.h"
#include "vnet/stream.h"

#define SEED_SHARE 300
#define SEEDS_FOR_A_MEAN 10
#define MS NSEC_PER_MSEC
#define WARM_UP_NS (500 * MS)
#define MEASURED_SECONDS 2

/* Headers leave 189 Mb/s of this. */
#define PORT .mbps = 200, .queue_bytes = SZ_256K
#define MARKING .red = { 20000, 100000, 200 }

struct scenario {
	const char *name;
	/* Adds hosts and streams, and returns the bottleneck. */
	struct vnet_link *(*build)(const struct scenario *scenario,
				   struct streams *streams);
	const struct vnet_shape *port;
	enum ib_wr_opcode opcode;
	u32 streams;

	u32 least_mean_mbps;
	u32 least_mbps;
	u32 least_jain; /* these two in thousandths */
	u32 most_drops;
	u32 seconds; /* that are measured, if not the usual */
};

static const struct vnet_shape nic = { .mbps = 10000, .delay_ns = 10000 };

/* Streams start within a millisecond of each other. */
static void add_stream(const struct scenario *scenario, struct streams *streams,
		       struct vnet_host *from, struct vnet_host *to)
{
	streams_add(streams, from, to, scenario->opcode, vnet_random(MS));
}

/* The path is the same in both directions. Its faults come before its queue. */
static struct vnet_link *two_hosts(const struct scenario *scenario,
				   struct streams *streams)
{
	struct vnet_host *from = vnet_add_host(&nic, scenario->port);
	struct vnet_host *to = vnet_add_host(&nic, scenario->port);

	swap(from->uplink->shape.faults, to->downlink->shape.faults);
	swap(to->uplink->shape.faults, from->downlink->shape.faults);
	add_stream(scenario, streams, from, to);
	return to->downlink;
}

/* All QPs are on one host, whose own queue is the bottleneck. */
static struct vnet_link *slow_nic(const struct scenario *scenario,
				  struct streams *streams)
{
	struct vnet_host *from = vnet_add_host(scenario->port, NULL);
	struct vnet_host *to = vnet_add_host(&nic, NULL);

	for (int i = 0; i < scenario->streams; i++)
		add_stream(scenario, streams, from, to);
	return from->uplink;
}

static struct vnet_link *incast(const struct scenario *scenario,
				struct streams *streams)
{
	struct vnet_host *to = vnet_add_host(&nic, scenario->port);

	for (int i = 0; i < scenario->streams; i++)
		add_stream(scenario, streams, vnet_add_host(&nic, NULL), to);
	return to->downlink;
}

/* An incast whose round trips take 1, 2, 4, 8... ms. */
static struct vnet_link *unequal_rtts(const struct scenario *scenario,
				      struct streams *streams)
{
	struct vnet_host *to = vnet_add_host(&nic, scenario->port);

	for (int i = 0; i < scenario->streams; i++) {
		struct vnet_shape back = { .delay_ns = MS << i };

		add_stream(scenario, streams, vnet_add_host(&nic, &back), to);
	}
	return to->downlink;
}

/* Two flows, whose round trips take 2 and 10 ms. */
static struct vnet_link *two_rtts(const struct scenario *scenario,
				  struct streams *streams)
{
	struct vnet_host *to = vnet_add_host(&nic, scenario->port);
	struct vnet_shape near = { .delay_ns = 2 * MS };
	struct vnet_shape far = { .delay_ns = 10 * MS };

	add_stream(scenario, streams, vnet_add_host(&nic, &near), to);
	add_stream(scenario, streams, vnet_add_host(&nic, &far), to);
	return to->downlink;
}

/* One QP that may use four such ports. */
static struct vnet_link *four_paths(const struct scenario *scenario,
				    struct streams *streams)
{
	struct vnet_shape back = { .delay_ns = MS };
	struct vnet_host *from = vnet_add_host(&nic, &back);
	struct vnet_host *to = vnet_add_host(&nic, NULL);

	for (int i = 0; i < 4; i++)
		vnet_route(from->uplink, vnet_add_link(scenario->port));
	streams->settings.multipath = true;
	add_stream(scenario, streams, from, to);
	return from->uplink->routes[0];
}

/* ECMP spreads a host's QPs over the port, and one half as fast and longer. */
static struct vnet_link *unequal_paths(const struct scenario *scenario,
				       struct streams *streams)
{
	struct vnet_host *from = vnet_add_host(&nic, NULL);
	struct vnet_host *to = vnet_add_host(&nic, NULL);
	struct vnet_link *fast = vnet_add_link(scenario->port);
	struct vnet_link *slow = vnet_add_link(scenario->port);

	slow->shape.mbps /= 2;
	slow->shape.delay_ns *= 4;
	vnet_route(from->uplink, fast);
	vnet_route(from->uplink, slow);
	for (int i = 0; i < scenario->streams; i++)
		add_stream(scenario, streams, from, to);
	return fast;
}

static const struct vnet_shape clean = { PORT, .delay_ns = MS };
static const struct vnet_shape loss1 = { PORT, .delay_ns = MS,
					 .faults.loss = 10 };
static const struct vnet_shape loss5 = { PORT, .delay_ns = MS,
					 .faults.loss = 50 };
static const struct vnet_shape loss10 = { PORT, .delay_ns = MS,
					  .faults.loss = 100 };
/* netem's "loss gemodel 1% 25%". */
#define RUNS .faults.loss = 10, .faults.loss_run = 750
static const struct vnet_shape runs = { PORT, RUNS, .delay_ns = MS };
static const struct vnet_shape late5 = { PORT, .delay_ns = MS,
					 .faults.reordering = 50 };
static const struct vnet_shape far_loss01 = { PORT, .delay_ns = 20 * MS,
					      .faults.loss = 1 };
static const struct vnet_shape far_loss1 = { PORT, .delay_ns = 20 * MS,
					     .faults.loss = 10 };
static const struct vnet_shape far = { PORT, .delay_ns = 5 * MS };
static const struct vnet_shape farther = { PORT, .delay_ns = 25 * MS };
static const struct vnet_shape drops = { PORT };
static const struct vnet_shape marks = { PORT, MARKING };
static const struct vnet_shape core = { PORT, MARKING, .delay_ns = MS };
static const struct vnet_shape local = { .mbps = 200, .delay_ns = MS };

#define OP_SEND IB_WR_SEND
#define OP_WRITE IB_WR_RDMA_WRITE
#define OP_READ IB_WR_RDMA_READ

static const struct scenario scenarios[] = {
	{ "clean SEND", two_hosts, &clean, OP_SEND, 1, 188, 188, 1000, 0 },
	{ "clean WRITE", two_hosts, &clean, OP_WRITE, 1, 188, 188, 1000, 0 },
	{ "clean READ", two_hosts, &clean, OP_READ, 1, 188, 188, 1000, 0 },
	{ "1% loss SEND", two_hosts, &loss1, OP_SEND, 1, 188, 186, 1000, 0 },
	{ "1% loss WRITE", two_hosts, &loss1, OP_WRITE, 1, 188, 186, 1000, 0 },
	{ "1% loss READ", two_hosts, &loss1, OP_READ, 1, 188, 186, 1000, 0 },
	{ "5% loss SEND", two_hosts, &loss5, OP_SEND, 1, 187, 185, 1000, 0 },
	{ "5% loss WRITE", two_hosts, &loss5, OP_WRITE, 1, 187, 185, 1000, 0 },
	{ "5% loss READ", two_hosts, &loss5, OP_READ, 1, 187, 185, 1000, 0 },
	{ "10% loss WRITE", two_hosts, &loss10, OP_WRITE, 1, 187, 184, 1000,
	  0 },
	{ "10% loss READ", two_hosts, &loss10, OP_READ, 1, 187, 184, 1000, 0 },
	{ "4% in runs WRITE", two_hosts, &runs, OP_WRITE, 1, 181, 175, 1000,
	  0 },
	{ "4% in runs READ", two_hosts, &runs, OP_READ, 1, 180, 172, 1000, 0 },
	{ "5% late WRITE", two_hosts, &late5, OP_WRITE, 1, 188, 186, 1000, 2 },
	{ "5% late READ", two_hosts, &late5, OP_READ, 1, 188, 186, 1000, 2 },
	{ "40 ms 0.1% WRITE", two_hosts, &far_loss01, OP_WRITE, 1, 184, 175,
	  1000, 30 },
	{ "40 ms 0.1% READ", two_hosts, &far_loss01, OP_READ, 1, 184, 175, 1000,
	  30 },
	{ "40 ms 1% WRITE", two_hosts, &far_loss1, OP_WRITE, 1, 184, 175, 1000,
	  30 },
	{ "40 ms 1% READ", two_hosts, &far_loss1, OP_READ, 1, 184, 175, 1000,
	  30 },
	{ "10 ms WRITE", two_hosts, &far, OP_WRITE, 1, 188, 188, 1000, 2 },
	{ "50 ms WRITE", two_hosts, &farther, OP_WRITE, 1, 160, 155, 1000, 15 },
	{ "50 ms READ", two_hosts, &farther, OP_READ, 1, 160, 155, 1000, 15 },
	{ "8:1 marking", incast, &marks, OP_WRITE, 8, 188, 187, 985, 0 },
	{ "8:1 marking READ", incast, &marks, OP_READ, 8, 188, 187, 990, 0 },
	{ "32:1 marking", incast, &marks, OP_WRITE, 32, 188, 187, 980, 0 },
	{ "8:1 tail drop", incast, &drops, OP_WRITE, 8, 188, 187, 955, 10 },
	{ "32:1 tail drop", incast, &drops, OP_WRITE, 32, 188, 187, 650, 180,
	  4 },
	{ "4 RTTs marking", unequal_rtts, &marks, OP_WRITE, 4, 186, 185, 950,
	  0 },
	{ "4 RTTs tail drop", unequal_rtts, &drops, OP_WRITE, 4, 188, 187, 850,
	  3 },
	{ "2 RTTs marking", two_rtts, &marks, OP_WRITE, 2, 184, 180, 900, 0 },
	{ "2 RTTs tail drop", two_rtts, &drops, OP_WRITE, 2, 188, 188, 900, 3,
	  10 },
	{ "4 paths WRITE", four_paths, &clean, OP_WRITE, 1, 710, 680, 1000,
	  20 },
	{ "4 paths READ", four_paths, &clean, OP_READ, 1, 700, 670, 1000, 20 },
	{ "4 paths marking", four_paths, &core, OP_WRITE, 1, 665, 620, 1000,
	  0 },
	{ "2 paths marking", unequal_paths, &core, OP_WRITE, 16, 275, 268, 385,
	  0 },
	{ "8 QPs on one NIC", slow_nic, &local, OP_WRITE, 8, 188, 188, 990, 0 },
};

KUNIT_ARRAY_PARAM_DESC(scenarios, scenarios, name);

/* Returns the goodput, in kb/s. */
static u32 try_scenario(struct kunit *test, const struct scenario *scenario,
			u32 seed)
{
	struct stream_figures got;
	struct vnet_link *bottleneck;
	struct streams *streams;

	vnet_open(test, seed);
	streams = streams_create();
	/* With 16, these short READs could not fill a long path. */
	streams->settings.attr.max_rd_atomic = SROCE_MAX_RD_ATOMIC;
	bottleneck = scenario->build(scenario, streams);
	vnet_run(WARM_UP_NS);
	got = streams_measure(streams, bottleneck,
			      (scenario->seconds ?: MEASURED_SECONDS) *
				      NSEC_PER_SEC);
	kunit_info(
		test,
		"figures: %s, seed=%u, goodput_kbps=%u, slowest_kbps=%u, jain=%u, drops=%u, mean_queue=%u\n",
		scenario->name, seed, got.goodput_kbps, got.slowest_kbps,
		got.jain, got.drops, got.mean_queue);

	KUNIT_EXPECT_GE_MSG(test, got.goodput_kbps, 1000 * scenario->least_mbps,
			    "seed=%u", seed);
	KUNIT_EXPECT_GE_MSG(test, got.jain, scenario->least_jain, "seed=%u",
			    seed);
	KUNIT_EXPECT_LE_MSG(test, got.drops, scenario->most_drops, "seed=%u",
			    seed);
	return got.goodput_kbps;
}

static void paths(struct kunit *test)
{
	const struct scenario *scenario = test->param_value;
	u32 seed, tried = 0, sum = 0;

	if (only_row && scenario != scenarios + only_row - 1)
		kunit_skip(test, "another row was asked for");
	for_each_seed(seed, SEED_SHARE) {
		sum += try_scenario(test, scenario, seed);
		tried++;
	}
	if (tried >= SEEDS_FOR_A_MEAN)
		KUNIT_EXPECT_GE(test, sum / tried,
				1000 * scenario->least_mean_mbps);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM_ATTR(paths, scenarios_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	{},
};

static struct kunit_suite goodput_suite = {
	.name = "sroce_goodput",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(goodput_suite);
