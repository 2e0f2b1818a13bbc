// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What sroce peers add to RoCEv2: who gets to see it, and who may lie in it. */

#include <net/udp.h>

#include "net/tx.h"
#include "property.h"
#include "vnet/stream.h"
#include "vnet/transfer.h"

#define MS NSEC_PER_MSEC
#define LIES 40
#define MAX_RANGES 8

static const struct vnet_shape wire = { .mbps = 1000, .delay_ns = 100000 };

static u64 extension_packets(struct traffic *t)
{
	return BOTH(t, polls_sent) + BOTH(t, sacks_sent);
}

PROPERTY(plain_link_sends_none)
{
	struct traffic_side *plain = &t->sides[vnet_random(2)];

	plain->settings.plain = true;
	t->wire.faults.loss = 50;
	traffic_run(t);
	traffic_expect(t, !traffic_has_failed(t));
	traffic_expect(t, !AT(*plain, hellos_sent) && !extension_packets(t));
	traffic_expect(t, !BOTH(t, wrong_service) && BOTH(t, hellos_sent) <= 8);
}

static void clean_path_to_a_nic_takes_three_hellos(struct kunit *test)
{
	struct vnet_host *from, *to;
	struct streams *streams;

	vnet_open(test, 1);
	from = vnet_add_host(&wire, NULL);
	to = nic_add_host(&wire, NULL);
	streams = streams_create();
	streams_add(streams, from, to, IB_WR_SEND, 0);
	vnet_run(3 * MS);
	KUNIT_EXPECT_EQ(test, to->rnic->counters.qp0_packets, 3);
}

struct liar {
	struct vnet_event event;
	struct traffic *traffic;
	u32 left;
};

static void forge(struct sroce_qp *qp, struct sroce_packet *pkt,
		  const u8 *payload)
{
	struct sroce_tx tx;

	pkt->qpn = qp->attr.dest_qpn;
	sroce_tx_init(&tx, &qp->flow, 0);
	if (sroce_tx_start(&tx, pkt, SROCE_TX_CONTROL)) {
		sroce_tx_append(&tx, payload, pkt->payload_len);
		sroce_tx_finish(&tx);
	}
	sroce_tx_flush(&tx);
}

static u32 psn_near(u32 psn)
{
	return psn + vnet_random(ONE_OF(8, 200, U32_MAX)) - 2;
}

/* Only the ePSN is true: a false one would complete what has not arrived. */
static void forge_sack(struct sroce_qp *qp)
{
	u8 bytes[SROCE_SACK_LEN + MAX_RANGES * SROCE_SACK_RANGE_LEN];
	struct sroce_sack sack = {
		.serial = ++qp->resp.sack.serial,
		.seen_psn = psn_near(qp->resp.epsn),
		.flags = vnet_random(U8_MAX),
		.duplicates = vnet_random(U16_MAX),
		.ranges = vnet_random(MAX_RANGES + 1),
		.poll = { psn_near(qp->resp.epsn), psn_near(0),
			  vnet.now - vnet_random(MS) },
	};
	struct sroce_packet pkt = {
		.opcode = SROCE_SACK,
		.psn = qp->resp.epsn,
		.payload_len =
			SROCE_SACK_LEN + sack.ranges * SROCE_SACK_RANGE_LEN,
	};

	sroce_sack_build(&sack, bytes);
	for (u32 at = SROCE_SACK_LEN; at < sizeof(bytes); at += sizeof(u16))
		put_unaligned_be16(vnet_random(ONE_OF(3, 20, 20, U16_MAX)),
				   bytes + at);
	forge(qp, &pkt, bytes);
}

/* For a READ that the peer has had, so that it executes nothing. */
static void forge_grant(struct sroce_qp *qp)
{
	struct sroce_packet pkt = {
		.opcode = SROCE_RC_METERED_READ,
		.psn = qp->req.metered_psn,
		.length = vnet_random(U32_MAX),
		.grant = vnet_random(ONE_OF(8, U32_MAX)),
	};

	if (qp->req.peer_epsn - pkt.psn - 1 < SZ_1K)
		forge(qp, &pkt, NULL);
}

static void tell_a_lie(struct vnet_event *event)
{
	struct liar *liar = container_of(event, struct liar, event);
	struct sroce_qp *qp = liar->traffic->sides[vnet_random(2)].end->qp;

	sroce_qp_lock(qp);
	if (qp->peer.heard)
		forge_sack(qp);
	forge_grant(qp);
	sroce_qp_unlock_and_run(qp);
	if (--liar->left)
		vnet_event_queue(event,
				 vnet_random(2 * liar->traffic->wire.delay_ns));
}

PROPERTY(lies_cost_only_time)
{
	struct liar *liar = vnet_alloc(sizeof(*liar), NULL);

	t->sides[0].settings.plain = false;
	t->sides[1].settings.plain = false;
	t->wire.faults.loss = ONE_OF(0, 50);
	traffic_connect(t);
	*liar = (struct liar){ .traffic = t, .left = LIES };
	vnet_event_init(&liar->event, tell_a_lie);
	vnet_event_queue(&liar->event, 0);
	traffic_run(t);
	traffic_expect(t, !traffic_has_failed(t));
}

/* Two that have found each other. */
static struct transfer connect_peers(struct kunit *test)
{
	struct transfer transfer;
	struct vnet_host *from;

	vnet_open(test, 1);
	from = vnet_add_host(&wire, NULL);
	transfer = transfer_connect(from, vnet_add_host(&wire, NULL),
				    &endpoint_defaults, SZ_1M);
	transfer_run(&transfer, IB_WR_RDMA_WRITE, 0, 1);
	KUNIT_ASSERT_TRUE(test, transfer.requester->qp->peer.sacks);
	return transfer;
}

