/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Ethernet's CRC. In User-Mode Linux, crc32_le() takes one byte at a time. */
#ifndef SROCE_NIC_CRC_H
#define SROCE_NIC_CRC_H

#include <linux/types.h>

/* As crc32_le(). */
u32 nic_crc(u32 crc, const u8 *data, u32 len);

#endif
