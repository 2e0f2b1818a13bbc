// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How soon one QP makes use of a path that is new, long, fat, or has changed. */

#include "nic/nic.h"
#include "vnet/stream.h"

#define MS NSEC_PER_MSEC
#define PATHS 4
#define LOSSY_SEEDS 4

static const u8 opcodes[] = { IB_WR_RDMA_WRITE, IB_WR_RDMA_READ };
static const struct vnet_shape nic = { .mbps = 40000 };

struct test_path {
	struct vnet_host *from;
	struct vnet_host *to;
	struct streams *streams;
};

static struct test_path lay_seeded_path(struct kunit *test, u32 seed, u32 mbps,
					u32 rtt_ms, u32 queue_bytes,
					typeof(vnet_add_host) *add_peer)
{
	struct vnet_shape port = {
		.mbps = mbps,
		.delay_ns = rtt_ms * MS / 2,
		.queue_bytes = queue_bytes,
	};
	struct test_path path;

	vnet_open(test, seed);
	path.from = vnet_add_host(&nic, &port);
	path.to = add_peer(&nic, &port);
	path.streams = streams_create();
	path.streams->settings.attr.max_rd_atomic =
		path.to->rnic ? NIC_MAX_RD_ATOMIC : SROCE_MAX_RD_ATOMIC;
	return path;
}

static struct test_path lay_path(struct kunit *test, u32 mbps, u32 rtt_ms,
				 u32 queue_bytes,
				 typeof(vnet_add_host) *add_peer)
{
	return lay_seeded_path(test, 1, mbps, rtt_ms, queue_bytes, add_peer);
}

static struct stream *start(struct test_path *path, u8 opcode)
{
	return streams_add(path->streams, path->from, path->to, opcode, 0);
}

static u32 goodput_mbps(struct kunit *test, struct test_path *path, u32 ms)
{
	u32 kbps = streams_measure(path->streams, path->to->downlink, ms * MS)
			   .goodput_kbps;

	kunit_info(test, "%u kb/s\n", kbps);
	return kbps / 1000;
}

static void new_qp_starts_quickly(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct test_path path =
			lay_path(test, 100, 42, SZ_512K, vnet_add_host);

		start(&path, opcodes[i]);
		KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 3000), 80);
	}
}

/* The benchmark's 40 ms rows. In three seconds the start weighs heavily. */
static void lossy_long_path_is_filled_quickly(struct kunit *test)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(opcodes); i++) {
		u32 sum = 0;

		for (u32 seed = 1; seed <= LOSSY_SEEDS; seed++) {
			struct test_path path = lay_seeded_path(
				test, seed, 200, 40, SZ_256K, vnet_add_host);

			path.from->uplink->shape.faults.loss = i / 2 ? 10 : 1;
			path.to->uplink->shape.faults.loss = i / 2 ? 10 : 1;
			start(&path, opcodes[i % 2]);
			sum += streams_measure(path.streams, path.to->downlink,
					       3000 * MS)
				       .goodput_kbps;
		}
		KUNIT_EXPECT_GE(test, sum / LOSSY_SEEDS,
				i / 2 ? 165000 : 172000);
	}
}

static void longer_path_is_filled_again(struct kunit *test)
{
	for (int i = 0; i < 2 * ARRAY_SIZE(opcodes); i++) {
		struct test_path path =
			lay_path(test, 100, 2, SZ_512K, vnet_add_host);

		path.from->uplink->shape.faults.loss = i / 2 * 10;
		start(&path, opcodes[i % 2]);
		vnet_run(2000 * MS);
		path.from->downlink->shape.delay_ns = 21 * MS;
		path.to->downlink->shape.delay_ns = 21 * MS;
		vnet_run(2000 * MS);
		/* 90% of what headers leave. */
		KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 1000), 85);
	}
}

/* The QP's timeout is 67 ms. */
static void rtt_may_exceed_the_timeout(struct kunit *test)
{
	for (int i = 0; i < 6; i++) {
		struct test_path path =
			lay_path(test, 50, i % 2 ? 200 : 80, SZ_2M,
				 i < 4 ? vnet_add_host : nic_add_host);

		start(&path, opcodes[i / 2 % 2]);
		vnet_run(3000 * MS);
		KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 3000), 40);
	}
}

static void window_fills_10_gbit_at_20_ms(struct kunit *test)
{
	struct test_path path =
		lay_path(test, 10000, 20, SZ_16M, vnet_add_host);

	path.streams->settings.mtu_shift = 12;
	path.streams->message = SZ_512K;
	start(&path, IB_WR_RDMA_WRITE);
	vnet_run(400 * MS);
	KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 100), 9500);
}

/* Four paths of 2 ms. Returns the first one's packets, in thousandths of all. */
static u32 share_after_10_rtts(struct kunit *test, u8 opcode,
			       struct vnet_shape spoilt)
{
	struct vnet_shape port = { .mbps = 200,
				   .delay_ns = MS,
				   .queue_bytes = SZ_64K };
	struct test_path path = lay_path(test, 0, 0, 0, vnet_add_host);
	struct vnet_link *first;
	u64 packets, all;

	path.from->downlink->shape.delay_ns = MS;
	for (int i = 0; i < PATHS; i++)
		vnet_route(path.from->uplink, vnet_add_link(&port));
	first = path.from->uplink->routes[0];
	path.streams->settings.multipath = true;
	start(&path, opcode);
	vnet_run(100 * MS);
	KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 100), 3 * 189);

	first->shape = spoilt;
	/* With its queue, a round trip takes 4 ms. */
	vnet_run(10 * 4 * MS);
	packets = first->packets;
	all = path.from->uplink->packets;
	KUNIT_EXPECT_GE(test, goodput_mbps(test, &path, 100), 2 * 189);
	return div64_u64(1000 * (first->packets - packets),
			 path.from->uplink->packets - all);
}

static void qp_leaves_a_bad_path(struct kunit *test)
{
	struct vnet_shape dead = { .faults.loss = 1000 };
	struct vnet_shape crowded = { .mbps = 10,
				      .delay_ns = 8 * MS,
				      .queue_bytes = SZ_8K };

	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		KUNIT_EXPECT_LE(
			test, share_after_10_rtts(test, opcodes[i], dead), 50);
		KUNIT_EXPECT_LE(test,
				share_after_10_rtts(test, opcodes[i], crowded),
				50);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(new_qp_starts_quickly),
	KUNIT_CASE_SLOW(lossy_long_path_is_filled_quickly),
	KUNIT_CASE_SLOW(longer_path_is_filled_again),
	KUNIT_CASE_SLOW(rtt_may_exceed_the_timeout),
	KUNIT_CASE_SLOW(window_fills_10_gbit_at_20_ms),
	KUNIT_CASE_SLOW(qp_leaves_a_bad_path),
	{},
};

static struct kunit_suite path_suite = {
	.name = "sroce_path",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(path_suite);