static void post_read(struct transfer *transfer, u32 length)
{
	struct sroce_send_wqe wqe = {
		.opcode = IB_WR_RDMA_READ,
		.rdma.rkey = endpoint_rkey(transfer->responder),
	};

	endpoint_post_send(transfer->requester, &wqe, 0, length);
}

static void expect_completion(struct kunit *test, struct transfer *transfer,
			      enum ib_wc_status status)
{
	struct sroce_cqe cqe;

	KUNIT_ASSERT_TRUE(test, endpoint_poll(transfer->requester, &cqe));
	KUNIT_EXPECT_EQ(test, cqe.status, status);
}

static void read_is_repaired_behind_a_lost_rnr_nak(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);
	struct sroce_send_wqe send = { .opcode = IB_WR_SEND };

	transfer.responder->host->uplink->outage_until = vnet.now + MS / 4;
	post_read(&transfer, SZ_8K);
	endpoint_post_send(transfer.requester, &send, 0, 0);
	vnet_run(20 * MS);
	expect_completion(test, &transfer, IB_WC_SUCCESS);
}

static void drop_checksummed(struct vnet_host *host, struct sk_buff *skb)
{
	if (udp_hdr(skb)->check)
		kfree_skb(skb);
	else
		vnet_link_send(host->uplink, skb);
}

static void path_back_may_drop_checksums(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);

	transfer.responder->host->nic = drop_checksummed;
	KUNIT_EXPECT_EQ(test,
			transfer_run(&transfer, IB_WR_RDMA_READ, SZ_8K, 1),
			IB_WC_SUCCESS);
	KUNIT_EXPECT_EQ(test,
			transfer_run(&transfer, IB_WR_RDMA_READ, SZ_1M, 1),
			IB_WC_SUCCESS);
}

static void grants_change_no_path(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);
	struct sroce_qp *qp = transfer.requester->qp;

	sroce_qp_lock(qp);
	sroce_flow_repath(&qp->flow);
	sroce_qp_unlock_and_run(qp);
	transfer_run(&transfer, IB_WR_RDMA_READ, SZ_1M, 1);
	KUNIT_EXPECT_EQ(
		test,
		port_counter(transfer.responder->host->port, path_changes), 0);
}

static void lose_last_grant(struct vnet_link *link,
			    const struct sroce_packet *pkt,
			    struct vnet_fate *fate)
{
	fate->lost = pkt->info.traits & SROCE_HAS_GRANT &&
		     pkt->grant == SZ_64K / SZ_1K;
}

static void failing_request_grants_the_read_before_it(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);
	struct sroce_send_wqe bad_write = { .opcode = IB_WR_RDMA_WRITE };

	transfer.requester->host->uplink->watch = lose_last_grant;
	post_read(&transfer, SZ_64K);
	endpoint_post_send(transfer.requester, &bad_write, 0, 1);
	vnet_run(20 * MS);
	expect_completion(test, &transfer, IB_WC_SUCCESS);
	expect_completion(test, &transfer, IB_WC_REM_ACCESS_ERR);
}

static void lose_one_in_16(struct vnet_link *link,
			   const struct sroce_packet *pkt,
			   struct vnet_fate *fate)
{
	fate->lost = !(link->packets % 16);
}

static void multipath_ends_with_its_peer(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);
	struct endpoint *from = transfer.requester, *to = transfer.responder;
	u16 port;

	from->host->uplink->watch = lose_one_in_16;
	for (int on = 1; on >= 0; on--) {
		from->settings.multipath = on;
		endpoint_readdress(from, to);
		endpoint_readdress(to, from);
		port = from->qp->flow.path.udp_port;
		KUNIT_EXPECT_EQ(test,
				transfer_run(&transfer, IB_WR_RDMA_WRITE,
					     SZ_256K, 1),
				IB_WC_SUCCESS);
		KUNIT_EXPECT_EQ(test, from->qp->flow.path.udp_port != port, on);
	}
}

static void lose_first_packets(struct vnet_link *link,
			       const struct sroce_packet *pkt,
			       struct vnet_fate *fate)
{
	fate->lost = pkt->opcode == (SROCE_SERVICE_RC | SROCE_WRITE_FIRST);
}

static void stuck_qp_leaves_room_for_others(struct kunit *test)
{
	struct transfer transfer = connect_peers(test);
	atomic_t *held = &transfer.responder->host->port->ooo_bytes;
	u32 others = SROCE_MAX_OOO_BYTES - SZ_64K;
	struct sroce_send_wqe write = { .opcode = IB_WR_RDMA_WRITE };

	atomic_set(held, others);
	transfer.requester->host->uplink->watch = lose_first_packets;
	endpoint_post_send(transfer.requester, &write, 0, SZ_1M);
	vnet_run(20 * MS);
	atomic_sub(others, held);
	KUNIT_EXPECT_GT(test, atomic_read(held), SZ_16K);
	KUNIT_EXPECT_LE(test, atomic_read(held), SZ_32K);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_SLOW(plain_link_sends_none),
	KUNIT_CASE_SLOW(clean_path_to_a_nic_takes_three_hellos),
	KUNIT_CASE_SLOW(lies_cost_only_time),
	KUNIT_CASE_SLOW(read_is_repaired_behind_a_lost_rnr_nak),
	KUNIT_CASE_SLOW(path_back_may_drop_checksums),
	KUNIT_CASE_SLOW(grants_change_no_path),
	KUNIT_CASE_SLOW(failing_request_grants_the_read_before_it),
	KUNIT_CASE_SLOW(multipath_ends_with_its_peer),
	KUNIT_CASE_SLOW(stuck_qp_leaves_room_for_others),
	{},
};

static struct kunit_suite extension_suite = {
	.name = "sroce_extension",
	.init = property_init,
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(extension_suite);
