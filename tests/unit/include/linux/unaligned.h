/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef NATIVE_LINUX_UNALIGNED_H
#define NATIVE_LINUX_UNALIGNED_H

#include <endian.h>
#include <linux/compiler.h>
#include <linux/types.h>

#define UNALIGNED(p) (((struct { typeof(*(p)) value; } __packed *)(p))->value)

#define get_unaligned(p) UNALIGNED(p)
#define put_unaligned(value, p) (UNALIGNED(p) = (value))

#define get_unaligned_be32(p) be32toh(get_unaligned((const u32 *)(p)))
#define get_unaligned_be64(p) be64toh(get_unaligned((const u64 *)(p)))
#define get_unaligned_le64(p) le64toh(get_unaligned((const u64 *)(p)))
#define put_unaligned_le64(value, p) put_unaligned(htole64(value), (u64 *)(p))
#define put_unaligned_be32(value, p) put_unaligned(htobe32(value), (u32 *)(p))
#define put_unaligned_be64(value, p) put_unaligned(htobe64(value), (u64 *)(p))

#endif
