// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The parser and the builder, against bytes laid out from the specification. */

#include <kunit/test.h>

#include "wire/packet.h"

/* clang-format off */
static const u8 write_only_imm[] = {
	0x0b, 0xf0, 0xff, 0xff,  0x00, 0x12, 0x34, 0x56,  0x80, 0xab, 0xcd, 0xef,
	0x01, 0x02, 0x03, 0x04,  0x05, 0x06, 0x07, 0x08,
	0x11, 0x12, 0x13, 0x14,  0x00, 0x00, 0x00, 0x05,
	0xde, 0xad, 0xbe, 0xef,
};

static const u8 rnr_nak[] = {
	0x11, 0x40, 0xff, 0xff,  0x00, 0x00, 0x00, 0x02,  0x00, 0x00, 0x00, 0x07,
	0x2c, 0x0a, 0x0b, 0x0c,
};

static const u8 ud_send[] = {
	0x64, 0x40, 0xff, 0xff,  0x00, 0x00, 0x00, 0x01,  0x00, 0x00, 0x00, 0x00,
	0x80, 0x01, 0x00, 0x00,  0x00, 0x65, 0x43, 0x21,
};

static const u8 padded_read_response[] = {
	0xc4, 0x70, 0xff, 0xff,  0x00, 0x00, 0x00, 0x02,  0x00, 0x00, 0x00, 0x07,
	0x0f, 0x00, 0x01, 0x02,  0x1f, 0x0a, 0x0b, 0x0c,
};

/* clang-format on */

static void parse_and_rebuild(struct kunit *test, struct sroce_packet *pkt,
			      const u8 *head, u32 head_len, u32 padded_payload)
{
	u32 len = head_len + padded_payload + SROCE_ICRC_LEN;
	u8 built[SROCE_MAX_HEADER_LEN];

	KUNIT_ASSERT_TRUE(test, sroce_packet_parse(pkt, head, len));
	KUNIT_EXPECT_EQ(test, sroce_packet_len(pkt), len);
	sroce_packet_build(pkt, built);
	KUNIT_EXPECT_MEMEQ(test, built, head, head_len);
}

static void write_with_immediate(struct kunit *test)
{
	struct sroce_packet pkt;

	parse_and_rebuild(test, &pkt, write_only_imm, sizeof(write_only_imm),
			  8);
	KUNIT_EXPECT_EQ(test, pkt.info.operation, SROCE_OP_WRITE);
	KUNIT_EXPECT_TRUE(test, pkt.solicited && pkt.ack_request);
	KUNIT_EXPECT_EQ(test, pkt.qpn, 0x123456);
	KUNIT_EXPECT_EQ(test, pkt.psn, 0xabcdef);
	KUNIT_EXPECT_EQ(test, pkt.addr, 0x0102030405060708);
	KUNIT_EXPECT_EQ(test, pkt.rkey, 0x11121314);
	KUNIT_EXPECT_EQ(test, pkt.length, 5);
	KUNIT_EXPECT_EQ(test, pkt.payload_len, 5);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(pkt.imm), 0xdeadbeef);
}

static void padded(struct kunit *test)
{
	const u32 zeros = 0x102 * 4, head_len = sizeof(padded_read_response);
	struct sroce_packet pkt;

	parse_and_rebuild(test, &pkt, padded_read_response, head_len,
			  zeros + 8);
	KUNIT_EXPECT_EQ(test, pkt.opcode, SROCE_READ_RESPONSE_LAST);
	KUNIT_EXPECT_EQ(test, pkt.msn, 0x0a0b0c);
	KUNIT_EXPECT_EQ(test, sroce_payload_offset(&pkt), head_len + zeros);
	KUNIT_EXPECT_EQ(test, pkt.payload_len, 5);
	KUNIT_EXPECT_FALSE(test, sroce_packet_parse(&pkt, padded_read_response,
						    head_len + zeros));
}

