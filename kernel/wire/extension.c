// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The extension's payloads, from bytes and to bytes. */

#include <linux/bitfield.h>

#include "extension.h"
#include "packet.h"

#define HELLO_VERSION 1

#define FLAGS GENMASK(31, 24)
#define NUMBER GENMASK(23, 0)
#define MAX_PSNS_IN_FIELD 0xffff

/* Later versions understand this one, and may add flags and bytes. */
bool sroce_hello_parse(struct sroce_hello *hello, const u8 *bytes, u32 len)
{
	if (len < SROCE_HELLO_LEN || get_unaligned_be32(bytes) < HELLO_VERSION)
		return false;
	hello->flags = FIELD_GET(FLAGS, get_unaligned_be32(bytes + 4));
	hello->qpn = FIELD_GET(NUMBER, get_unaligned_be32(bytes + 4));
	return true;
}

void sroce_hello_build(const struct sroce_hello *hello, u8 *bytes)
{
	put_unaligned_be32(HELLO_VERSION, bytes);
	put_unaligned_be32(FIELD_PREP(FLAGS, hello->flags) |
				   FIELD_PREP(NUMBER, hello->qpn),
			   bytes + 4);
}

bool sroce_poll_parse(struct sroce_poll *poll, const u8 *bytes, u32 len)
{
	if (len != SROCE_POLL_LEN)
		return false;
	poll->next_psn = get_unaligned_be32(bytes);
	poll->repairs = get_unaligned_be32(bytes + 4);
	poll->sent_at = get_unaligned_be64(bytes + 8);
	return true;
}

void sroce_poll_build(const struct sroce_poll *poll, u8 *bytes)
{
	put_unaligned_be32(poll->next_psn, bytes);
	put_unaligned_be32(poll->repairs, bytes + 4);
	put_unaligned_be64(poll->sent_at, bytes + 8);
}

bool sroce_sack_parse(struct sroce_sack *sack, const u8 *bytes, u32 len)
{
	if (len < SROCE_SACK_LEN || len > SROCE_MAX_SACK_LEN)
		return false;
	sack->serial = get_unaligned_be32(bytes);
	sack->flags = FIELD_GET(FLAGS, get_unaligned_be32(bytes + 4));
	sack->seen_psn = FIELD_GET(NUMBER, get_unaligned_be32(bytes + 4));
	sack->duplicates = get_unaligned_be32(bytes + 8) >> 16;
	sack->ranges = get_unaligned_be32(bytes + 8);
	return sroce_poll_parse(&sack->poll, bytes + 12, SROCE_POLL_LEN) &&
	       len - SROCE_SACK_LEN == (u32)sack->ranges * SROCE_SACK_RANGE_LEN;
}

void sroce_sack_build(const struct sroce_sack *sack, u8 *bytes)
{
	put_unaligned_be32(sack->serial, bytes);
	put_unaligned_be32(FIELD_PREP(FLAGS, sack->flags) |
				   FIELD_PREP(NUMBER, sack->seen_psn),
			   bytes + 4);
	put_unaligned_be32((u32)sack->duplicates << 16 | sack->ranges,
			   bytes + 8);
	sroce_poll_build(&sack->poll, bytes + 12);
}

bool sroce_sack_range_fits(struct sroce_psn_range range, u32 base)
{
	return range.first - base <= MAX_PSNS_IN_FIELD &&
	       range.end - range.first <= MAX_PSNS_IN_FIELD;
}

void sroce_sack_range_build(struct sroce_psn_range range, u32 base, u8 *bytes)
{
	put_unaligned_be32(
		(range.first - base) << 16 | (range.end - range.first), bytes);
}

struct sroce_psn_range sroce_sack_range_parse(const u8 *bytes, u32 base)
{
	u32 word = get_unaligned_be32(bytes), first = base + (word >> 16);

	return (struct sroce_psn_range){ first,
					 first + (word & MAX_PSNS_IN_FIELD) };
}
