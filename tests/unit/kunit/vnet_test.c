// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A run with every part of the virtual network, short enough for KASAN. */

#include "vnet/stream.h"

#define RUN_NS (40 * NSEC_PER_MSEC)
#define STREAMS 6

static struct stream_figures run_busy_network(struct kunit *test, u32 seed)
{
	static const u8 opcodes[] = { IB_WR_SEND, IB_WR_RDMA_WRITE,
				      IB_WR_RDMA_READ };
	struct vnet_shape nic = { .mbps = 1000 };
	struct vnet_shape port = {
		.mbps = 200,
		.queue_bytes = SZ_64K,
		.red = { SZ_8K, SZ_32K, 200 },
	};
	struct vnet_shape path = { .delay_ns = 100000, .faults.loss = 10 };
	struct vnet_host *from, *to;
	struct stream_figures figures;
	struct streams *streams;

	vnet_open(test, seed);
	from = vnet_add_host(&nic, NULL);
	from->sk.sk_sndbuf = SZ_64K;
	to = vnet_add_host(&nic, &port);
	vnet_route(from->uplink, vnet_add_link(&path));
	vnet_route(from->uplink, vnet_add_link(NULL));
	streams = streams_create();
	for (int i = 0; i < STREAMS; i++)
		streams_add(streams, from, to, opcodes[i % 3], 0);
	figures = streams_measure(streams, to->downlink, RUN_NS);

	KUNIT_EXPECT_GT(test, figures.goodput_kbps, 0);
	KUNIT_EXPECT_LE(test, figures.wire_kbps, 1001 * port.mbps);
	KUNIT_EXPECT_LE(test, figures.p99_queue, port.queue_bytes);
	KUNIT_EXPECT_GT(test, figures.drops, 0);
	KUNIT_EXPECT_GT(test, port_counter(to->port, np_cnp_sent), 0);
	KUNIT_EXPECT_GT(test, from->uplink->routes[0]->packets, 0);
	KUNIT_EXPECT_GT(test, from->uplink->routes[1]->packets, 0);
	return figures;
}

static void a_seed_decides_everything(struct kunit *test)
{
	struct stream_figures first = run_busy_network(test, 1);
	struct stream_figures again = run_busy_network(test, 1);

	KUNIT_EXPECT_MEMEQ(test, &first, &again, sizeof(first));
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(a_seed_decides_everything),
	{},
};

static struct kunit_suite vnet_suite = {
	.name = "sroce_vnet",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(vnet_suite);
