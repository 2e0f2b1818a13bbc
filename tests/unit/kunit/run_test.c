// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Runs of like packets check all that single ones do, and padding joins them. */

#include <net/udp.h>

#include "vnet/frame.h"
#include "vnet/transfer.h"

#define MS NSEC_PER_MSEC
#define MEMORY SZ_1M
#define LIST 16
#define SHORT 64
#define SHORT_PACKET (SROCE_MIN_PACKET_LEN + SROCE_RETH_LEN + SHORT)
#define ODD_ONE 9 /* well inside a list's run */

#define SENT(transfer, name) \
	port_counter((transfer).requester->host->port, name)
#define RCVD(transfer, name) \
	port_counter((transfer).responder->host->port, name)

static const struct vnet_shape near = { .delay_ns = 10000,
					.keeps_batches = true };
static const struct vnet_shape far = { .delay_ns = MS, .keeps_batches = true };
static const enum ib_wr_opcode opcodes[] = { IB_WR_RDMA_WRITE, IB_WR_SEND,
					     IB_WR_RDMA_READ };

/* The two have found each other, and the window is open. */
static struct transfer connect_over(const struct vnet_shape *wire)
{
	struct vnet_host *from = vnet_add_host(wire, wire);
	struct transfer transfer = transfer_connect(
		from, vnet_add_host(wire, wire), &endpoint_defaults, MEMORY);

	transfer_run(&transfer, IB_WR_RDMA_WRITE, MEMORY, 1);
	get_random_bytes(transfer.responder->memory, MEMORY);
	return transfer;
}

static void expect_transfer(struct transfer *transfer, enum ib_wr_opcode opcode,
			    u32 length, u32 count)
{
	get_random_bytes(transfer->requester->memory, length * count);
	get_random_bytes(transfer->responder->memory, length * count);
	KUNIT_EXPECT_EQ(vnet.test,
			transfer_run(transfer, opcode, length, count),
			IB_WC_SUCCESS);
}

enum oddity {
	BAD_RKEY,
	PAST_THE_TARGET,
	PAST_THE_SOURCE,
	SIGNALED,
	ODDITIES
};

static void post_odd_list(struct transfer *transfer, enum oddity oddity)
{
	struct sroce_qp *qp = transfer->requester->qp;

	memset(transfer->responder->memory, 0, MEMORY);
	sroce_qp_lock(qp);
	for (u32 i = 0; i < LIST; i++) {
		struct sroce_send_wqe wqe = {
			.wr_id = i,
			.opcode = IB_WR_RDMA_WRITE,
			.flags = i == LIST - 1 ? SROCE_SEND_SIGNALED : 0,
			.rdma.addr = i * SHORT,
			.rdma.rkey = endpoint_rkey(transfer->responder),
		};
		u32 source = i * SHORT;

		if (i == ODD_ONE && oddity == BAD_RKEY)
			wqe.rdma.rkey ^= 1;
		if (i == ODD_ONE && oddity == PAST_THE_TARGET)
			wqe.rdma.addr = MEMORY - SHORT + 1;
		if (i == ODD_ONE && oddity == PAST_THE_SOURCE)
			source = MEMORY - SHORT + 1;
		if (i == ODD_ONE && oddity == SIGNALED)
			wqe.flags = SROCE_SEND_SIGNALED;
		endpoint_post_send(transfer->requester, &wqe, source, SHORT);
	}
	sroce_qp_unlock_and_run(qp);
	vnet_run(MS);
}

