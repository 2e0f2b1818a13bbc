// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Feeds the model NIC a packet that breaks each of its rules, and the packets
 * that a faulty network makes of a correct peer's. Only the former may fail.
 */

#include <net/ip.h>

#include "nic/layout.h"
#include "nic/qp.h"
#include "vnet/host.h"

#define MTU 256
#define DELAY_NS 10000
#define RNR_TIMER 12
#define MAX_PACKETS 4

/*
 * Both directions start at PSN 0, and two READs may be outstanding. The NIC has
 * sent a SEND (PSN 0), a READ of 2.5 packets (1 to 3) and an atomic (4).
 */
#define READ_LEN (2 * MTU + MTU / 2)
#define SENT_PSNS 5

struct example {
	const char *rule; /* part of the one that the last packet breaks */
	u32 count;
	struct nic_packet packets[MAX_PACKETS];
};

/* Its bits are flipped in one byte, which is counted from the BTH. */
struct spoilt_example {
	const char *rule;
	struct nic_packet packet;
	int offset;
	u8 bits;
};

#define PACKETS(...)                                            \
	.count = sizeof((struct nic_packet[]){ __VA_ARGS__ }) / \
		 sizeof(struct nic_packet),                     \
	.packets = { __VA_ARGS__ }
#define PACKET(name, number, ...) \
	{ .opcode = NIC_##name, .psn = (number), __VA_ARGS__ }
#define DATA(name, psn, len, ...) \
	PACKET(name, psn, .payload_len = (len), __VA_ARGS__)
#define ASK(psn, from, len) \
	PACKET(READ_REQUEST, psn, .va = (from), .dma_length = (len))
#define AETH(psn, code, count) \
	PACKET(ACKNOWLEDGE, psn, .syndrome = (code), .msn = (count))
#define RESPONSE(name, psn, len) DATA(READ_RESPONSE_##name, psn, len, .msn = 1)

static const struct example forbidden[] = {
	{ "at most the MTU", PACKETS(DATA(SEND_ONLY, 0, MTU + 1)) },
	{ "are full", PACKETS(DATA(SEND_FIRST, 0, MTU - 1)) },
	{ "are full", PACKETS(DATA(WRITE_MIDDLE, 9, MTU - 4)) },
	{ "not empty", PACKETS(DATA(SEND_LAST, 9, 0)) },
	{ "has no payload", PACKETS(DATA(READ_REQUEST, 0, 4)) },
	{ "has no payload", PACKETS(DATA(CNP, 0, 4)) },
	{ "at most 2 GiB", PACKETS(ASK(0, 0, SZ_2G + 1U)) },
	{ "is aligned", PACKETS(PACKET(FETCH_ADD, 0, .va = 4)) },
	{ "PSN are 0", PACKETS(PACKET(CNP, 1)) },

	{ "continues", PACKETS(DATA(SEND_MIDDLE, 0, MTU)) },
	{ "continues",
	  PACKETS(DATA(SEND_FIRST, 0, MTU), DATA(WRITE_LAST, 1, 1)) },
	{ "ends before", PACKETS(DATA(SEND_FIRST, 0, MTU), ASK(1, 0, 1)) },
	{ "its RETH says", PACKETS(DATA(WRITE_ONLY, 9, 8, .dma_length = 9)) },
	{ "its RETH says",
	  PACKETS(DATA(WRITE_FIRST, 0, MTU, .dma_length = MTU)) },
	{ "its RETH says",
	  PACKETS(DATA(WRITE_FIRST, 0, MTU, .dma_length = MTU + 2),
		  DATA(WRITE_LAST, 1, 1)) },
	{ "than agreed",
	  PACKETS(ASK(0, 0, 1), PACKET(FETCH_ADD, 1), ASK(2, 0, 1)) },
	{ "before the first", PACKETS(DATA(SEND_ONLY, NIC_24_BITS, 1)) },
	{ "within its original",
	  PACKETS(ASK(0, 0, 2 * MTU), ASK(1, MTU, MTU + 1)) },
	{ "within its original", PACKETS(ASK(0, 0, 2 * MTU), ASK(1, 0, MTU)) },
	{ "the same as", PACKETS(DATA(SEND_ONLY, 0, 1), ASK(0, 0, 1)) },
	{ "the same as",
	  PACKETS(PACKET(FETCH_ADD, 0), PACKET(FETCH_ADD, 0, .swap_add = 1)) },

	{ "syndrome is one", PACKETS(AETH(0, 0x40, 1)) },
	{ "syndrome is one", PACKETS(AETH(0, 0x64, 0)) },
	{ "syndrome is one", PACKETS(AETH(0, 0x80, 1)) },
	{ "is no NAK",
	  PACKETS(PACKET(ATOMIC_ACKNOWLEDGE, 4, .syndrome = NIC_NAK)) },
	{ "that was sent", PACKETS(AETH(SENT_PSNS, NIC_ACK, 3)) },
	{ "that was sent", PACKETS(AETH(NIC_24_BITS, NIC_NAK, 0)) },
	{ "answers a READ", PACKETS(RESPONSE(ONLY, 0, 1)) },
	{ "answers an atomic", PACKETS(PACKET(ATOMIC_ACKNOWLEDGE, 1)) },
	{ "start where", PACKETS(RESPONSE(MIDDLE, 1, MTU)) },
	{ "start where", PACKETS(RESPONSE(FIRST, 2, MTU)) },
	{ "end where", PACKETS(RESPONSE(LAST, 2, MTU)) },
	{ "as long as the READ", PACKETS(RESPONSE(LAST, 3, MTU)) },
	{ "its QP's timer", PACKETS(AETH(0, NIC_RNR_NAK | 1, 0)) },
	{ "inside a READ", PACKETS(AETH(2, NIC_NAK, 1)) },
	{ "inside a READ", PACKETS(AETH(2, NIC_RNR_NAK | RNR_TIMER, 1)) },
	{ "inside a READ", PACKETS(AETH(2, NIC_ACK, 1)) },
	{ "one sequence", PACKETS(AETH(0, NIC_NAK, 0), AETH(0, NIC_NAK, 0)) },
	{ "the MSN", PACKETS(AETH(0, NIC_NAK, 1)) },
	{ "a later request", PACKETS(AETH(4, NIC_NAK, 2)) },
	{ "the MSN", PACKETS(AETH(0, NIC_ACK, 0)) },
	{ "the MSN", PACKETS(AETH(0, NIC_ACK, 4)) },
};

static const struct example allowed[] = {
	/* Gaps, copies, and a repeat of any part of a READ. */
	{ PACKETS(DATA(SEND_MIDDLE, 1, MTU), DATA(SEND_FIRST, 0, MTU),
		  DATA(SEND_FIRST, 0, MTU, .ack_request = true)) },
	{ PACKETS(ASK(0, 0, 3 * MTU), ASK(1, MTU, MTU), ASK(0, 0, MTU),
		  ASK(2, 2 * MTU, MTU)) },
	{ PACKETS(ASK(0, 0, 1), ASK(1, 0, 1), ASK(3, 0, 1)) },
	/* Responses that overtake, and a repeat's after the original's. */
	{ PACKETS(RESPONSE(FIRST, 1, MTU), RESPONSE(LAST, 3, MTU / 2),
		  RESPONSE(MIDDLE, 2, MTU), RESPONSE(FIRST, 2, MTU)) },
	{ PACKETS(AETH(NIC_24_BITS, NIC_ACK, 0), AETH(4, NIC_ACK, 3),
		  AETH(0, NIC_NAK, 0), AETH(0, NIC_RNR_NAK | RNR_TIMER, 0)) },
	{ PACKETS(PACKET(CNP, 0)) },
};

#define IP_BYTE(field) \
	((int)offsetof(struct iphdr, field) - (int)sizeof(struct iphdr) + UDP)
#define UDP (-(int)sizeof(struct udphdr))
#define BTH_BYTE(field) offsetof(struct nic_bth, field)
#define BODY sizeof(struct nic_bth)

static const struct spoilt_example spoilt[] = {
	{ "DF is set", DATA(SEND_ONLY, 0, 1), IP_BYTE(frag_off), IP_DF >> 8 },
	{ "UDP follows", DATA(SEND_ONLY, 0, 1), IP_BYTE(protocol), 1 },
	{ "its sender", DATA(SEND_ONLY, 0, 1), IP_BYTE(saddr), 1 },
	{ "4791", DATA(SEND_ONLY, 0, 1), UDP + 3, 1 },
	{ "opcode is one", DATA(SEND_ONLY, 0, 1), BTH_BYTE(opcode), 0x20 },
	{ "version is 0", DATA(SEND_ONLY, 0, 1), BTH_BYTE(flags), 1 },
	{ "solicits", DATA(SEND_FIRST, 0, MTU), BTH_BYTE(flags), BTH_SE },
	{ "solicits", DATA(WRITE_ONLY, 0, 0), BTH_BYTE(flags), BTH_SE },
	{ "migrated", DATA(SEND_ONLY, 0, 1), BTH_BYTE(flags), BTH_MIGREQ },
	{ "and its pad", DATA(SEND_ONLY, 0, 0), BTH_BYTE(flags), 0x10 },
	{ "holds its headers", DATA(SEND_ONLY, 0, 0), BTH_BYTE(opcode), 1 },
	{ "P_Key", DATA(SEND_ONLY, 0, 1), BTH_BYTE(pkey), 1 },
	{ "reserved bits", DATA(SEND_ONLY, 0, 1), BTH_BYTE(qp), 1 },
	{ "for a QP", DATA(SEND_ONLY, 0, 1), BTH_BYTE(qp) + 1, 1 },
	{ "reserved bits", DATA(SEND_ONLY, 0, 1), BTH_BYTE(psn), 1 },
	{ "the pad is 0", DATA(SEND_ONLY, 0, 1), BODY + 3, 1 },
	{ "CNP's flags", PACKET(CNP, 0), BTH_BYTE(flags), BTH_MIGREQ },
	{ "reserved bytes", PACKET(CNP, 0), BODY + 15, 1 },
};

struct bench {
	struct nic_qp *qp;
	char violation[128];
	u8 memory[SZ_4K] __aligned(8);
};

static void note_violation(void *context, const char *violation)
{
	struct bench *bench = context;

	strscpy(bench->violation, violation, sizeof(bench->violation));
}

static void post_work(struct nic_qp *qp)
{
	static const struct nic_recv_wr receive = { .length = SZ_4K };
	static const struct nic_send_wr work[] = {
		{ .opcode = IB_WR_SEND },
		{ .opcode = IB_WR_RDMA_READ, .length = READ_LEN },
		{ .opcode = IB_WR_ATOMIC_FETCH_AND_ADD, .length = sizeof(u64) },
	};

	nic_post_receive(qp, &receive);
	for (int i = 0; i < ARRAY_SIZE(work); i++)
		nic_post_send(qp, &work[i]);
	vnet_run(1);
}

static struct bench *open_bench(struct kunit *test)
{
	struct vnet_shape cut = { .delay_ns = DELAY_NS, .faults.loss = 1000 };
	struct nic_connection connection = {
		.mtu = MTU,
		.max_rd_atomic = 2,
		.max_dest_rd_atomic = 2,
		.retry_cnt = 7,
		.peer_rnr_timer = RNR_TIMER,
	};
	struct bench *bench;
	struct nic *nic;

	vnet_open(test, 1);
	bench = vnet_alloc(sizeof(*bench), NULL);
	nic = nic_add_host(&cut, NULL)->rnic;
	nic->report = note_violation;
	nic->context = bench;
	connection.peer = nic->host;
	bench->qp = nic_qp_create(nic, bench->memory, sizeof(bench->memory));
	nic_qp_connect(bench->qp, &connection);
	post_work(bench->qp);
	return bench;
}

static struct sk_buff *build(struct bench *bench, struct nic_packet pkt)
{
	struct sk_buff *skb;

	pkt.dest_qp = bench->qp->number;
	pkt.rkey = bench->qp->rkey;
	pkt.payload = bench->memory;
	skb = nic_packet_build(&pkt, &bench->qp->path, 0);
	KUNIT_ASSERT_NOT_NULL(vnet.test, skb);
	return skb;
}

/* The NIC has time to answer, but its answer has no time to arrive. */
static void feed(struct bench *bench, struct sk_buff *skb)
{
	KUNIT_EXPECT_STREQ(vnet.test, bench->violation, "");
	nic_receive(bench->qp->nic, skb);
	vnet_run(1);
}

static void expect_violation(struct bench *bench, const char *rule)
{
	KUNIT_EXPECT_TRUE_MSG(vnet.test, strstr(bench->violation, rule),
			      "\"%s\" is not in \"%s\"", rule,
			      bench->violation);
}

static struct bench *feed_example(struct kunit *test,
				  const struct example *example)
{
	struct bench *bench = open_bench(test);

	for (int i = 0; i < example->count; i++)
		feed(bench, build(bench, example->packets[i]));
	return bench;
}

static void forbidden_packets_fail(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(forbidden); i++)
		expect_violation(feed_example(test, &forbidden[i]),
				 forbidden[i].rule);
}

