// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs on the virtual network that are short enough for KASAN. */

#include "vnet/stream.h"
#include "vnet/transfer.h"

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

/* With one request in flight, the window is never full, and must still grow. */
static void lone_read_regains_its_window(struct kunit *test)
{
	struct vnet_shape wire = { .mbps = 10000, .delay_ns = NSEC_PER_MSEC };
	struct endpoint_settings settings = endpoint_defaults;
	struct vnet_host *from, *to;
	struct transfer transfer;
	struct sroce_cwnd *cwnd;

	vnet_open(test, 1);
	settings.attr.max_rd_atomic = 1;
	from = vnet_add_host(&wire, NULL);
	to = vnet_add_host(&wire, NULL);
	transfer = transfer_connect(from, to, &settings, SZ_2M);
	cwnd = &transfer.requester->qp->req.cwnd;

	to->uplink->shape.faults.marking = 1000;
	transfer_run(&transfer, IB_WR_RDMA_READ, SZ_256K, 1);
	KUNIT_EXPECT_LT(test, cwnd->size, SZ_32K);
	to->uplink->shape.faults.marking = 0;
	KUNIT_EXPECT_EQ(test,
			transfer_run(&transfer, IB_WR_RDMA_READ, SZ_2M, 1),
			IB_WC_SUCCESS);
	KUNIT_EXPECT_GT(test, cwnd->size, SZ_32K);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(a_seed_decides_everything),
	KUNIT_CASE_SLOW(lone_read_regains_its_window),
	{},
};

static struct kunit_suite vnet_suite = {
	.name = "sroce_vnet",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(vnet_suite);
