// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes sixteen bytes at a time, with tables that crc32_le() fills. */

#include <linux/crc32.h>
#include <linux/limits.h>
#include <linux/unaligned.h>

#include "crc.h"

#define STRIDE 16

/* What a byte at each place in the stride adds to the CRC after it. */
static u32 tables[STRIDE][U8_MAX + 1];

static void fill_tables(void)
{
	for (int place = 0; place < STRIDE; place++) {
		u8 stride[STRIDE] = {};

		for (int byte = 0; byte <= U8_MAX; byte++) {
			stride[place] = byte;
			tables[place][byte] = crc32_le(0, stride, STRIDE);
		}
	}
}

static __always_inline u32 crc_of_word(int place, u32 word)
{
	return tables[place][(u8)word] ^ tables[place + 1][(u8)(word >> 8)] ^
	       tables[place + 2][(u8)(word >> 16)] ^
	       tables[place + 3][word >> 24];
}

u32 nic_crc(u32 crc, const u8 *data, u32 len)
{
	if (!tables[0][1])
		fill_tables();
	for (; len >= STRIDE; len -= STRIDE, data += STRIDE)
		crc = crc_of_word(12, get_unaligned_le32(data + 12)) ^
		      crc_of_word(8, get_unaligned_le32(data + 8)) ^
		      crc_of_word(4, get_unaligned_le32(data + 4)) ^
		      crc_of_word(0, get_unaligned_le32(data) ^ crc);
	return crc32_le(crc, data, len);
}
