// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* NICs that spoil batches, and what keeps a QP's packets in order through GRO. */

#include <net/udp.h>

#include "vnet/frame.h"
#include "vnet/transfer.h"

#define MEMORY SZ_128K
#define MAX_SPOILT_BATCHES 20
#define ROUNDS 40
/* gve's limit. */
#define MIN_SEGMENT 88

static u32 spoilt_batches;

/* As ixgbe and igb do with a batch inside a tunnel. */
static void give_one_id(struct vnet_host *host, struct sk_buff *skb)
{
	spoilt_batches += frame_count(skb) > 1;
	for (u32 i = 0; i < frame_count(skb); i++) {
		struct sk_buff *segment = frame_segment(skb, i);

		if (!segment)
			continue;
		ip_hdr(segment)->id = ip_hdr(skb)->id;
		vnet_link_send(host->uplink, segment);
	}
	consume_skb(skb);
}

static void drop_short_segments(struct vnet_host *host, struct sk_buff *skb)
{
	if (frame_count(skb) == 1 || skb_shinfo(skb)->gso_size >= MIN_SEGMENT) {
		vnet_link_send(host->uplink, skb);
		return;
	}
	spoilt_batches++;
	kfree_skb(skb);
}

/* Only the host that the data leaves has this NIC. */
static struct transfer connect_through(struct kunit *test, u8 opcode,
				       void (*nic)(struct vnet_host *host,
						   struct sk_buff *skb))
{
	struct vnet_shape wire = { .delay_ns = 50000 };
	struct vnet_host *from, *to;

	vnet_open(test, 1);
	spoilt_batches = 0;
	from = vnet_add_host(&wire, NULL);
	to = vnet_add_host(&wire, NULL);
	(opcode == IB_WR_RDMA_READ ? to : from)->nic = nic;
	return transfer_connect(from, to, &endpoint_defaults, MEMORY);
}

static void run_requests(struct kunit *test, struct transfer *transfer,
			 u8 opcode, u32 length, u32 count)
{
	KUNIT_ASSERT_EQ(test, transfer_run(transfer, opcode, length, count),
			IB_WC_SUCCESS);
}

static void expect_fallback(struct kunit *test, u8 opcode, u32 length)
{
	kunit_info(test, "opcode %u, length %u: %u batches\n", opcode, length,
		   spoilt_batches);
	KUNIT_EXPECT_GT(test, spoilt_batches, 0);
	KUNIT_EXPECT_LE(test, spoilt_batches, MAX_SPOILT_BATCHES);
}

static void one_id_is_noticed(struct kunit *test)
{
	static const u8 opcodes[] = { IB_WR_SEND, IB_WR_RDMA_WRITE,
				      IB_WR_RDMA_READ };
	static const u32 lengths[] = { 64, 1000, 5000, SZ_32K };

	for (int i = 0; i < ARRAY_SIZE(opcodes) * ARRAY_SIZE(lengths); i++) {
		u8 opcode = opcodes[i % ARRAY_SIZE(opcodes)];
		u32 length = lengths[i / ARRAY_SIZE(opcodes)];
		struct transfer transfer =
			connect_through(test, opcode, give_one_id);

		for (int round = 0; round < ROUNDS; round++)
			run_requests(test, &transfer, opcode, length, 2);
		expect_fallback(test, opcode, length);
	}
}

/* Their responses come through the other host's NIC, which is sound. */
static void reads_do_not_hide_one_id(struct kunit *test)
{
	struct transfer transfer =
		connect_through(test, IB_WR_RDMA_WRITE, give_one_id);

	for (int round = 0; round < ROUNDS; round++) {
		run_requests(test, &transfer, IB_WR_RDMA_WRITE, SZ_8K, 1);
		run_requests(test, &transfer, IB_WR_RDMA_READ, SZ_8K, 1);
	}
	expect_fallback(test, IB_WR_RDMA_WRITE, SZ_8K);
}

/* The long batches in between all get through, and must go on. */
static void notice_short_segments(struct kunit *test, u8 opcode)
{
	struct transfer transfer =
		connect_through(test, opcode, drop_short_segments);
	struct endpoint *sender = opcode == IB_WR_RDMA_READ ?
					  transfer.responder :
					  transfer.requester;
	u64 batches;

	for (int round = 0; round < ROUNDS; round++) {
		run_requests(test, &transfer, opcode, 32, 3);
		batches = port_counter(sender->host->port, sent_batches);
		run_requests(test, &transfer, opcode, SZ_8K, 1);
	}
	expect_fallback(test, opcode, 32);
	KUNIT_EXPECT_GT(test, port_counter(sender->host->port, sent_batches),
			batches);
}

static void dropped_short_segments_are_noticed(struct kunit *test)
{
	notice_short_segments(test, IB_WR_SEND);
	notice_short_segments(test, IB_WR_RDMA_WRITE);
	notice_short_segments(test, IB_WR_RDMA_READ);
}

static bool held_by_gro;

/* GRO keeps a checksummed packet back, and passes one with no checksum up. */
static void count_overtakers(struct vnet_host *host, struct sk_buff *skb)
{
	spoilt_batches += held_by_gro && !udp_hdr(skb)->check;
	held_by_gro |= !!udp_hdr(skb)->check;
	vnet_link_send(host->uplink, skb);
}

static void lone_packets_keep_their_place(struct kunit *test)
{
	static const u8 opcodes[] = { IB_WR_RDMA_WRITE, IB_WR_RDMA_READ };

	for (int i = 0; i < ARRAY_SIZE(opcodes); i++) {
		struct transfer transfer =
			connect_through(test, opcodes[i], count_overtakers);

		held_by_gro = false;
		/* The last packet is alone, and so is the ACK or message after. */
		run_requests(test, &transfer, opcodes[i], 3 * SZ_1K, 1);
		run_requests(test, &transfer, IB_WR_RDMA_WRITE, 8, 1);
		KUNIT_EXPECT_TRUE(test, held_by_gro);
		KUNIT_EXPECT_EQ(test, spoilt_batches, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(one_id_is_noticed),
	KUNIT_CASE_SLOW(reads_do_not_hide_one_id),
	KUNIT_CASE_SLOW(dropped_short_segments_are_noticed),
	KUNIT_CASE_SLOW(lone_packets_keep_their_place),
	{},
};

static struct kunit_suite fallback_suite = {
	.name = "sroce_fallback",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(fallback_suite);