static void acknowledgment(struct kunit *test)
{
	struct sroce_packet pkt;

	parse_and_rebuild(test, &pkt, rnr_nak, sizeof(rnr_nak), 0);
	KUNIT_EXPECT_EQ(test, pkt.info.operation, SROCE_OP_ACK);
	KUNIT_EXPECT_EQ(test, pkt.syndrome, SROCE_AETH_RNR | 12);
	KUNIT_EXPECT_EQ(test, pkt.msn, 0x0a0b0c);
}

static void datagram(struct kunit *test)
{
	struct sroce_packet pkt;

	parse_and_rebuild(test, &pkt, ud_send, sizeof(ud_send), 256);
	KUNIT_EXPECT_EQ(test, pkt.qkey, 0x80010000);
	KUNIT_EXPECT_EQ(test, pkt.src_qpn, 0x654321);
	KUNIT_EXPECT_EQ(test, pkt.payload_len, 256);
}

static void refuses_bad_lengths(struct kunit *test)
{
	u32 empty = sizeof(ud_send) + SROCE_ICRC_LEN;
	struct sroce_packet pkt;

	KUNIT_EXPECT_TRUE(test,
			  sroce_packet_parse(&pkt, ud_send, empty + 4096));
	KUNIT_EXPECT_FALSE(test,
			   sroce_packet_parse(&pkt, ud_send, empty + 4100));
	KUNIT_EXPECT_FALSE(test, sroce_packet_parse(&pkt, ud_send, empty + 1));
	/* Three bytes of padding, and no room for them. */
	KUNIT_EXPECT_FALSE(test,
			   sroce_packet_parse(&pkt, write_only_imm,
					      sizeof(write_only_imm) + 4));
	/* An acknowledgment with a payload. */
	KUNIT_EXPECT_FALSE(test, sroce_packet_parse(&pkt, rnr_nak,
						    sizeof(rnr_nak) + 8));
}

static void refuses_other_versions(struct kunit *test)
{
	u8 head[sizeof(rnr_nak)];
	struct sroce_packet pkt;

	memcpy(head, rnr_nak, sizeof(head));
	head[1] |= 1;
	KUNIT_EXPECT_FALSE(test,
			   sroce_packet_parse(&pkt, head, sizeof(head) + 4));
}

/* Each buffer ends where its packet does, so KASAN sees any read too far. */
static void every_opcode_at_every_length(struct kunit *test)
{
	const u32 room = 64;
	u8 *buffer = kunit_kzalloc(test, room, GFP_KERNEL);
	u32 opcode, len;

	KUNIT_ASSERT_NOT_NULL(test, buffer);
	for (opcode = 0; opcode < 256; opcode++) {
		const struct sroce_opcode_info *info = &sroce_opcodes[opcode];
		u32 least = max_t(u32, info->header_len, SROCE_BTH_LEN) +
			    (opcode == SROCE_PADDED ? SROCE_PADETH_LEN : 0) +
			    SROCE_ICRC_LEN;
		bool fixed = info->header_len &&
			     !(info->traits & SROCE_HAS_PAYLOAD);

		KUNIT_ASSERT_LE(test, info->header_len, SROCE_MAX_HEADER_LEN);
		for (len = 4; len <= room; len += 4) {
			u8 *head = memset(buffer + room - len, 0, len);
			struct sroce_packet pkt;

			head[0] = opcode;
			KUNIT_ASSERT_EQ_MSG(test,
					    sroce_packet_parse(&pkt, head, len),
					    fixed ? len == least : len >= least,
					    "opcode %#x, %u bytes", opcode,
					    len);
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(write_with_immediate),
	KUNIT_CASE(padded),
	KUNIT_CASE(acknowledgment),
	KUNIT_CASE(datagram),
	KUNIT_CASE(refuses_bad_lengths),
	KUNIT_CASE(refuses_other_versions),
	KUNIT_CASE(every_opcode_at_every_length),
	{},
};

static struct kunit_suite packet_suite = {
	.name = "sroce_packet",
	.test_cases = cases,
};

kunit_test_suite(packet_suite);
