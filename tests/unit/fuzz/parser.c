// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* libFuzzer's target: what must hold of the parser, whatever it is given. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire/extension.h"
#include "wire/packet.h"

/* No parser sees a whole payload, so the input only names its length. */
struct input {
	u16 len;
	u8 head[SROCE_MAX_HEADER_LEN];
	u8 next_bth[SROCE_BTH_LEN + SROCE_PADETH_LEN];
};

static bool accepted[256];
static unsigned long followers, sacks;

static bool is_padded(const u8 *head)
{
	return head[0] == SROCE_PADDED;
}

static const struct sroce_opcode_info *info_of(const u8 *head)
{
	return &sroce_opcodes[head[is_padded(head) ? SROCE_BTH_LEN : 0]];
}

static u32 header_len(const u8 *head)
{
	u32 len = (info_of(head)->header_len ?: SROCE_BTH_LEN) +
		  is_padded(head) * SROCE_PADETH_LEN;

	return len < SROCE_MAX_HEADER_LEN ? len : SROCE_MAX_HEADER_LEN;
}

static u32 zeros(const u8 *head)
{
	return is_padded(head) ? ((head[14] & 3) << 8 | head[15]) * 4 : 0;
}

/* SENDs, WRITEs, READs and their responses, on RC or XRC. */
static bool may_be_padded(u8 opcode)
{
	u8 service = opcode & SROCE_SERVICE_MASK, low = opcode ^ service;

	return (service == SROCE_SERVICE_RC || service == SROCE_SERVICE_XRC) &&
	       (low <= SROCE_READ_RESPONSE_ONLY || low == SROCE_SEND_LAST_INV ||
		low == SROCE_SEND_ONLY_INV);
}

/* From a buffer with no byte to spare, into a packet that is full of @fill. */
static bool parse(struct sroce_packet *pkt, const u8 *head, u32 len, u8 fill)
{
	u32 size = len < header_len(head) ? len : header_len(head);
	u8 *exact = malloc(size);
	bool parsed;

	memcpy(exact, head, size);
	memset(pkt, fill, sizeof(*pkt));
	parsed = sroce_packet_parse(pkt, exact, len);
	free(exact);
	return parsed;
}

static bool is_well_formed(const u8 *head, u32 len)
{
	const struct sroce_opcode_info *info = info_of(head);
	int pad = head[1] >> 4 & 3, version = head[1] & 15;
	int payload = (int)len - header_len(head) - zeros(head) - pad -
		      SROCE_ICRC_LEN;

	if (len < SROCE_MIN_PACKET_LEN || len % 4 || version)
		return false;
	if (is_padded(head) && !may_be_padded(head[SROCE_BTH_LEN]))
		return false;
	if (info->operation == SROCE_OP_UNSUPPORTED || !payload)
		return true;
	return payload > 0 && payload <= SROCE_MAX_PAYLOAD &&
	       info->traits & SROCE_HAS_PAYLOAD;
}

/* Clears the bits that are reserved, or that the builder chooses itself. */
static void keep_meaning(u8 *head)
{
	u16 traits = info_of(head)->traits;
	u8 *next = head + SROCE_BTH_LEN;

	head[1] &= ~0x40;
	memset(head + 2, 0, 3);
	head[8] &= 0x80;
	if (is_padded(head)) {
		next[1] = 0;
		next[2] &= 3;
		next += SROCE_PADETH_LEN;
	}
	if (traits & SROCE_HAS_DETH)
		next[4] = 0;
	if (traits & SROCE_HAS_XRCETH) {
		next[0] = 0;
		next += SROCE_XRCETH_LEN;
	}
	if (traits & SROCE_HAS_FETH) {
		memset(next, 0, 3);
		next[3] &= 0x3f;
	}
}

static void check_round_trip(const struct input *in, u8 fill)
{
	u32 size = header_len(in->head);
	u8 *built = malloc(size), head[SROCE_MAX_HEADER_LEN];
	struct sroce_packet pkt;

	assert(parse(&pkt, in->head, in->len, fill));
	assert(sroce_packet_len(&pkt) == in->len);
	memset(built, fill, size);
	sroce_packet_build(&pkt, built);
	memcpy(head, in->head, size);
	keep_meaning(head);
	keep_meaning(built);
	assert(!memcmp(head, built, size));
	free(built);
}

