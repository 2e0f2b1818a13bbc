/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The x86 engines. For crc.[ch] alone, which own the vector registers. */
#ifndef SROCE_WIRE_CRC_X86_H
#define SROCE_WIRE_CRC_X86_H

#include <linux/types.h>

#define SROCE_CRC_X86_MIN_LEN 16
#define SROCE_CRC_X86_WIDE_MIN_LEN 256
#define SROCE_COPY_X86_MIN_LEN 256

void sroce_copy_avx(void *dst, const void *src, size_t len);
u32 sroce_crc_sse(u32 crc, const void *data, size_t len);
u32 sroce_crc_avx(u32 crc, const void *data, size_t len);
u32 sroce_crc_avx2(u32 crc, const void *data, size_t len);
u32 sroce_crc_avx512(u32 crc, const void *data, size_t len);
u32 sroce_crc_copy_sse(u32 crc, void *dst, const void *src, size_t len);
u32 sroce_crc_copy_avx(u32 crc, void *dst, const void *src, size_t len);
u32 sroce_crc_copy_avx2(u32 crc, void *dst, const void *src, size_t len);
u32 sroce_crc_copy_avx512(u32 crc, void *dst, const void *src, size_t len);

#endif
