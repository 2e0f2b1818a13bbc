// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Incasts from 100 Mb/s to 100 Gb/s, with DCQCN's default parameters. Each
 * sender has a link of its own, and they share one switch port. It marks by the
 * length of its queue and never drops, as with PFC.
 */

#include "seeds.h"
#include "vnet/stream.h"

#define PAPER_MARKING { 5000, 200000, 10 }
#define SLOW_MARKING { 20000, 100000, 200 }
/* A lone sender's rate is measured over the time that the link takes for this. */
#define REGAIN_BYTES SZ_512K
#define BURSTS 30
#define BURST_SEED_SHARE 150

struct fabric {
	u32 mbps; /* of every link */
	u32 rtt_us; /* with no queue */
	struct vnet_red red;
	u32 run_ms; /* the second half is measured */
};

struct limits {
	u32 share; /* of the link, in thousandths */
	u32 mean_queue_kb;
	u32 p99_queue_kb;
	u32 jain; /* in thousandths */
	u32 regain_ms;
};

struct incast {
	const struct fabric *fabric;
	u32 senders;
	struct limits limits;
};

static const struct fabric at_100m = { 100, 2000, SLOW_MARKING, 20000 };
static const struct fabric at_200m = { 200, 2000, SLOW_MARKING, 20000 };
static const struct fabric at_1g = { 1000, 100, SLOW_MARKING, 4000 };
static const struct fabric at_40g = { 40000, 4, PAPER_MARKING, 400 };
static const struct fabric at_100g = { 100000, 4, PAPER_MARKING, 400 };

#define LIMITS_100M { 950, 50, 120, 980, 2500 }
#define LIMITS_200M { 950, 60, 160, 980, 2500 }
#define LIMITS_1G { 950, 70, 180, 980, 500 }
#define LIMITS_40G { 975, 110, 210, 980, 30 }
#define LIMITS_100G { 900, 150, 350, 980, 50 }

static const struct incast short_rows[] = {
	{ &at_100m, 8, LIMITS_100M }, { &at_200m, 2, LIMITS_200M },
	{ &at_200m, 8, LIMITS_200M }, { &at_200m, 32, LIMITS_200M },
	{ &at_1g, 8, LIMITS_1G },     { &at_1g, 32, LIMITS_1G },
};

static const struct incast long_rows[] = {
	{ &at_40g, 2, LIMITS_40G },	{ &at_40g, 4, LIMITS_40G },
	{ &at_40g, 8, LIMITS_40G },	{ &at_40g, 12, LIMITS_40G },
	{ &at_40g, 16, LIMITS_40G },	{ &at_40g, 19, LIMITS_40G },
	{ &at_100g, 2, LIMITS_100G },	{ &at_100g, 19, LIMITS_100G },
	{ &at_100g, 100, LIMITS_100G }, { &at_100g, 1000, LIMITS_100G },
};

static void describe(const struct incast *row, char *text)
{
	snprintf(text, KUNIT_PARAM_DESC_SIZE, "%u:1 at %u Mb/s", row->senders,
		 row->fabric->mbps);
}

KUNIT_ARRAY_PARAM(short_rows, short_rows, describe);
KUNIT_ARRAY_PARAM(long_rows, long_rows, describe);

/* Returns the port that they share. */
static struct vnet_link *add_senders(const struct incast *row,
				     struct streams *streams)
{
	u32 rtt_ns = row->fabric->rtt_us * NSEC_PER_USEC;
	struct vnet_shape cable = {
		.mbps = row->fabric->mbps,
		.delay_ns = rtt_ns / 4,
	};
	struct vnet_host *to = vnet_add_host(&cable, &cable);

	to->downlink->shape.red = row->fabric->red;
	for (int i = 0; i < row->senders; i++)
		streams_add(streams, vnet_add_host(&cable, &cable), to,
			    IB_WR_RDMA_WRITE, vnet_random(rtt_ns));
	return to->downlink;
}