static void odd_one_in_a_list_is_noticed(struct kunit *test)
{
	static const enum ib_wc_status statuses[ODDITIES] = {
		[BAD_RKEY] = IB_WC_REM_ACCESS_ERR,
		[PAST_THE_TARGET] = IB_WC_REM_ACCESS_ERR,
		[PAST_THE_SOURCE] = IB_WC_LOC_PROT_ERR,
		[SIGNALED] = IB_WC_SUCCESS,
	};

	vnet_open(test, 1);
	for (enum oddity oddity = 0; oddity < ODDITIES; oddity++) {
		struct transfer transfer = connect_over(&near);
		u32 placed = (statuses[oddity] ? ODD_ONE : LIST) * SHORT;
		struct sroce_qp *qp = transfer.requester->qp;
		u8 *target = transfer.responder->memory;
		struct sroce_cqe cqe;

		qp->sq.signal_all = false;
		post_odd_list(&transfer, oddity);
		KUNIT_ASSERT_TRUE(test,
				  endpoint_poll(transfer.requester, &cqe));
		KUNIT_EXPECT_EQ(test, cqe.wr_id, ODD_ONE);
		KUNIT_EXPECT_EQ(test, cqe.status, statuses[oddity]);
		KUNIT_EXPECT_MEMEQ(test, target, transfer.requester->memory,
				   placed);
		KUNIT_EXPECT_NULL(test, memchr_inv(target + placed, 0,
						   MEMORY - placed));
		KUNIT_EXPECT_TRUE(test, sroce_sq_is_drained(&qp->sq));
		if (!cqe.status)
			KUNIT_EXPECT_EQ(test, qp->req.in_flight, 0);
	}
}

static void lists_of_every_short_length_arrive(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	for (u32 length = 1; length <= SZ_1K; length += length < 140 ? 1 : 67) {
		expect_transfer(&transfer, IB_WR_RDMA_WRITE, length, LIST);
		expect_transfer(&transfer, IB_WR_SEND, length, LIST);
	}
	KUNIT_EXPECT_EQ(test, SENT(transfer, retransmitted_packets), 0);
}

static u32 byte_to_damage;

static void damage_one_batch(struct vnet_host *host, struct sk_buff *skb)
{
	u32 at = skb_headlen(skb) + ODD_ONE * SHORT_PACKET + byte_to_damage;
	u8 byte;

	if (frame_count(skb) == LIST) {
		skb_copy_bits(skb, at, &byte, 1);
		byte ^= BIT(byte_to_damage % 8);
		skb_store_bits(skb, at, &byte, 1);
		host->nic = NULL;
	}
	vnet_link_send(host->uplink, skb);
}

/* Only the BTH's byte 4 is outside the ICRC. */
static void damage_in_a_run_is_found(struct kunit *test)
{
	struct transfer transfer;
	u32 errors = 0;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	for (u32 byte = 0; byte < SHORT_PACKET; byte++) {
		byte_to_damage = byte;
		transfer.requester->host->nic = damage_one_batch;
		expect_transfer(&transfer, IB_WR_RDMA_WRITE, SHORT, LIST);
		errors += byte != 4;
		KUNIT_ASSERT_EQ_MSG(test, RCVD(transfer, icrc_errors), errors,
				    "byte %u", byte);
	}
}

/* Cuts the skb's fragments in random places, as far as it has room for more. */
static void scatter_batch(struct vnet_host *host, struct sk_buff *skb)
{
	struct skb_shared_info *info = skb_shinfo(skb);

	while (info->nr_frags < MAX_SKB_FRAGS) {
		u32 i = vnet_random(info->nr_frags);
		skb_frag_t *frag = &info->frags[i];
		u32 cut;

		if (skb_frag_size(frag) < 2)
			break;
		cut = 1 + vnet_random(skb_frag_size(frag) - 1);
		memmove(frag + 1, frag, (info->nr_frags++ - i) * sizeof(*frag));
		get_page(skb_frag_page(frag));
		skb_frag_size_set(frag, cut);
		skb_frag_size_sub(frag + 1, cut);
		skb_frag_off_add(frag + 1, cut);
	}
	vnet_link_send(host->uplink, skb);
}

static void packets_may_lie_in_pieces(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	transfer.requester->host->nic = scatter_batch;
	transfer.responder->host->nic = scatter_batch;
	for (u32 round = 0; round < 90; round++)
		expect_transfer(&transfer, opcodes[round % 3],
				1 + vnet_random(ONE_OF(SHORT, SZ_8K)), LIST);
	KUNIT_EXPECT_EQ(test, SENT(transfer, retransmitted_packets), 0);
	KUNIT_EXPECT_GT(test, SENT(transfer, padding_bytes), 0);
	KUNIT_EXPECT_GT(test, RCVD(transfer, padding_bytes), 0);
}

