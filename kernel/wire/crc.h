/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Ethernet's CRC-32, as crc32_le() computes it, for many pieces in a row.
 * The vector unit is claimed once for all of them, so nothing between
 * sroce_crc_begin() and sroce_crc_end() may sleep.
 */
#ifndef SROCE_WIRE_CRC_H
#define SROCE_WIRE_CRC_H

#include <linux/crc32.h>
#include <linux/string.h>

#include "crc_arm64.h"
#include "crc_x86.h"

/* On its architecture, each engine needs all that the ones before it need. */
enum sroce_crc_engine {
	SROCE_CRC_KERNEL,
	SROCE_CRC_ARM64,
	SROCE_CRC_SSE = SROCE_CRC_ARM64,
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

/* These two use the widest engine, up to @engine, that takes so few bytes. */
static __always_inline u32 sroce_crc(enum sroce_crc_engine engine, u32 crc,
				     const void *data, size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && likely(len >= SROCE_CRC_X86_MIN_LEN)) {
		if (engine >= SROCE_CRC_AVX2 &&
		    len >= SROCE_CRC_X86_WIDE_MIN_LEN)
			return engine == SROCE_CRC_AVX512 ?
				       sroce_crc_avx512(crc, data, len) :
				       sroce_crc_avx2(crc, data, len);
		if (likely(engine >= SROCE_CRC_AVX))
			return sroce_crc_avx(crc, data, len);
		if (engine == SROCE_CRC_SSE)
			return sroce_crc_sse(crc, data, len);
	}
	if (IS_ENABLED(CONFIG_ARM64) && engine == SROCE_CRC_ARM64)
		return sroce_crc_arm64(crc, data, len);
	return crc32_le(crc, data, len);
}

/* The CRC is that of the copy, even if @src changes meanwhile. */
static __always_inline u32 sroce_crc_copy(enum sroce_crc_engine engine, u32 crc,
					  void *dst, const void *src,
					  size_t len)
{
	if (IS_ENABLED(CONFIG_X86_64) && likely(len >= SROCE_CRC_X86_MIN_LEN)) {
		if (engine >= SROCE_CRC_AVX2 &&
		    len >= SROCE_CRC_X86_WIDE_MIN_LEN)
			return engine == SROCE_CRC_AVX512 ?
				       sroce_crc_copy_avx512(crc, dst, src,
							     len) :
				       sroce_crc_copy_avx2(crc, dst, src, len);
		if (likely(engine >= SROCE_CRC_AVX))
			return sroce_crc_copy_avx(crc, dst, src, len);
		if (engine == SROCE_CRC_SSE)
			return sroce_crc_copy_sse(crc, dst, src, len);
	}
	if (IS_ENABLED(CONFIG_ARM64) && engine == SROCE_CRC_ARM64)
		return sroce_crc_copy_arm64(crc, dst, src, len);
	memcpy(dst, src, len);
	return crc32_le(crc, dst, len);
}

#endif