/* Stops all but the first. Returns how long that takes to use 90% of its link. */
static u64 time_to_regain(struct streams *streams, u64 give_up_ns)
{
	struct stream *first =
		list_first_entry(&streams->list, struct stream, list);
	const struct vnet_link *link = first->requester->host->uplink;
	u64 interval_ns = div_u64(REGAIN_BYTES * 8000ULL, link->shape.mbps);
	u64 start = vnet.now, bytes;
	struct stream *stream = first;

	list_for_each_entry_continue(stream, &streams->list, list)
		stream_stop(stream);
	do {
		bytes = vnet_link_sent_bytes(link);
		vnet_run(interval_ns);
		bytes = vnet_link_sent_bytes(link) - bytes;
	} while (bytes < REGAIN_BYTES * 9 / 10 &&
		 vnet.now - start < give_up_ns);
	return vnet.now - start;
}

static void incasts(struct kunit *test)
{
	const struct incast *row = test->param_value;
	const struct limits *limits = &row->limits;
	u64 half_ns = row->fabric->run_ms * NSEC_PER_MSEC / 2;
	u32 mbps = row->fabric->mbps, regain_us;
	struct stream_figures got;
	struct streams *streams;
	struct vnet_link *port;

	vnet_open(test, only_seed ?: 1);
	streams = streams_create();
	port = add_senders(row, streams);
	vnet_run(half_ns);
	got = streams_measure(streams, port, half_ns);
	regain_us = div_u64(time_to_regain(streams, half_ns), NSEC_PER_USEC);
	kunit_info(
		test,
		"figures: %u:1 at %u Mb/s, rtt_us=%u, wire_kbps=%u, mean_queue=%u, p99_queue=%u, jain=%u, regain_us=%u\n",
		row->senders, mbps, row->fabric->rtt_us, got.wire_kbps,
		got.mean_queue, got.p99_queue, got.jain, regain_us);

	KUNIT_EXPECT_GT(test, got.wire_kbps, limits->share * mbps);
	KUNIT_EXPECT_LE(test, got.wire_kbps, 1001 * mbps);
	KUNIT_EXPECT_LT(test, got.mean_queue, limits->mean_queue_kb * 1000);
	KUNIT_EXPECT_LT(test, got.p99_queue, limits->p99_queue_kb * 1000);
	KUNIT_EXPECT_GE(test, got.jain, limits->jain);
	KUNIT_EXPECT_LT(test, regain_us, limits->regain_ms * USEC_PER_MSEC);
}

static void long_incasts(struct kunit *test)
{
	incasts(test);
}

/* Eight senders post 256 KiB each, 10 ms after the last burst has ended. */
static void bursts_take_alike(struct kunit *test)
{
	static const struct fabric fabric = { 200, 40, SLOW_MARKING };
	static const struct incast row = { &fabric, 8 };
	u32 us[BURSTS], seed, median, worst;

	for_each_seed(seed, BURST_SEED_SHARE) {
		struct streams *streams;

		vnet_open(test, seed);
		streams = streams_create();
		add_senders(&row, streams);
		for (int i = 0; i < BURSTS; i++) {
			us[i] = div_u64(streams_burst(streams, 4),
					NSEC_PER_USEC);
			vnet_run(10 * NSEC_PER_MSEC);
		}
		median = percentile(us, BURSTS, 50);
		worst = percentile(us, BURSTS, 99);
		kunit_info(test, "bursts: seed=%u, median_us=%u, p99_us=%u\n",
			   seed, median, worst);
		KUNIT_EXPECT_LE_MSG(test, worst, median * 3 / 2, "seed=%u",
				    seed);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(bursts_take_alike),
	KUNIT_CASE_PARAM_ATTR(incasts, short_rows_gen_params,
			      { .speed = KUNIT_SPEED_SLOW }),
	KUNIT_CASE_PARAM_ATTR(long_incasts, long_rows_gen_params,
			      { .speed = KUNIT_SPEED_VERY_SLOW }),
	{},
};

static struct kunit_suite incast_suite = {
	.name = "sroce_incast",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(incast_suite);