static u32 data_skbs;

static void check_padding(struct vnet_host *host, struct sk_buff *skb)
{
	u32 start = skb_headlen(skb);
	struct sroce_packet pkt;
	u8 byte, bits = 0;

	for (u32 i = 0; i < frame_count(skb); i++) {
		KUNIT_EXPECT_TRUE(vnet.test, frame_parse(skb, i, &pkt));
		KUNIT_EXPECT_LE(vnet.test, sroce_packet_len(&pkt),
				SROCE_MIN_PACKET_LEN + SROCE_RETH_LEN + SZ_1K);
		for (u32 at = sroce_packet_head_len(&pkt);
		     at < sroce_payload_offset(&pkt); at++) {
			skb_copy_bits(skb, start + at, &byte, 1);
			bits |= byte;
		}
		start += sroce_packet_len(&pkt);
	}
	KUNIT_EXPECT_EQ(vnet.test, bits, 0);
	data_skbs += skb->len > SZ_1K;
	vnet_link_send(host->uplink, skb);
}

/* Returns how many skbs carried a list of messages of three packets. */
static u32 skbs_for_list(struct transfer *transfer, enum ib_wr_opcode opcode)
{
	transfer->requester->host->nic = check_padding;
	transfer->responder->host->nic = check_padding;
	data_skbs = 0;
	expect_transfer(transfer, opcode, 2501, LIST);
	return data_skbs;
}

static void padded_messages_share_a_batch(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	for (u32 i = 0; i < ARRAY_SIZE(opcodes); i++)
		KUNIT_EXPECT_EQ(test, skbs_for_list(&transfer, opcodes[i]), 1);
}

static void expect_no_padding(struct transfer *transfer)
{
	u64 before = SENT(*transfer, padding_bytes);

	for (u32 i = 0; i < ARRAY_SIZE(opcodes); i++)
		KUNIT_EXPECT_GE(vnet.test, skbs_for_list(transfer, opcodes[i]),
				LIST);
	KUNIT_EXPECT_EQ(vnet.test, SENT(*transfer, padding_bytes), before);
	KUNIT_EXPECT_EQ(vnet.test, RCVD(*transfer, padding_bytes), 0);
}

static void slow_path_is_not_padded(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&far);
	expect_no_padding(&transfer);

	transfer = connect_over(&near);
	transfer.requester->host->port->rate_limit = 10 * 1000 * 1000;
	expect_no_padding(&transfer);
}

static void peer_that_did_not_offer_gets_no_padding(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	transfer.requester->qp->peer.takes_padding = false;
	expect_no_padding(&transfer);
}

/* The repairs are not padded, so the data arrives all the same. */
static void plain_qp_refuses_padding(struct kunit *test)
{
	struct transfer transfer;

	vnet_open(test, 1);
	transfer = connect_over(&near);
	transfer.responder->qp->peer = (struct sroce_peer){};
	expect_transfer(&transfer, IB_WR_RDMA_WRITE, SZ_4K, 1);
	KUNIT_EXPECT_GE(test, RCVD(transfer, wrong_service), 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(odd_one_in_a_list_is_noticed),
	KUNIT_CASE(lists_of_every_short_length_arrive),
	KUNIT_CASE(damage_in_a_run_is_found),
	KUNIT_CASE(packets_may_lie_in_pieces),
	KUNIT_CASE(padded_messages_share_a_batch),
	KUNIT_CASE(slow_path_is_not_padded),
	KUNIT_CASE(peer_that_did_not_offer_gets_no_padding),
	KUNIT_CASE(plain_qp_refuses_padding),
	{},
};

static struct kunit_suite run_suite = {
	.name = "sroce_run",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(run_suite);
