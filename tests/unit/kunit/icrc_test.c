// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The ICRC covers every bit but those that annex A17 lets a router change. */

#include <kunit/test.h>
#include <linux/crc32.h>
#include <linux/prandom.h>

#include "wire/icrc.h"
#include "wire/icrc_run.h"

#define PACKET_LEN 64 /* from the BTH to the end of the ICRC */
#define MAX_FRAME (sizeof(struct ipv6hdr) + sizeof(struct udphdr) + PACKET_LEN)

struct family {
	bool ipv6;
	size_t ip_len;
	/* By offset from the IP header. */
	u8 variant[MAX_FRAME];
};

static const struct family ipv4 = {
	.ip_len = 20,
	.variant = { [1] = 0xff,
		     [8] = 0xff,
		     [10] = 0xff,
		     [11] = 0xff,
		     [26] = 0xff,
		     [27] = 0xff,
		     [32] = 0xff },
};

static const struct family ipv6 = {
	.ipv6 = true,
	.ip_len = 40,
	.variant = { [0] = 0x0f,
		     [1] = 0xff,
		     [2] = 0xff,
		     [3] = 0xff,
		     [7] = 0xff,
		     [46] = 0xff,
		     [47] = 0xff,
		     [52] = 0xff },
};

/* As the specification words it: eight bytes of ones, then the masked frame. */
static u32 reference(const struct family *family, const u8 *frame, size_t len)
{
	u64 ones = U64_MAX;
	u32 crc = crc32_le(~0U, (u8 *)&ones, sizeof(ones));
	size_t i;

	for (i = 0; i < len; i++) {
		u8 byte = frame[i] | family->variant[i];

		crc = crc32_le(crc, &byte, 1);
	}
	return crc;
}

static u32 ours(const struct family *family, const u8 *frame, size_t len)
{
	size_t payload = family->ip_len + sizeof(struct udphdr) + SROCE_BTH_LEN;
	enum sroce_crc_engine engine = sroce_crc_begin();
	struct sroce_icrc icrc;
	u32 crc;

	sroce_icrc_init(&icrc, frame, family->ipv6);
	memcpy(icrc.head, frame + payload - SROCE_BTH_LEN, SROCE_BTH_LEN);
	crc = sroce_icrc_start(&icrc, engine, get_unaligned_be16(frame + 4),
			       PACKET_LEN, SROCE_BTH_LEN);
	crc = sroce_crc(engine, crc, frame + payload, len - payload);
	sroce_crc_end(engine);
	return crc;
}

static void check_family(struct kunit *test, const struct family *family)
{
	size_t udp_len = sizeof(struct udphdr) + PACKET_LEN;
	size_t len = family->ip_len + udp_len, covered = len - SROCE_ICRC_LEN;
	struct rnd_state random;
	u8 frame[MAX_FRAME];
	int round;

	prandom_seed_state(&random, 1);
	for (round = 0; round < 64; round++) {
		u32 crc;

		prandom_bytes_state(&random, frame, len);
		if (family->ipv6)
			put_unaligned_be16(udp_len, frame + 4);
		else
			put_unaligned_be16(len, frame + 2);
		put_unaligned_be16(udp_len, frame + family->ip_len + 4);

		crc = reference(family, frame, covered);
		KUNIT_ASSERT_EQ(test, ours(family, frame, covered), crc);
		put_unaligned_le32(~crc, frame + covered);
		KUNIT_ASSERT_EQ(test, ours(family, frame, len),
				SROCE_ICRC_RESIDUE);
		frame[len - 1 - round % 48] ^= 1;
		KUNIT_ASSERT_NE(test, ours(family, frame, len),
				SROCE_ICRC_RESIDUE);
	}
}

static void over_ipv4(struct kunit *test)
{
	check_family(test, &ipv4);
}

static void over_ipv6(struct kunit *test)
{
	check_family(test, &ipv6);
}

/* It crosses every carry that a PSN and an ID can make, and their wraps. */
static void runs_agree(struct kunit *test)
{
	u8 headers[sizeof(struct iphdr) + sizeof(struct udphdr)];
	u8 head[SROCE_MAX_DATA_HEADER_LEN];
	struct sroce_icrc icrc;

	get_random_bytes(headers, sizeof(headers));
	get_random_bytes(head, sizeof(head));
	sroce_icrc_init(&icrc, headers, false);
	for (u32 len = SROCE_BTH_LEN; len <= sizeof(head); len += 4) {
		for (u32 bit = 2; bit <= SROCE_PSN_BITS; bit++) {
			struct sroce_icrc_run run;

			for (u32 i = 0, n = BIT(bit) - 4; i < 8; i++, n++) {
				u32 crc, sequence = n & SROCE_PSN_MASK;

				sequence |= i % 3 ? 0 : SROCE_BTH_ACK_REQUEST;
				sroce_bth_set_sequence(head, sequence);
				memcpy(icrc.head, head, len);
				crc = sroce_icrc_start(&icrc, SROCE_CRC_KERNEL,
						       n + 2, PACKET_LEN, len);
				if (!i)
					run = sroce_icrc_run_begin(
						crc, head, len, n + 2, true);
				else
					sroce_icrc_run_next(&run, sequence);
				KUNIT_ASSERT_EQ(test, run.crc, crc);
			}
		}
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(over_ipv4),
	KUNIT_CASE(over_ipv6),
	KUNIT_CASE(runs_agree),
	{},
};

static struct kunit_suite icrc_suite = {
	.name = "sroce_icrc",
	.test_cases = cases,
};

kunit_test_suite(icrc_suite);