/* The shortcut for a train's packets must agree with the parser. */
static void check_advance(const struct input *in, struct sroce_packet first)
{
	struct sroce_packet advanced, parsed;
	bool follows;

	memcpy(&advanced, &first, sizeof(first));
	follows = sroce_packet_advance(&advanced, in->head, in->next_bth);
	if (!follows) {
		assert(!memcmp(&advanced, &first, sizeof(first)));
		return;
	}
	assert(parse(&parsed, in->next_bth, in->len, 0));
	assert(sroce_psn_expand(parsed.psn, first.psn) == first.psn + 1);
	parsed.ack_request |= first.ack_request;
	assert(!memcmp(&advanced, &parsed, sizeof(parsed)));
	followers++;
}

/* The start of a payload, in a buffer with no byte to spare. */
static u8 *payload_start(const struct input *in, u32 size)
{
	size = in->len < size ? in->len : size;
	return memcpy(malloc(size), in->head, size);
}

static void check_hello(const struct input *in)
{
	u8 *bytes = payload_start(in, SROCE_HELLO_LEN), built[SROCE_HELLO_LEN];
	struct sroce_hello hello;

	if (sroce_hello_parse(&hello, bytes, in->len)) {
		sroce_hello_build(&hello, built);
		/* All but the version, which may be a later one. */
		assert(!memcmp(built + 4, bytes + 4, sizeof(built) - 4));
	}
	free(bytes);
}

static void check_poll(const struct input *in)
{
	u8 *bytes = payload_start(in, SROCE_POLL_LEN), built[SROCE_POLL_LEN];
	struct sroce_poll poll;

	if (sroce_poll_parse(&poll, bytes, in->len)) {
		sroce_poll_build(&poll, built);
		assert(!memcmp(built, bytes, sizeof(built)));
	}
	free(bytes);
}

static void check_sack(const struct input *in)
{
	u8 *bytes = payload_start(in, SROCE_SACK_LEN), built[SROCE_SACK_LEN];
	struct sroce_psn_range range;
	struct sroce_sack sack;

	if (sroce_sack_parse(&sack, bytes, in->len)) {
		assert(in->len <= SROCE_MAX_SACK_LEN &&
		       in->len == SROCE_SACK_LEN +
					  sack.ranges * SROCE_SACK_RANGE_LEN);
		sroce_sack_build(&sack, built);
		assert(!memcmp(built, bytes, sizeof(built)));

		range = sroce_sack_range_parse(in->next_bth, sack.serial);
		assert(sroce_sack_range_fits(range, sack.serial));
		sroce_sack_range_build(range, sack.serial, built);
		assert(!memcmp(built, in->next_bth, SROCE_SACK_RANGE_LEN));
		sacks++;
	}
	free(bytes);
}

static void report(void)
{
	int missed = 0;

	for (int opcode = 0; opcode < 256; opcode++)
		missed += (sroce_opcodes[opcode].operation ||
			   opcode == SROCE_PADDED) &&
			  !accepted[opcode];
	printf("%d opcodes missed, %lu followers, %lu SACKs\n", missed,
	       followers, sacks);
}

int LLVMFuzzerInitialize(void)
{
	return atexit(report);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct sroce_packet pkt;
	struct input in = {};
	bool parsed;

	memcpy(&in, data, size < sizeof(in) ? size : sizeof(in));
	check_hello(&in);
	check_poll(&in);
	check_sack(&in);

	/* These are differences from what would fit, so they often nearly do. */
	in.len += header_len(in.head) + zeros(in.head) + SROCE_ICRC_LEN;
	for (size_t i = 0; i < sizeof(in.next_bth); i++)
		in.next_bth[i] ^= in.head[i];

	parsed = parse(&pkt, in.head, in.len, 0);
	assert(parsed == is_well_formed(in.head, in.len));
	if (!parsed)
		return 0;
	assert(pkt.qpn <= SROCE_QPN_MASK && pkt.psn <= SROCE_PSN_MASK);
	assert(pkt.pkey == (in.head[2] << 8 | in.head[3]));
	if (pkt.info.operation == SROCE_OP_UNSUPPORTED) {
		assert(!pkt.payload_len && !pkt.info.traits);
		return 0;
	}
	accepted[in.head[0]] = true;
	/* A field that the parser leaves unset would differ between these. */
	check_round_trip(&in, 0);
	check_round_trip(&in, 0xff);
	if (pkt.info.header_len == SROCE_BTH_LEN)
		check_advance(&in, pkt);
	return 0;
}
