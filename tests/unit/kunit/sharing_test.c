// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* QPs whose only bottleneck is their own host's netdev. Nothing is lost. */

#include "vnet/stream.h"
#include "vnet/transfer.h"

#define MS NSEC_PER_MSEC
/* KASAN is a hundred times slower, so there the same happens in miniature. */
#define SCALE (IS_ENABLED(CONFIG_KASAN) ? 16 : 1)

struct crowd {
	struct vnet_host *from;
	struct vnet_host *to;
	struct streams *streams;
};

static struct crowd gather_crowd(struct kunit *test, enum ib_wr_opcode opcode,
				 u32 qps, u32 mbps)
{
	struct vnet_shape slow = { .mbps = mbps, .delay_ns = 50000 };
	struct vnet_shape fast = { .mbps = 10000, .delay_ns = 50000 };
	struct crowd crowd;

	vnet_open(test, 1);
	crowd.from = vnet_add_host(&slow, NULL);
	crowd.to = vnet_add_host(&fast, NULL);
	crowd.streams = streams_create();
	while (qps--)
		streams_add(crowd.streams, crowd.from, crowd.to, opcode, 0);
	return crowd;
}

static u32 packets_done(const struct stream *stream)
{
	return stream->requester->qp->req.una_psn -
	       stream->requester->first_psn;
}

/* A stream fails the test by itself, at any error. */
static void expect_fair_turns(struct kunit *test, struct crowd *crowd,
			      u64 duration_ns)
{
	struct stream_figures got = streams_measure(
		crowd->streams, crowd->from->uplink, duration_ns);
	u32 mbps = crowd->from->uplink->shape.mbps;
	const struct stream *stream;
	u64 all = 0, least = U64_MAX;

	list_for_each_entry(stream, &crowd->streams->list, list) {
		all += packets_done(stream);
		least = min_t(u64, least, packets_done(stream));
	}
	kunit_info(test, "%llu packets, at least %llu each, queue %u\n", all,
		   least, got.mean_queue);
	KUNIT_EXPECT_GE(test, kbps(all * SZ_1K, duration_ns), 700 * mbps);
	KUNIT_EXPECT_GE(test, 2 * least * crowd->streams->count, all);
	KUNIT_EXPECT_LE(test, got.mean_queue, SZ_32K);
}

static void many_readers_all_live(struct kunit *test)
{
	struct crowd crowd =
		gather_crowd(test, IB_WR_RDMA_READ, 1024 / SCALE, 100 / SCALE);

	expect_fair_turns(test, &crowd, 3000 * MS);
}

static void many_writers_never_time_out(struct kunit *test)
{
	struct crowd crowd =
		gather_crowd(test, IB_WR_RDMA_WRITE, 1024 / SCALE, 100 / SCALE);

	expect_fair_turns(test, &crowd, 8000 * MS);
	KUNIT_EXPECT_EQ(
		test, port_counter(crowd.from->port, local_ack_timeout_err), 0);
}

/* A round of turns takes a second, and a reader's retries half of that. */
static void readers_are_told_to_wait(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_READ, 0, 4);
	const struct stream *stream;

	crowd.streams->settings.mtu_shift = 12;
	for (int i = 0; i < 128; i++)
		streams_add(crowd.streams, crowd.from, crowd.to,
			    IB_WR_RDMA_READ, 0);
	vnet_run(6000 * MS);
	KUNIT_EXPECT_GT(test, port_counter(crowd.from->port, busy_rnr_naks), 0);
	list_for_each_entry(stream, &crowd.streams->list, list)
		KUNIT_EXPECT_GT(test, packets_done(stream), 0);
}

static u64 worst_delay(struct kunit *test, struct vnet_host *from,
		       struct vnet_host *to)
{
	struct transfer small =
		transfer_connect(from, to, &endpoint_defaults, 64);
	u64 worst = 0;

	for (int i = 0; i < DIV_ROUND_UP(64, SCALE); i++) {
		KUNIT_ASSERT_EQ(test, transfer_run(&small, IB_WR_SEND, 64, 1),
				IB_WC_SUCCESS);
		worst = max(worst, small.took_ns);
		vnet_run(vnet_random(5 * MS));
	}
	kunit_info(test, "%llu us\n", div_u64(worst, NSEC_PER_USEC));
	return worst;
}

static void small_message_waits_for_no_round(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 32, 100);

	/* The queue starts at 128 KiB, until its rate is known. */
	KUNIT_EXPECT_LE(test, worst_delay(test, crowd.from, crowd.to), 10 * MS);
	vnet_run(50 * MS);
	KUNIT_EXPECT_LE(test, worst_delay(test, crowd.from, crowd.to), 4 * MS);
}

