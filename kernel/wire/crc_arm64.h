/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The arm64 engine. For crc.[ch] alone, which know whether the CPU has it. */
#ifndef SROCE_WIRE_CRC_ARM64_H
#define SROCE_WIRE_CRC_ARM64_H

#include <linux/types.h>

void sroce_crc_arm64_init(void);
u32 sroce_crc_arm64(u32 crc, const void *data, size_t len);
u32 sroce_crc_copy_arm64(u32 crc, void *dst, const void *src, size_t len);

#endif