static void faults_of_the_wire_do_not_fail(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(allowed); i++)
		KUNIT_EXPECT_STREQ(test, "",
				   feed_example(test, &allowed[i])->violation);
}

static void spoilt_headers_fail(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(spoilt); i++) {
		struct bench *bench = open_bench(test);
		struct sk_buff *skb = build(bench, spoilt[i].packet);

		((u8 *)nic_bth(skb))[spoilt[i].offset] ^= spoilt[i].bits;
		nic_packet_set_icrc(skb);
		feed(bench, skb);
		expect_violation(bench, spoilt[i].rule);
	}
}

static void icrc_covers_the_ipv4_id(struct kunit *test)
{
	struct bench *bench = open_bench(test);
	struct sk_buff *skb = build(bench, (struct nic_packet)PACKET(CNP, 0));

	be16_add_cpu(&ip_hdr(skb)->id, 1);
	feed(bench, skb);
	expect_violation(bench, "the ICRC");
}

static void ragged_packet_fails(struct kunit *test)
{
	struct bench *bench = open_bench(test);
	struct sk_buff *skb = build(bench, (struct nic_packet)PACKET(CNP, 0));

	skb_trim(skb, skb->len - 1);
	feed(bench, skb);
	expect_violation(bench, "whole words");
}

static struct kunit_case cases[] = {
	KUNIT_CASE(forbidden_packets_fail),
	KUNIT_CASE(faults_of_the_wire_do_not_fail),
	KUNIT_CASE(spoilt_headers_fail),
	KUNIT_CASE(icrc_covers_the_ipv4_id),
	KUNIT_CASE(ragged_packet_fails),
	{},
};

static struct kunit_suite nic_rules_suite = {
	.name = "sroce_nic_rules",
	.exit = vnet_close,
	.test_cases = cases,
};

kunit_test_suite(nic_rules_suite);
