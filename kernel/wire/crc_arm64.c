// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * CRC-32 by arm64's CRC instructions, which need no vector registers.
 *
 * Each instruction has to wait for the one before it. So a long message is cut
 * into lanes, whose CRCs are computed side by side. Two are joined by moving
 * the first past a lane of zeros, and adding the second.
 */

#include <linux/compiler.h>
#include <linux/unaligned.h>

#include "crc_arm64.h"

#define WORD sizeof(u64)
#define LANE 256
#define LANES 4

/* For each of a CRC's bytes: what a lane of zeros makes of it. */
static u32 past_lane[sizeof(u32)][256];

static __always_inline u32 add_word(u32 crc, u8 *dst, const u8 *src, size_t at,
				    bool copy)
{
	u64 word = get_unaligned_le64(src + at);

	if (copy) {
		/* Keep the compiler from loading the source a second time. */
		asm("" : "+r"(word));
		put_unaligned_le64(word, dst + at);
	}
	asm(".arch_extension crc\n\tcrc32x %w0, %w0, %x1"
	    : "+r"(crc)
	    : "r"(word));
	return crc;
}

static __always_inline u32 add_byte(u32 crc, u8 *dst, const u8 *src, size_t at,
				    bool copy)
{
	u32 byte = src[at];

	if (copy) {
		asm("" : "+r"(byte));
		dst[at] = byte;
	}
	asm(".arch_extension crc\n\tcrc32b %w0, %w0, %w1"
	    : "+r"(crc)
	    : "r"(byte));
	return crc;
}

static __always_inline u32 add_lanes(u32 crc, u8 *dst, const u8 *src,
				     size_t start, bool copy)
{
	u32 lane[LANES] = { crc };
	size_t at, i;

#pragma GCC unroll 4
	for (at = start; at < start + LANE; at += WORD) {
#pragma GCC unroll 4
		for (i = 0; i < LANES; i++)
			lane[i] = add_word(lane[i], dst, src, at + i * LANE,
					   copy);
	}

	crc = lane[0];
#pragma GCC unroll 4
	for (i = 1; i < LANES; i++)
		crc = past_lane[0][(u8)crc] ^ past_lane[1][(u8)(crc >> 8)] ^
		      past_lane[2][(u8)(crc >> 16)] ^ past_lane[3][crc >> 24] ^
		      lane[i];
	return crc;
}

static __always_inline u32 crc_body(u32 crc, u8 *dst, const u8 *src, size_t len,
				    bool copy)
{
	size_t at = 0;

	for (; len - at >= LANES * LANE; at += LANES * LANE)
		crc = add_lanes(crc, dst, src, at, copy);
	for (; len - at >= WORD; at += WORD)
		crc = add_word(crc, dst, src, at, copy);
	for (; at < len; at++)
		crc = add_byte(crc, dst, src, at, copy);
	return crc;
}

u32 sroce_crc_arm64(u32 crc, const void *data, size_t len)
{
	return crc_body(crc, NULL, data, len, false);
}

u32 sroce_crc_copy_arm64(u32 crc, void *dst, const void *src, size_t len)
{
	return crc_body(crc, dst, src, len, true);
}

void sroce_crc_arm64_init(void)
{
	static const u8 zeros[LANE];
	u32 byte, value;

	for (byte = 0; byte < sizeof(u32); byte++)
		for (value = 0; value < 256; value++)
			past_lane[byte][value] =
				sroce_crc_arm64(value << 8 * byte, zeros, LANE);
}
