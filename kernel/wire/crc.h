/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ethernet's CRC-32, as crc32_le() computes it, for many pieces in a row.
 * The vector unit is claimed once for all of them, so nothing between
 * sroce_crc_begin() and sroce_crc_end() may sleep.
 */
#ifndef SROCE_WIRE_CRC_H
#define SROCE_WIRE_CRC_H

#include <linux/types.h>

/* Each engine needs all that the ones before it need. */
enum sroce_crc_engine {
	SROCE_CRC_KERNEL,
	SROCE_CRC_SSE,
	SROCE_CRC_AVX,
	SROCE_CRC_AVX2, /* these two with VPCLMULQDQ */
	SROCE_CRC_AVX512,
};

void sroce_crc_init(void);

/* Returns the best engine that can run here and now. */
enum sroce_crc_engine sroce_crc_begin(void);
void sroce_crc_end(enum sroce_crc_engine engine);

/* The fastest copy, in no particular order. */
void sroce_copy(enum sroce_crc_engine engine, void *dst, const void *src,
		size_t len);

u32 sroce_crc(enum sroce_crc_engine engine, u32 crc, const void *data,
	      size_t len);

/* The CRC is that of the copy, even if @src changes meanwhile. */
u32 sroce_crc_copy(enum sroce_crc_engine engine, u32 crc, void *dst,
		   const void *src, size_t len);

#endif