/* Each has one short message in flight, and together they could fill the link. */
static void sparse_flows_starve_nobody(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 1, 4);
	struct sroce_send_wqe wqe = { .opcode = IB_WR_RDMA_WRITE };
	const struct stream *bulk =
		list_first_entry(&crowd.streams->list, struct stream, list);
	struct transfer small[16];
	struct sroce_cqe cqe;
	u32 before;

	for (int i = 0; i < ARRAY_SIZE(small); i++) {
		small[i] = transfer_connect(crowd.from, crowd.to,
					    &endpoint_defaults, 256);
		wqe.rdma.rkey = endpoint_rkey(small[i].responder);
		endpoint_post_send(small[i].requester, &wqe, 0, 256);
	}
	vnet_run(500 * MS);
	before = packets_done(bulk);
	for (int ms = 0; ms < 1000; ms++) {
		for (int i = 0; i < ARRAY_SIZE(small); i++) {
			wqe.rdma.rkey = endpoint_rkey(small[i].responder);
			if (endpoint_poll(small[i].requester, &cqe))
				endpoint_post_send(small[i].requester, &wqe, 0,
						   256);
		}
		vnet_run(MS);
	}
	KUNIT_EXPECT_GE(test,
			kbps((packets_done(bulk) - before) * SZ_1K, 1000 * MS),
			2000);
}

/* A round of turns takes 22 ms here. */
static void acks_wait_for_no_turn(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 256, 100);

	vnet_run(50 * MS);
	KUNIT_EXPECT_LE(test, worst_delay(test, crowd.to, crowd.from), 4 * MS);
}

/* The first message sits in the queue for longer than all its retries. */
static void slow_queue_is_no_dead_peer(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 0, 1);
	struct endpoint_settings hasty = endpoint_defaults;
	struct transfer transfer;

	hasty.attr.retry.timeout = 11;
	hasty.attr.retry.retry_cnt = 1;
	transfer = transfer_connect(crowd.from, crowd.to, &hasty, SZ_256K);
	KUNIT_EXPECT_EQ(test,
			transfer_run(&transfer, IB_WR_RDMA_WRITE, SZ_64K, 4),
			IB_WC_SUCCESS);
}

static void stuck_queue_is_a_dead_path(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 0, 100);
	struct transfer transfers[4];

	for (int i = 0; i < ARRAY_SIZE(transfers); i++)
		transfers[i] = transfer_connect(crowd.from, crowd.to,
						&endpoint_defaults, SZ_256K);
	crowd.from->uplink->idle_at_ps =
		(vnet.now + 30 * NSEC_PER_SEC) * PSEC_PER_NSEC;
	/* The first ones fill it, and the later ones never get in. */
	for (int i = 0; i < ARRAY_SIZE(transfers) - 1; i++) {
		KUNIT_EXPECT_EQ(test,
				transfer_run(&transfers[i], IB_WR_RDMA_WRITE,
					     SZ_256K, 1),
				IB_WC_RETRY_EXC_ERR);
		KUNIT_EXPECT_LE(test, transfers[i].took_ns, 3500 * MS);
	}

	vnet_run(30 * NSEC_PER_SEC);
	KUNIT_EXPECT_EQ(
		test, transfer_run(&transfers[3], IB_WR_RDMA_WRITE, SZ_256K, 1),
		IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test, transfers[3].requester->qp->retransmissions, 0);
}

/* The others' turns pause its timeout, and must not put it off for ever. */
static void dead_peer_in_a_crowd_is_noticed(struct kunit *test)
{
	struct crowd crowd = gather_crowd(test, IB_WR_RDMA_WRITE, 8, 10);
	struct transfer orphan = transfer_connect(crowd.from, crowd.to,
						  &endpoint_defaults, SZ_16K);

	endpoint_destroy_qp(orphan.responder);
	KUNIT_EXPECT_EQ(test,
			transfer_run(&orphan, IB_WR_RDMA_WRITE, SZ_16K, 1),
			IB_WC_RETRY_EXC_ERR);
	KUNIT_EXPECT_LE(test, orphan.took_ns, 1500 * MS);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(many_readers_all_live),
	KUNIT_CASE_SLOW(many_writers_never_time_out),
	KUNIT_CASE_SLOW(readers_are_told_to_wait),
	KUNIT_CASE_SLOW(small_message_waits_for_no_round),
	KUNIT_CASE_SLOW(sparse_flows_starve_nobody),
	KUNIT_CASE_SLOW(acks_wait_for_no_turn),
	KUNIT_CASE_SLOW(slow_queue_is_no_dead_peer),
	KUNIT_CASE_SLOW(stuck_queue_is_a_dead_path),
	KUNIT_CASE_SLOW(dead_peer_in_a_crowd_is_noticed),
	{},
};

static struct kunit_suite sharing_suite = {
	.name = "sroce_sharing",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(sharing_suite);
